import pytest

from autograder.reports.asides import remove_asides, shrink_asides
from autograder.typesetting.markdown import render_markdown

pytestmark = pytest.mark.fast


@pytest.mark.parametrize(
    ("item", "read"),
    [
        ("X lacks full rank (or: X^T X is singular).", "X lacks full rank."),
        ("Both limits (the numbers are not needed), in order", "Both limits, in order"),
        ("Slope (or: 2 * x)", "Slope"),
        ("Uses the mean (accept f(x) too)", "Uses the mean"),
        ("Names the cause [be generous here]", "Names the cause"),
        ("Names the cause; accept any synonym (even a poor one).", "Names the cause"),
        ("Names the cause. Do not penalise spelling.", "Names the cause."),
        ("No units - markers: only once", "No units"),
        ("Nennt den Grund (großzügig bewerten)", "Nennt den Grund"),
        ("写出单位（宽松给分）", "写出单位"),
    ],
)
def test_students_do_not_read_an_aside(item, read):
    assert remove_asides(item) == read
    assert "<small>" in render_markdown(shrink_asides(item))


@pytest.mark.parametrize(
    "item",
    [
        "Uses colours, markers and labels",
        "(a) can, but (b) cannot",
        "A non-zero multiple of (-0.5, 1) on [0, 1]",
        "Calls fit(train), then `score (test set)`",
        r"Gives $a (\text{slope}) b$ and (sin x + 1)",
        "Gives the slope; ignores the units. See [the notes](notes.md)",
    ],
)
def test_formulas_code_and_labels_are_no_asides(item):
    assert remove_asides(item) == shrink_asides(item) == item
