"""A manual mark holds for another notebook exactly when the marker would see the same there."""

import pytest
from ordinary import (
    BY_HAND,
    Homework,
    answer,
    asserts,
    course_of,
    handed_in,
    nbgrader_cell,
    task,
    written,
)
from support import code, text

PLOT = "import matplotlib.pyplot as plt\nplt.plot(values);"
CELLS = [
    answer("values", "values = [1, 2]"),
    answer("total", "return sum(values)", "def total():"),
    asserts("test", "assert total() == 3"),
    nbgrader_cell(code(f"### BEGIN SOLUTION\n{PLOT}\n### END SOLUTION"), "plot", 1, **BY_HAND),
    task("sketch"),
    text("Why?"),
    written("why"),
    task("style"),
]
RANDOM = "import os\nprint(os.urandom(8), object())"


@pytest.fixture(scope="module")
def ps1(tmp_path_factory):
    return course_of(tmp_path_factory.mktemp("digests"), CELLS)


def work(course, sketch="print(values[0])"):
    return Homework(course).add(sketch, after="sketch").set("why", "See report.pdf.")


def changed(course, one, other, reports=(b"1", b"1")):
    pair = zip((one, other), reports)
    old, new = (handed_in(course, each, **{"report.pdf": pdf}).digests for each, pdf in pair)
    return {name for name in old if not old[name].matches(new[name])}


# A task with nothing under it, as `style` is, may be answered anywhere.
EDITS = {
    "saved again": (lambda nb: nb.with_metadata(saved=True), set()),
    "a cell's spacing": (lambda nb: nb.set("why", " See  report.pdf.\n"), {"style"}),
    "the prose": (lambda nb: nb.set("why", "No idea."), {"why", "style"}),
    "what is plotted": (lambda nb: nb.set("values", "values = [1, 1, 1]"), {"plot", "style"}),
    "what the task prints": (
        lambda nb: nb.set("values", "values = [3]"),
        {"plot", "sketch", "style"},
    ),
    "the verdict": (lambda nb: nb.set("values", "values = [1, 3]"), {"test", "plot", "style"}),
    "a cell added to the task": (lambda nb: nb.add(text("Also."), "sketch"), {"sketch", "style"}),
    "a cell added above": (lambda nb: nb.add("unused = 1", "values"), {"style"}),
}


@pytest.mark.parametrize(("edit", "parts"), EDITS.values(), ids=EDITS)
def test_an_edit_changes_only_what_it_shows_in(ps1, edit, parts):
    assert changed(ps1, work(ps1), edit(work(ps1))) == parts


def test_a_file_that_an_answer_names_is_part_of_it(ps1):
    assert changed(ps1, work(ps1), work(ps1), reports=(b"1", b"2")) == {"why", "style"}


def test_the_same_code_may_give_other_random_numbers(ps1):
    assert not changed(ps1, work(ps1, RANDOM), work(ps1, RANDOM))
    assert "sketch" not in changed(ps1, work(ps1, RANDOM), work(ps1, RANDOM).set("why", "Other."))


def test_a_module_that_an_answer_imports_is_part_of_it(ps1):
    notebook = work(ps1).set("total", "from mine import total")
    modules = (b"total = lambda: 4", b"total = lambda: 5")
    old, new = (handed_in(ps1, notebook, **{"mine.py": each}).digests["test"] for each in modules)
    assert old.result == new.result and not old.matches(new)
