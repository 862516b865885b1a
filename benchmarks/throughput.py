"""Grades the same simulated class with `autograder grade`, stock nbgrader and Otter. Linux only."""

import argparse
import ctypes
import functools
import importlib
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import chdir, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from autograder import files
from autograder.core.key import CHECKS_SUFFIX
from autograder.course.course import Course
from autograder.demo.simulation import LESSON, simulate_notebooks
from autograder.student import check
from autograder.workflows.init import create_course
from benchmarks import otter

BIN = Path(sys.executable).parent
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float


def measure(folder: Path, *commands: list[str], sample_memory: bool = False) -> Cost:
    """Orphans are adopted and waited for, so that every process's CPU time is counted."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    cpu, started, peak = _children_cpu(), time.perf_counter(), 0
    for command in commands:
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
            while sample_memory and process.poll() is None:
                peak = max(peak, _family_memory())
                time.sleep(0.25)
            if process.wait():
                log.seek(0)
                sys.exit(log.read().decode())
    wall = time.perf_counter() - started
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(wall, _children_cpu() - cpu, peak / 2**20)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _family_memory() -> int:
    """Resident sizes added up, so pages that processes share count more than once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def with_class(root: Path, count: int, folder: str) -> Path:
    create_course(root)
    for number, notebook in enumerate(simulate_notebooks(Course(root), count)):
        files.write(root / folder / f"s{number}" / LESSON / f"{LESSON}.ipynb", json.dumps(notebook))
    return root


def ours(root: Path, count: int) -> Cost:
    with_class(root, count, "download")
    cost = measure(root, ["autograder", "grade", LESSON, "download"], sample_memory=True)
    pages = list(root.glob("feedback/*/*/*.html"))
    assert len(pages) == count and all("of 22 points" in page.read_text() for page in pages)
    shutil.rmtree(root)
    return cost


def stock(root: Path, count: int) -> Cost:
    with_class(root, count, "submitted")
    (root / "nbgrader_config.py").write_text("c.ClearMarkScheme.enforce_metadata = False\n")
    # nbgrader copies these beside each submission, where its check cells need them.
    keep_source = shutil.ignore_patterns("*.ipynb")
    shutil.copytree(
        root / "release" / LESSON, root / "source" / LESSON, ignore=keep_source, dirs_exist_ok=True
    )
    measure(root, ["nbgrader", "generate_assignment", LESSON, "--force"])
    cost = measure(
        root, *(["nbgrader", step, LESSON] for step in ("autograde", "generate_feedback"))
    )
    pages = [page.read_text() for page in root.glob("feedback/*/*/*.html")]
    assert len(pages) == count and sum("is right on all" in page for page in pages) > count / 2
    return cost


def otter_cost(root: Path, count: int) -> Cost | None:
    if not (command := otter.installed(root.with_name("otter-env"))):
        return None
    cost = measure(root, *otter.commands(command, with_class(root, count, "submitted")))
    assert len(scores := otter.scores(root)) == count and any(scores)
    return cost


def slowest_student_check(course: Course) -> float:
    """The median of five, at its slowest: the checks' file unread, and scikit-learn imported."""
    importlib.import_module("sklearn")
    seconds = []
    for lesson in course.assignment_names():
        if lesson.endswith(("capstone", "exam")):  # their answers are not all functions
            continue
        template = course.assignment(lesson).outline.templates[lesson]
        solution = json.loads(course.assignment(lesson).notebook_path("solutions").read_bytes())
        sources = {cell["id"]: "".join(cell["source"]) for cell in solution["cells"]}
        names: dict[str, Any] = {}
        with chdir(course.root / "release" / lesson), redirect_stdout(None):
            for name in ["setup", *template.callables]:
                exec(sources[name], names)
            for name in template.callables:
                call = functools.partial(check, names[name])
                unread = Path(lesson + CHECKS_SUFFIX).touch
                seconds.append(statistics.median(timeit.repeat(call, unread, number=1)))
    return max(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--stock", type=int, default=20, help="nbgrader's sample")
    parser.add_argument("--otter", type=int, default=5, help="Otter's sample; 0 leaves it out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runs = [("nbgrader", options.stock, stock(Path(scratch, "stock"), options.stock))]
        if options.otter and (cost := otter_cost(Path(scratch, "otter"), options.otter)):
            runs.append(("Otter", options.otter, cost))
        runs += [("autograder", n, ours(Path(scratch, str(n)), n)) for n in options.sizes]
        course = Course(with_class(Path(scratch, "single"), 0, ""))
        one = ["autograder", "check", str(course.assignment(LESSON).notebook_path("solutions"))]
        single = statistics.median(measure(course.root, one).wall for _ in range(5))
        student = slowest_student_check(course)

    _, sample, base = runs[0]
    print("| Grader | Submissions | Time | Time each | CPU each | Throughput | Less CPU | Memory |")
    print("|---" * 8 + "|")
    for name, count, cost in runs:
        faster, cheaper = (
            base.wall / cost.wall * count / sample,
            base.cpu / cost.cpu * count / sample,
        )
        memory = f"{cost.peak_mb:.0f} MB" if cost.peak_mb else "–"
        print(
            f"| {name} | {count} | {cost.wall:.1f} s | {cost.wall / count:.3f} s "
            f"| {cost.cpu / count:.3f} s | {faster:.0f}× | {cheaper:.0f}× | {memory} |"
        )
    print(f"\n`autograder check`: {single:.2f} s. Slowest `check(fn)`: {1000 * student:.0f} ms.")


if __name__ == "__main__":
    main()
