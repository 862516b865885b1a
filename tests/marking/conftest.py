import contextlib
import shutil
import sqlite3

import pytest
from browsing import TOKEN, chromium, new_page, serving
from marked_class import graded_class
from support import LESSON, exported, in_process


class Room:
    """One server and one browser, on a class whose marks can be put back as they were."""

    def __init__(self, server, browser):
        self.root, self.server, self.browser, self.errors = server.root, server, browser, []
        self.clean = self.root.with_name("clean")

    def open(self, part="q_ones"):
        return self.visit(f"{self.server.address}/mark/{LESSON}?token={TOKEN}#part={part}")

    def visit(self, link):
        page = new_page(self.browser, link)
        page.on("pageerror", lambda error: self.errors.append(error))
        page.wait_for_selector("#answer[data-key]")
        return page

    def resubmit(self, **notebooks):
        shutil.rmtree(self.root / "later", ignore_errors=True)
        for student, notebook in notebooks.items():
            notebook.write(self.root / "later" / f"{student}.ipynb")
        in_process("grade", LESSON, "later", cwd=self.root)

    def feedback(self, student):
        exported(self.root)
        page = self.browser.new_page()
        page.goto((self.root / "feedback" / student / LESSON / f"{LESSON}.html").as_uri())
        return page

    def reset(self):
        for context in self.browser.contexts:
            context.close()
        for folder in ("attempts", "submitted", "autograded"):
            shutil.rmtree(self.root / folder)
            shutil.copytree(self.clean / folder, self.root / folder)
        clean, used = (sqlite3.connect(each / "gradebook.db") for each in (self.clean, self.root))
        with contextlib.closing(clean), contextlib.closing(used):
            clean.backup(used)


@pytest.fixture(scope="session")
def marking_server(tmp_path_factory):
    root = graded_class(tmp_path_factory.mktemp("room"))
    shutil.copytree(root, root.with_name("clean"))
    with serving(root, "autograder", "mark", LESSON) as server:
        yield server


@pytest.fixture(scope="module")  # since Playwright's event loop would disturb other tests
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def room(marking_server, browser):
    room = Room(marking_server, browser)
    yield room
    room.reset()
    assert not room.errors
