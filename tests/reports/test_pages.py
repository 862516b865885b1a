import contextlib
import re
import sqlite3
from dataclasses import replace

import pytest
from marked_class import PIXEL, WRONG_FIT, Marker, graded_class
from support import LESSON, mark_by_hand

from autograder.course.course import Course
from autograder.gradebook.grades import read_grades
from autograder.reports.class_report import _Topic
from autograder.reports.publishing import render_feedback, write_pages


@pytest.fixture
def root(tmp_path):
    return graded_class(tmp_path)


def page_of(root, student):
    course = Course(root)
    return render_feedback(
        course.assignment(LESSON), *read_grades(course.assignment(LESSON), only=student)
    )


def report_of(root, edit=lambda row: row):
    """The words under each heading."""
    course = Course(root)
    page = write_pages(
        course.assignment(LESSON), list(map(edit, read_grades(course.assignment(LESSON))))
    ).read_text("utf-8")
    sections = (section.split("</h2>") for section in page.split("<h2>")[1:])
    return {title: " ".join(re.sub("<.*?>", " ", body).split()) for title, body in sections}


def test_feedback_is_typeset_and_holds_the_pictures(root):
    Marker(root).give("cy", ["1"], comment="**Why** $w_0$ here?")
    page = page_of(root, "cy")
    assert "Question 1" in page and "q_ones" not in page and "$" not in page
    assert "<strong>Why</strong> <math" in page and "Pasted image" not in page
    assert PIXEL in page and PIXEL in page_of(root, "di")


def test_feedback_lists_a_missed_item_only_if_asked_and_no_tick_that_has_lapsed(root):
    marker, items = Marker(root), [("1", 1, "Earned $x$"), ("2", 1, "Secret")]
    marker.revise(*items)
    marker.give("ann", ["1"])
    assert "Earned <math" in page_of(root, "ann") and "Secret" not in page_of(root, "ann")
    marker.revise(*items, shows_missed=True)
    assert "Secret" in page_of(root, "ann") and "Secret" not in page_of(root, "bob")
    mark_by_hand(root, "ann", "q_ones", 2)
    assert "Earned" not in page_of(root, "ann") and "Secret" not in page_of(root, "ann")


def test_an_overruled_mistake_is_neither_explained_nor_counted(root):
    assert "2 of 6 returns-predictions" in report_of(root)["What to reteach"]
    marker = Marker(root, "normal_equation")
    marker.give("di", ["1"])
    marker.give("ed", free=2)  # agrees with the grader
    assert "fitted values" not in page_of(root, "di") and "fitted values" in page_of(root, "ed")
    report = report_of(root)
    assert "1 of 6 returns-predictions" in report["What to reteach"]
    assert "normal_equation 67% 1 0 1" in report["Exercises"]


def test_the_line_at_fault_is_marked_in_feedback_and_for_the_marker(root):
    blame = (
        "update autograder_record set record = json_set(record, '$.report.exercises[4].line', ?)"
    )
    with contextlib.closing(sqlite3.connect(root / "gradebook.db")) as database, database:
        database.execute(f"{blame} where record like '%pinv%'", [WRONG_FIT])
    at_fault = f"<mark>    {WRONG_FIT}</mark>"
    assert at_fault in page_of(root, "di")
    assert at_fault in Marker(root, "normal_equation").work("di")["answer"]


def test_one_mistake_in_two_exercises_is_one_thing_to_reteach(root):
    def also_in_predict(row):
        if row.student_id not in ("ann", "di"):
            return row
        results = [
            replace(each, advice={"returns-predictions": "No."}) if each.name == "predict" else each
            for each in row.report.exercises
        ]
        return replace(row, report=replace(row.report, exercises=results))

    said = report_of(root, also_in_predict)["What to reteach"]
    assert "3 of 6 returns-predictions in predict (2), normal_equation (2)" in said
    assert said.count("returns-predictions") == 1


def test_the_report_covers_written_questions_and_names_who_struggles(root):
    marker = Marker(root)
    marker.revise(("1", 1, "Origin"), ("half", 0.5, "Half right"), ("2", 1, "Zero load"))
    for student, ticks in {"ann": ["1", "2"], "bob": ["1"], "cy": ["1"], "di": []}.items():
        marker.give(student, ticks, comment="" if student == "ann" else "Think of zero load")
    report = report_of(root)
    assert "3 of 4 Question 1 Missed: Zero load" in report["What to reteach"]
    assert "Half right" not in report["What to reteach"]
    assert "Question 1 4 1 1 1 / 2 3 were told: Think of zero load" in report["Written questions"]
    assert report["Who needs help"].endswith(
        "nothing. 4 / 12 flo Not attempted: Question 1, squared_error_gradient, normal_equation."
    )


def test_topics_are_ranked_by_their_share_of_the_marked_answers():
    counts = [(4, 58), (1, 1), (30, 58), (4, 7)]
    topics = [_Topic("", size, students=dict.fromkeys(map(str, range(n)))) for n, size in counts]
    ranked = sorted(topics, key=lambda topic: -topic.likely_share)
    assert [(len(t.students), t.out_of) for t in ranked] == [(30, 58), (4, 7), (1, 1), (4, 58)]


def test_a_mistake_that_is_charged_elsewhere_is_not_called_wrong(root):
    lesson = Course(root).assignment(LESSON)
    (row,) = read_grades(lesson, only="ann")
    results = [replace(each, status="wrong") for each in row.report.exercises]
    page = render_feedback(lesson, replace(row, report=replace(row.report, exercises=results)))
    assert "<td>no marks lost</td>" in page and "<td>wrong</td>" not in page
