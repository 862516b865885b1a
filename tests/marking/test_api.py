import contextlib
import sqlite3
import threading

import pytest
from marked_class import PIXEL, Marker, graded_class, manual_scores, notebook_of
from support import LESSON, ROOT, exported, in_process, mark_by_hand, query

from autograder.course.course import Course
from autograder.errors import UserError
from autograder.gradebook.database import lock_course
from autograder.gradebook.mark_editor import EditConflict
from autograder.marking.api import MarkingApi


@pytest.fixture
def root(tmp_path):
    return graded_class(tmp_path)


def test_alike_answers_are_neighbours_and_identical_ones_a_group(root):
    answers = Marker(root).answers
    order = [student for student, each in answers.items() if not each["is_blank"]]
    assert sorted(order) == ["ann", "bob", "cy", "di", "ed"]
    assert abs(order.index("di") - order.index("ed")) == 1
    assert answers["ann"]["group"] == answers["bob"]["group"]
    assert len({each["group"] for each in answers.values()}) == 5


def test_an_answer_is_shown_with_its_pictures_and_its_figure(root):
    marker = Marker(root)
    own, other = marker.work("cy"), marker.work("di")
    assert PIXEL in own["answer"] and own["answer"].count("<math") == 2
    assert PIXEL in own["context"] and "intruder" not in own["context"]
    assert PIXEL in other["answer"] and "&lt;img class=intruder" in other["answer"]
    assert "solutions/" in other["caption"] and "<img" in other["context"]
    assert "origin" in marker.question["model"] and "SCHEME" not in marker.question["model"]


def test_looking_writes_nothing(root):
    before = (root / "gradebook.db").read_bytes()
    marker = Marker(root)
    marker.work("ann"), marker.desk.overview(), marker.desk.changes("0", "q_ones")
    assert (root / "gradebook.db").read_bytes() == before


def test_editing_the_rubric_rescores_what_it_touches_and_nothing_else(root):
    marker = Marker(root)
    for student, ticks in {"ann": ["1", "2"], "cy": ["1"], "di": []}.items():
        marker.give(student, ticks)
    marker.give("ed", free=0.25)
    marker.give("bob", ["1"])
    mark_by_hand(root, "bob", "q_ones", 1.75)  # as Formgrader does
    marker.revise(("1", 1.5, "Origin"), ("2", 1, "Length"), ("x", -3, "Copied"))
    assert manual_scores(root) == {"ann": 2, "bob": 1.75, "cy": 1.5, "di": 0, "ed": 0.25}
    marker.give("cy", ["1", "x"])
    assert manual_scores(root)["cy"] == 0

    marker.revise(("2", 1, "Length"))
    assert manual_scores(root)["ann"] == 1
    marker.revise(("1", 0.5, "Origin"), ("2", 1, "Length"))  # as Undo puts an item back
    assert manual_scores(root) == {"ann": 1.5, "bob": 1.75, "cy": 0.5, "di": 0, "ed": 0.25}


def test_taking_a_mark_away_leaves_the_answer_waiting(root):
    marker, waiting = Marker(root), "select sum(needs_manual_grade) from grade"
    ((before,),) = query(root, waiting)
    marker.give("ann", ["1"])
    assert query(root, waiting) == [(before - 1,)]
    marker.give("ann")
    assert query(root, waiting) == [(before,)] and not manual_scores(root)


def test_nobody_overwrites_another_unawares(root):
    first, second = Marker(root, name="First"), Marker(root)
    first.give("ann", ["1"])
    mark_by_hand(root, "cy", "q_ones", 0.5)
    first.revise(("1", 2, "Origin"))
    for student, ticks, why in [("ann", [], "First"), ("cy", [], "Another"), ("di", ["2"], "item")]:
        with pytest.raises(EditConflict, match=why):
            second.give(student, ticks)
    with pytest.raises(EditConflict, match="rubric"):
        second.revise(("1", 0, "Origin"))
    second.give("ed", ["1"])
    assert manual_scores(root) == {"ann": 2, "cy": 0.5, "ed": 2}
    assert len(second.desk.changes("2", "q_ones")["answers"]) == 1


def test_of_markers_who_press_at_once_exactly_one_is_heard(root):
    markers, heard, start = [Marker(root) for _ in range(4)], [], threading.Barrier(4)

    def press(marker, free):
        start.wait()
        with contextlib.suppress(EditConflict):
            marker.give("ann", free=free)
            heard.append(free)

    threads = [threading.Thread(target=press, args=(m, n / 2)) for n, m in enumerate(markers)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [manual_scores(root)["ann"]] == heard


def test_marks_survive_a_regrade_but_not_a_new_answer(root):
    marker = Marker(root)
    with lock_course(Course(root)):  # as while `grade` runs
        marker.give("ann", ["1"], comment="Good")
        marker.give("cy", ["1"])
    for student in ("cy", "ed"):
        notebook_of(student).set("q_ones", "New.").write(root / "inbox" / f"{student}.ipynb")
    in_process("grade", LESSON, "inbox", cwd=root)
    with pytest.raises(EditConflict, match="another answer"):
        marker.give("ed", ["1"])
    marker.revise(("1", 1.5, "Origin"))
    assert manual_scores(root) == {"ann": 1.5}
    mark_by_hand(root, "cy", "q_ones", 1.5)  # the same number, for another reason
    marks = {student: each["mark"] for student, each in marker.look().answers.items()}
    assert (marks["ann"]["ticks"], marks["ann"]["comment"]) == (("1",), "Good")
    assert (marks["cy"]["ticks"], marks["cy"]["free"]) == (None, 1.5)


@pytest.mark.parametrize("free", [-1, 2.5, float("nan"), "1"])
def test_a_mark_that_makes_no_sense_is_refused(root, free):
    with pytest.raises(UserError):
        Marker(root).give("ann", free=free)
    assert not manual_scores(root)


def test_a_lesson_that_is_not_graded_says_so(root):
    with pytest.raises(UserError, match="Run `autograder grade 02_metrics`"):
        MarkingApi(root, "02_metrics")


def test_a_gradebook_of_format_1_can_be_marked(new_course):
    root = new_course.root
    with contextlib.closing(sqlite3.connect(root / "gradebook.db")) as database:
        database.executescript((ROOT / "tests/releases/gradebook-format-1.sql").read_text("utf-8"))
    old = Marker(root)
    assert old.answers["ann"]["mark"] == {"ticks": None, "free": 1.5, "comment": "Nearly"}
    assert "My answer" in old.work("ann")["answer"]
    Marker(root, "q_valley").give("ann", ["2"])
    row = exported(root)["ann"]
    assert (row["score"], row["q_ones"], row["q_valley"]) == ("10.5", "1.5", "1.0")
