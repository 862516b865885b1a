"""The marking page's keys, warnings and undo, and what it does when work changes under it."""

import contextlib
import shutil
import sqlite3

import pytest
from browsing import chromium, go_to, needs_chromium, new_page, press, saved, serving
from marked_class import Marker, graded_class, manual_scores, notebook_of
from support import LESSON, Notebook, exported, in_process, query

pytestmark = needs_chromium

FIT = "normal_equation"
CHECK = f"check_{FIT}"
LONG = "A long answer.\n\n" + "And more.\n\n" * 80
FLAGGED = "select count(*) from submitted_notebook where flagged"


class Room:
    """One server and one browser, on a class whose marks can be put back as they were."""

    def __init__(self, server, browser):
        self.root, self.server, self.browser, self.errors = server.root, server, browser, []
        self.clean = shutil.copytree(self.root, self.root.with_name("clean"))

    def open(self, part="q_ones"):
        page = new_page(self.browser, f"{self.server.address}/mark/{LESSON}?token=test#part={part}")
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
        for folder in ("submitted", "autograded"):
            shutil.rmtree(self.root / folder)
            shutil.copytree(self.clean / folder, self.root / folder)
        clean, used = (sqlite3.connect(each / "gradebook.db") for each in (self.clean, self.root))
        with contextlib.closing(clean), contextlib.closing(used):
            clean.backup(used)


@pytest.fixture(scope="module")
def shared_room(tmp_path_factory):
    root = graded_class(tmp_path_factory.mktemp("keys"))
    with serving(root, "autograder", "mark", LESSON) as server, chromium() as browser:
        yield Room(server, browser)


@pytest.fixture
def room(shared_room):
    shared_room.errors.clear()
    yield shared_room
    shared_room.reset()
    assert not shared_room.errors


def add_item(page, text, points):
    press(page, "a", *text, "Tab", *points, "Enter")
    page.wait_for_selector("#rubric [aria-pressed=true]")


