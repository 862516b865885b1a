import contextlib
import os
import shutil
import socket
import subprocess
import time

import pytest
from support import BIN, LESSON, Notebook, exported, query, run, text

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--no-sandbox", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(
    not (CHROMIUM or os.environ.get("CI")), reason="Chromium is not installed"
)


@contextlib.contextmanager
def formgrader(root):
    """A logged-in browser page, and Formgrader's address."""
    from playwright.sync_api import sync_playwright

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        BIN / "jupyter-lab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
    ]
    command += [
        "--IdentityProvider.token=test",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
    ]
    environment = {"HOME": str(root.parent), "PATH": os.defpath}
    server = subprocess.Popen(command, cwd=root, env=environment)
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
            page = browser.new_page(viewport={"width": 1100, "height": 700})
            page.set_default_timeout(90_000)
            page.route(
                lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort()
            )
            page.goto(f"http://127.0.0.1:{port}/formgrader?token=test")
            yield page, f"http://127.0.0.1:{port}/formgrader"
    finally:
        server.terminate()
        server.wait()


def test_a_mark_given_in_formgrader_reaches_the_export_and_the_feedback(new_course):
    root = new_course.root
    tag = "<img class=intruder src=x>"
    notebook = Notebook().body("normal_equation", "return X @ np.linalg.pinv(X) @ y")
    notebook.set("q_valley", f"$a$ {tag}").add(text("[link](javascript:intruder)"))
    notebook.set("q_truth", r"$\href{javascript:intruder}{x}$").add(f"raise ValueError({tag!r})")
    notebook["data"]["outputs"] = [{"output_type": "display_data", "data": {"text/html": tag}}]
    notebook.write(root / "inbox" / "11.ipynb")
    (root / "sheet.csv").write_text(f"Student,ID,Section,Least squares (9)\n{tag},11,A,\n")
    run("autograder", "grade", LESSON, "inbox", "--sheet", "sheet.csv", cwd=root)
    ((submission,),) = query(root, "select id from submitted_notebook")

    with formgrader(root) as (page, address):
        page.goto(f"{address}/submissions/{submission}/?index=0")
        page.wait_for_load_state("networkidle")
        assert "These are the fitted values" in page.inner_text("body")
        assert tag in page.inner_text("body")
        assert not page.locator(".intruder, [href*=intruder]").count()
        for field, value in (("#q_ones", "1.5"), ("#q_ones-comment", "Say why it is a 1.")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.fill(field, value)
                page.locator(field).blur()

        Notebook().write(root / "submitted" / "11" / LESSON / f"{LESSON}.ipynb")
        page.goto(f"{address}/manage_submissions/{LESSON}")
        with page.expect_response(lambda response: response.url.endswith("/autograde")) as pressed:
            page.click("td.autograde a")
        assert pressed.value.json()["success"], pressed.value.json()
        assert not page.locator(".intruder").count()

    row = exported(root)["11"]
    assert (row["score"], row["q_ones"], row["normal_equation"]) == ("11.5", "1.5", "4.0")
    page = (root / "feedback" / "11" / LESSON / f"{LESSON}.html").read_text("utf-8")
    assert "11.5 of 18" in page and "Say why it is a 1." in page
