"""A course that release 1.1.0 (fdcc94e) stored part-way through a term still opens whole.

It has 04_ridge with two twins, the capstone, an ordinary assignment, rubrics, an overruling, an
extension, an excusal and a merged id. Its CSV files and pages are those that 1.1.0 wrote.
"""

import csv
import re

import pytest
from classroom import Classroom
from marked_class import Marker
from support import RIDGE, stored_course

CAPSTONE = "07_capstone"
LESSONS = (RIDGE, CAPSTONE, "ps1")


@pytest.fixture
def room(tmp_path, own_process):
    stored_course("1.1.0", tmp_path)
    return Classroom(tmp_path)


def read_table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def assert_exports_as_stored(room):
    for name in (*LESSONS, "term"):
        room("export", *[name] * (name != "term"), "--output", "now.csv")
        now, stored = (read_table(room.root / f"{each}.csv") for each in ("now", name))
        columns = [each for each in stored[0] if each != "missing"]  # that one depends on the date
        assert [[row[each] for each in columns] for row in now] == [
            [row[each] for each in columns] for row in stored
        ]


def words_of(page):
    """Returns a page's words, but for the due and hand-in times, which 1.1.0 did not give."""
    body = page.read_text("utf-8").partition("<h1>")[2]
    return re.sub(r'(?s)<p[^>]*id="timing".*?</p>|<[^>]*>', " ", body).split()


def test_its_marks_and_feedback_are_as_they_were(room):
    with_aside = room.root / "feedback" / "ann" / RIDGE / f"{RIDGE}.html"
    older = with_aside.read_text("utf-8")  # students no longer read a rubric item's asides
    with_aside.write_text(older.replace(" (or bridge a wide gap)", ""), "utf-8")
    pages = {path: words_of(path) for path in room.root.glob("feedback/*/*/*.html")}
    assert len(pages) == 9
    assert_exports_as_stored(room)
    assert {path: words_of(path) for path in pages} == pages
    assert "was bob2" in room("students", "list")
    assert "extension of 1 day" in room("explain", RIDGE, "cy")


def test_its_rubrics_and_ticks_can_be_marked_on(room):
    marker = Marker(room.root, "q_scores", lesson=RIDGE)
    assert [each["text"] for each in marker.question["rubric"]["criteria"]][2] == "No units"
    assert marker.answers["bob"]["mark"]["ticks"] == ("1", "9")
    assert marker.answers["ann"]["marker"] == "Marker one"
    assert "<img" in marker.work("cy")["answer"]
    marker.revise(("1", 1, "Names the cause"), ("2", 1, "Gives the remedy"), ("9", -1, "No units"))
    assert room.column("q_scores", RIDGE) == {"ann": "2.0", "bob": "0.0", "cy": "1.25", "di": "0.0"}


def test_its_work_gets_the_same_marks_when_graded_again(room):
    for lesson in LESSONS:
        assert "Marks that changed" not in room("grade", lesson)
    assert_exports_as_stored(room)
