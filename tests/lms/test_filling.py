"""Filling in a grade sheet: whose row a mark goes in, and what is written there."""

import random

import pytest
from lms_samples import CANVAS, MARKS, MOODLE, fill

from autograder.lms.filling import Mark

pytestmark = pytest.mark.fast


@pytest.mark.parametrize(("template", "grades"), [(CANVAS, {"11": "EX"}), (MOODLE, {})])
def test_an_excusal_is_written_or_announced(load_sheet, template, grades):
    found, warnings = fill(load_sheet(template), Mark("11", "11", None, 10, is_excused=True))
    assert (found, bool(warnings)) == (grades, not grades)


@pytest.mark.parametrize("template", [CANVAS, MOODLE], ids=["Canvas", "Moodle"])
def test_no_score_is_not_zero(load_sheet, template):
    marks = Mark("11", "11", None, 10), Mark("12", "12", 0, 10)
    grades, warnings = fill(load_sheet(template), *marks)
    assert grades == {"12": "0"}
    assert ["José Núñez (jn@uni.edu)" in each for each in warnings] == [True] * (template is MOODLE)


def test_a_zero_that_moodle_already_holds_is_not_named(load_sheet):
    assert fill(load_sheet(MOODLE.format("", "0.00")), Mark("12", "12", 0, 10)) == ({"12": "0"}, [])


def test_every_mark_lands_on_its_own_row_within_range(load_sheet):
    rng = random.Random(0)
    for maximum in [1, 7.5, 33.33, 100]:
        ids = rng.sample(range(1, 500), 50)
        text = f"Student,ID,Ridge (1)\nPoints Possible,,{maximum}\n"
        text += "".join(f"S,{id_}\n" for id_ in ids)  # trailing blank cells dropped
        scores = {str(id_): rng.uniform(-2, 16) for id_ in sorted(ids)}
        filled, _ = fill(load_sheet(text), *(Mark(i, i, score, 14) for i, score in scores.items()))
        assert filled.keys() == scores.keys()
        for id_, grade in filled.items():
            expected = min(max(scores[id_], 0), 14) / 14 * maximum
            assert float(grade) == pytest.approx(expected, abs=0.0051)
            assert 0 <= float(grade) <= maximum


@pytest.mark.parametrize(
    ("before", "mark", "after", "warning"),
    [
        ("EX", Mark("11", "11", 5, 10), None, "excused"),
        ("N/A", Mark("11", "11", 5, 10), None, "N/A"),
        ("7.00", Mark("11", "11", None, 10), None, "7.00 stays"),
        ("7.00", Mark("11", "11", 5, 10), "10", "had 7.00"),
        ("", Mark("11", "11", float("nan"), 10), None, "cannot scale"),
        ("", Mark("11", "11", 11, 10), "20", "Doe, Jane (11) has 22, which is cut"),
        ("", Mark("11", "11", 0, 0), None, "cannot scale"),
        ("", Mark("99", "99", 5, 10), None, "no row"),
        ("", Mark("701", "701", 5, 10), None, "no row"),  # a Canvas id, not Jane's student number
    ],
)
def test_warnings(load_sheet, before, mark, after, warning):
    filled, [message] = fill(load_sheet(CANVAS.format(before, "")), mark)
    assert filled.get("11") == after
    assert warning in message


def test_without_a_maximum_scores_are_unscaled(load_sheet):
    filled, [warning] = fill(load_sheet("Student,ID,Ridge (1)\nJane,11,\n"), MARKS[0])
    assert filled == {"11": "5.25"}
    assert "no maximum" in warning


@pytest.mark.parametrize("login", ["jdoe", "JDoe", "00701", "701", "11"])
def test_a_class_graded_from_a_folder_matches_by_login(load_sheet, login):
    assert fill(load_sheet(CANVAS), Mark(login, "", 5, 10)) == ({"11": "10"}, [])


def test_an_id_that_fits_two_students_fills_neither(load_sheet):
    text = CANVAS.replace("00702", "11")
    assert fill(load_sheet(text), Mark("11", "", 5, 10))[0] == {}


@pytest.mark.parametrize(("other", "grade"), [(None, "10"), (5, "10"), (6, "")])
def test_a_student_graded_under_two_ids(load_sheet, other, grade):
    marks = Mark("11", "11", 5, 10), Mark("jdoe@uni.edu", "11", other, 10)
    filled, warnings = fill(load_sheet(MOODLE), *marks)
    assert (filled.get("11", ""), bool(warnings)) == (grade, not grade)
