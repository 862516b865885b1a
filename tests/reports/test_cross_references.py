"""Feedback on one exercise says nothing of another that an overruling has made untrue."""

from dataclasses import replace

import pytest
from classroom import own_process, room  # noqa: F401
from support import RIDGE, Notebook, mark_by_hand

from autograder.grading.cross_references import (
    describe_charge,
    describe_stand_ins,
    revise_message,
)
from autograder.grading.results import ExerciseResult

RESULT = ExerciseResult("c", "wrong", 1, 1, [], "")


def citing(reference):
    return replace(RESULT, message=f"Advice.\n\n{reference.text}", cross_references=[reference])


def test_an_overruling_to_full_marks_ends_the_talk_of_a_wrong_answer(room):  # noqa: F811
    work = Notebook(RIDGE).body("penalty_matrix", "return np.eye(n)")
    room.grade({"ann.ipynb": work}, lesson=RIDGE)
    for mark, is_said in ((0.5, True), (2, False)):
        mark_by_hand(room.root, "ann", "check_penalty_matrix", mark, lesson=RIDGE)
        room.marks(RIDGE)
        page = (room.root / "feedback" / "ann" / RIDGE / f"{RIDGE}.html").read_text("utf-8")
        assert ("not got right yet" in page) == is_said


@pytest.mark.fast
def test_only_the_overruled_parts_leave_a_message():
    result = citing(describe_stand_ins(["a", "b"]))
    assert revise_message(result, {"z"}) == result.message
    assert revise_message(result, {"a"}) == citing(describe_stand_ins(["b"])).message
    assert revise_message(result, {"a", "b"}) == "Advice."
    charged = citing(describe_charge("a sign", "a"))
    assert revise_message(charged, {"a"}) == "Advice.\n\nThat costs nothing here."


@pytest.mark.fast
def test_cross_references_are_stored_only_if_there_are_any():
    result = citing(describe_stand_ins(["a"]))
    assert ExerciseResult.from_json(result.to_json(), {}) == result
    assert "cross_references" not in RESULT.to_json()
    assert ExerciseResult.from_json(RESULT.to_json(), {}) == RESULT