def hold_back(page, pattern):
    """Returns the list in which such requests wait until the test lets them go."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def test_open_pages_follow_a_regrade_that_unmarks_an_answer(room):
    Marker(room.root, name="Ann").give("ed", ["1"], comment="Why horizontal?")
    desk = Marker(room.root).desk
    for part in (each["name"] for each in desk.overview()["parts"] if each["by_hand"]):
        marker = Marker(room.root, part)
        for student, answer in marker.answers.items():
            if answer["needs_marker"] and answer["mark"]["ticks"] is None:
                marker.give(student, [])
    reading, finished, asleep = room.open(), room.open("q_valley"), room.open()
    go_to(reading, "I believe")
    press(finished, "Enter")
    finished.wait_for_selector("dialog >> text=Everything is marked")
    hold_back(asleep, "**/changes?*")

    room.resubmit(ed=notebook_of("ed").set("q_ones", LONG))
    finished.wait_for_selector("dialog >> text=Question 1 has 1 answer to mark")
    reading.click("dialog >> text=Read it")
    assert "A long answer" in reading.inner_text("#answer")
    assert (reading.input_value("#free"), reading.input_value("#comment")) == ("", "")
    before = reading.inner_text("#before")
    assert all(
        x in before for x in ("I believe", "given 1 by Ann", "Only lines", "Why horizontal?")
    )
    reading.wait_for_selector("#warning >> text=Question 1 changed after it was marked")
    assert not any(x in reading.inner_text("#warning") for x in ("q_ones", "Another marker"))

    # A page that has not heard of the change never has the new text beside the old mark.
    go_to(asleep, "A long answer")
    assert asleep.input_value("#free") == "" and asleep.is_visible("#before")

    box = "document.getElementById('answer')"
    press(reading, "PageDown")
    reading.wait_for_function(f"() => {box}.scrollTop > 100")
    press(reading, "Home", "ArrowDown")
    reading.wait_for_function(f"() => {box}.scrollTop > 0 && {box}.scrollTop < 150")

    press(reading, "1", "r")
    saved(reading)
    press(reading, "Escape")
    reading.reload()
    reading.wait_for_selector("#warning >> text=Flagged earlier, by the grader")
    assert manual_scores(room.root)["ed"] == 1


def test_enter_accepts_the_graders_mark_once_an_overruling_has_ended(room):
    for student in ("di", "ed"):
        Marker(room.root, FIT).give(student, free=1)
    room.resubmit(di=Notebook(), ed=Notebook().around(FIT, after="# mended"))
    page = room.open(FIT)
    assert page.inner_text("#go") == "Accept the grader's 4 and go on"
    assert "pinv" in page.inner_text("#before") and "given 1" in page.inner_text("#before")
    press(page, "Enter")
    page.wait_for_selector("#count >> text=1 of 2 marked")
    press(page, "s")  # and in one student's view too
    page.wait_for_selector("#strip button")
    press(page, "Enter")
    saved(page)
    assert manual_scores(room.root, CHECK) == {"di": 4, "ed": 4}
    waiting = {each["name"]: each["waiting"] for each in Marker(room.root).desk.overview()["parts"]}
    assert waiting[FIT] == 0


def test_a_deduction_starts_from_the_graders_mark(room):
    page = room.open(FIT)
    go_to(page, "pinv(X) @ y")
    add_item(page, "No comments (only once per notebook)", "-0.5")
    assert page.input_value("#free") == "1.5"
    press(page, "ArrowRight", "2")
    page.wait_for_function("() => document.getElementById('free').value === '3.5'")
    saved(page)
    assert manual_scores(room.root, CHECK) == {
        "ann": 3.5,
        "bob": 3.5,
        "cy": 3.5,
        "di": 1.5,
        "ed": 1.5,
    }

    marker = Marker(room.root, FIT)
    deduction = marker.question["rubric"]["criteria"][1]
    marker.give("ed", ["1", deduction["id"]])
    marker.revise(("1", 4, "Correct"), (deduction["id"], -1, deduction["text"]))
    assert manual_scores(room.root, CHECK) == {"ann": 3, "bob": 3, "cy": 3, "di": 1, "ed": 3}
    said = room.feedback("di").inner_text(f"section:has(h3:has-text('{FIT}'))")
    said = " ".join(said.split())
    assert all(x in said for x in ("1 / 4", "automatic mark 2 No comments", "fitted values"))
    assert "only once" not in said and "only once" in page.inner_text("#rubric small")


def test_undoing_a_new_item_keeps_what_another_marker_gave_with_it(room):
    page = room.open()
    go_to(page, "Lines with")
    add_item(page, "Neat", "0.5")
    saved(page)
    other = Marker(room.root, name="Bob")
    other.give("ed", [other.question["rubric"]["criteria"][2]["id"]])
    press(page, "z", "z")
    page.wait_for_selector("text=The item stays")
    assert manual_scores(room.root) == {"ed": 0.5}

    add_item(page, "Unused", "1")
    press(page, "z", "z")
    page.wait_for_selector("#rubric >> text=Unused", state="detached")
    assert manual_scores(room.root) == {"ed": 0.5}


def test_the_keys_work_after_an_item_is_deleted(room):
    page = room.open()
    go_to(page, "Lines with")
    press(page, "1", "2", "Enter", "e", "Tab", "Tab")
    page.wait_for_selector("#editor")
    page.locator("#rows >> text=Delete").first.press("Enter")
    press(page, "Enter")
    page.wait_for_selector("text=1 answer rescored")
    press(page, ".")
    page.wait_for_selector("#said >> text=Last: 1 / 2")
    saved(page)
    scores = manual_scores(room.root)
    assert len(scores) > 1 and set(scores.values()) == {1} and not page.is_visible("dialog")

    press(page, "e")
    page.click("#title")
    press(page, "Escape")
    assert not page.is_visible("#editor")


def test_what_is_typed_while_an_answer_loads_goes_into_its_comment(room):
    page = room.open()
    held = hold_back(page, "**/pile?*")
    press(page, "]", "c")
    page.keyboard.type("Fine, see 1.x")
    press(page, "Backspace", "Enter", "2")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    page.wait_for_selector("#rubric [aria-pressed=true]")
    saved(page)
    comments = "select distinct manual_comment from comment where manual_comment is not null"
    assert query(room.root, comments) == [("Fine, see 1.",)]
    assert set(manual_scores(room.root, "q_valley").values()) == {1}
    assert not manual_scores(room.root) and query(room.root, FLAGGED) == [(1,)]


def test_keys_meant_for_an_answer_that_failed_to_load_mark_nothing(room):
    page = room.open()
    held = hold_back(page, "**/pile?*")
    press(page, "]", "1", "c", "f")
    while not held:
        page.wait_for_timeout(20)
    held[0].abort()
    page.wait_for_selector("text=The server is not answering")
    page.keyboard.type("ine, 2\n")
    press(page, "?")
    page.wait_for_selector("dialog >> text=Keys")
    assert not manual_scores(room.root) and query(room.root, FLAGGED) == [(1,)]


def test_pictures_are_enlarged_by_keyboard(room):
    page = room.open()
    go_to(page, "intruder")
    press(page, "p")
    assert page.locator("dialog img").bounding_box()["width"] > 1000
    press(page, "p")
    page.wait_for_selector("dialog >> text=Picture 2 of 2")
    press(page, "Enter")
    assert not page.is_visible("dialog") and not manual_scores(room.root)


def test_f_flags_and_clears_identical_answers_together(room):
    page = room.open()
    go_to(page, "suits extension")
    press(page, "f")
    page.wait_for_selector("#flagged >> text=3 flagged")
    assert page.inner_text("#warning") == "Flagged by Lead marker."
    press(page, "f")
    page.wait_for_selector("text=Flag cleared")
    assert query(room.root, FLAGGED) == [(1,)]


def test_another_marker_is_named_only_while_their_change_stands(room):
    page, other = room.open(), Marker(room.root, name="Bob")
    go_to(page, "I believe")
    other.give("ed", ["1"])
    page.wait_for_selector("text=Another marker has just marked this (Bob)")
    other.give("ed")
    page.wait_for_selector("text=Another marker", state="detached")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/mark", lose_the_reply, times=1)
    press(page, "2")
    saved(page)
    assert manual_scores(room.root) == {"ed": 1}
    assert not page.is_visible("dialog") and not page.inner_text("#warning")
