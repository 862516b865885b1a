"""Marks a simulated class in Chromium, and prints what a marker would wait for and press.

The class is shared among three markers. One of them marks, while the others' pages stay open.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from autograder import files
from autograder.course.course import Course
from autograder.demo.simulation import LESSON, simulate_notebooks
from autograder.gradebook.grades import read_grades
from autograder.gradebook.markers import change_team, read_team
from autograder.gradebook.shares import share_out
from autograder.marking.links import build_link
from autograder.workflows.init import create_course

AUTOGRADER = Path(sys.executable).with_name("autograder")
WHOLE = 300  # notebooks that keep all their saved figures; 3,000 would take gigabytes
READING_MS = 300  # before each answer's keys, which is far quicker than a person
PER_QUESTION = 30
MARKERS = ["ann", "bob", "cy"]

# From the key's own time stamp until the frame that shows the next answer has been painted.
STOPWATCH = """() => {
  Object.assign(window, {waits: [], presses: 0});
  let pressed;
  addEventListener("keydown", (event) => {
    presses += 1;
    if (event.key === "Enter") pressed = event.timeStamp;
  }, true);
  new MutationObserver(() => {
    const since = pressed;
    pressed = undefined;
    if (since) requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - since)));
  }).observe(document.getElementById("answer"), {attributeFilter: ["data-key"]});
}"""
SCROLLS = """() => [...document.querySelectorAll("html, section, #answer, #rubric")]
  .some((it) => it.scrollHeight > it.clientHeight + 1 || it.scrollWidth > it.clientWidth + 1)"""


def graded_class(root: Path, count: int) -> Course:
    """No two answers are identical, which is the most work that a class can be."""
    create_course(root)
    course = Course(root)
    template = course.assignment(LESSON).outline.templates[LESSON]
    for number, notebook in enumerate(simulate_notebooks(course, count)):
        for cell in notebook["cells"]:
            if (
                cell["id"] in template.written_questions
                and cell["source"] != template.sources[cell["id"]]
            ):
                cell["source"] += f" (Simulated answer {number}.)"
            elif number >= WHOLE and "outputs" in cell:
                cell["outputs"] = []
        files.write(
            course.assignment(LESSON).notebook_path("submitted", "", f"s{number}"),
            json.dumps(notebook),
        )
    subprocess.run([AUTOGRADER, "grade", LESSON], cwd=root, check=True, capture_output=True)
    change_team(course.assignment(LESSON), MARKERS)
    share_out(course.assignment(LESSON), "student", {})
    return course


@contextlib.contextmanager
def serving(root: Path) -> Iterator[str]:
    """The address of the server."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(AUTOGRADER), "mark", LESSON, "--no-browser", f"--port={port}", "--ip=127.0.0.1"]
    environment = os.environ | {"JUPYTER_TOKEN": "benchmark", "HOME": str(root.parent)}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=root, env=environment, stdout=quiet, stderr=quiet) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def mark_some(page: Page, chance: random.Random) -> Iterator[tuple[int, bool]]:
    """For each answer, how many items were ticked, and whether anything needed scrolling."""
    for _ in range(PER_QUESTION):
        page.wait_for_timeout(READING_MS)
        ticks, scrolls = [key for key in "12" if chance.random() < 0.6], page.evaluate(SCROLLS)
        before = page.evaluate("waits.length")
        for key in [*ticks, "Enter"]:
            page.keyboard.press(key)
        page.wait_for_function(f"() => waits.length > {before}")
        yield len(ticks), scrolls


def open_page(browser: Browser, link: str) -> Page:
    """A page of its own, once it shows an answer."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(120_000)
    page.goto(link)
    page.wait_for_selector("#answer[data-key]")
    return page


def time_team_view(browser: Browser, address: str) -> float:
    """Seconds until the lead marker sees everyone's progress."""
    page = open_page(browser, f"{address}mark/{LESSON}?token=benchmark")
    started = time.perf_counter()
    page.keyboard.press("t")
    page.wait_for_selector("#figures")
    return time.perf_counter() - started


def measure(course: Course, browser: Browser, address: str) -> dict[str, str]:
    """Marks some answers to each question, and checks the gradebook against the keys pressed."""
    started, chance, marked = time.perf_counter(), random.Random(0), list[tuple[int, bool]]()
    team = read_team(course.assignment(LESSON))
    own, *others = (build_link(course.root, address, LESSON, each.link_id or "") for each in team)
    page = open_page(browser, own)
    opening = time.perf_counter() - started
    for link in others:
        open_page(browser, link)
    page.evaluate(STOPWATCH)
    for number in range(1, page.locator("#tabs button").count() + 1):
        page.click(f"#tabs >> text=Question {number}")
        page.wait_for_selector(f"#title >> text=Question {number}")
        marked += mark_some(page, chance)
    page.wait_for_selector("#saving >> text=/^Saved$/")
    stored = [
        i.score or 0
        for row in read_grades(course.assignment(LESSON))
        for i in row.items
        if i.by_marker
    ]
    assert sorted(stored) == sorted(ticks for ticks, _ in marked), "the gradebook disagrees"
    waits, presses = page.evaluate("[waits, presses]")
    return {
        "Answers marked": str(len(marked)),
        "Next answer, median": f"{statistics.median(waits):.0f} ms",
        "Next answer, 95th percentile": f"{statistics.quantiles(waits, n=20)[-1]:.0f} ms",
        "Answers that needed scrolling": str(sum(scrolls for _, scrolls in marked)),
        "Keys for each, beyond its items": f"{(presses - sum(stored)) / len(marked):g}",
        "First opening of the page": f"{opening:.1f} s",
        "Opening the team's view": f"{time_team_view(browser, address):.1f} s",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[300, 3000], help="150 or more")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
            course = graded_class(Path(scratch, "course"), size)
            options = ["--no-sandbox", "--disable-background-networking"]
            browser = playwright.chromium.launch(executable_path=chromium, args=options)
            with serving(course.root) as address:
                figures = measure(course, browser, address)
        print(f"{size:,} students, at 1366 × 768")
        print("\n".join(f"  {name:34}{value}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
