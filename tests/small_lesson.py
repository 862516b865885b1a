"""A lesson of twelve cells, for tests that need no sandbox, kernel or bundled lesson.

It is worth 10 points: 2 for `double`, 3 for `total`, 2 for `q_why` and 3 for `q_how`.
"""

import copy

from ordinary import BY_HAND, locked, nbgrader_cell, write_notebook
from support import Notebook, code, configure, text

from autograder.course.course import Course
from autograder.gradebook.records import Origin, Record
from autograder.grading.answer_digests import recall_digests
from autograder.grading.results import ExerciseResult, GradedSubmission, Report
from autograder.notebooks.reading import read_cells
from autograder.notebooks.recovery import recover_notebook
from autograder.notebooks.template import Outline, Template

NAME = "sums"
SETUP = "from autograder.student import check"
ANSWERS = {
    "double": "def double(x):\n    y = 2 * x\n    return y",
    "total": "def total(values):\n    return sum(values)",
    "q_why": "Because.",
    "q_how": "Like so.",
}


def _prose(name, source):
    return nbgrader_cell(text(source), name, locked=True)


def _exercise(name, parameter, points):
    stub = f"def {name}({parameter}):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    yield nbgrader_cell(code(stub), name, solution=True)
    yield nbgrader_cell(code(f"check({name})"), f"check_{name}", points, grade=True, locked=True)


CELLS = [
    _prose("title", "# Sums"),  # 1
    locked("setup", SETUP),  # 2
    locked("data", "numbers = [4, 9, 1]"),  # 3
    *_exercise("double", "x", 2),  # 4 and 5
    locked("figure", "print(double(3))"),  # 6
    *_exercise("total", "values", 3),  # 7 and 8
    _prose("ask_why", "Why does it work?"),  # 9
    nbgrader_cell(text("YOUR ANSWER HERE"), "q_why", 2, **BY_HAND),  # 10
    _prose("ask_how", "How would you test it?"),  # 11
    nbgrader_cell(text("YOUR ANSWER HERE"), "q_how", 3, **BY_HAND),  # 12
]
TEMPLATE = Template(NAME, {"cells": CELLS})
OUTLINE = Outline(NAME, [TEMPLATE])


class Work(Notebook):
    """A student's copy of a template, with these answers filled in."""

    def __init__(self, template=TEMPLATE, answers=ANSWERS):
        self.template, self.data = template, copy.deepcopy(template.notebook)
        self.cells = self.data["cells"]
        for name, source in answers.items():
            self.set(name, source)

    def stub(self, name):
        return self.set(name, self.template.sources[name])

    def recovered(self):
        return recover_notebook(read_cells(bytes(self)), self.template)


def small_assignment(root, *config, **settings):
    """Makes a course that holds the lesson's release alone, and returns the assignment."""
    write_notebook(root / "release" / NAME / f"{NAME}.ipynb", CELLS)
    (root / "nbgrader_config.py").write_text("".join(f"{line}\n" for line in config))
    configure(root, **settings)
    return Course(root).assignment(NAME)


def marked_work(double=2, total=3, digest="first", review_flags=(), **texts):
    """Returns what the grader would, for work with these scores. An empty text is a blank."""
    results = [
        ExerciseResult(name, "passed" if score == points else "wrong", score, points, [], "")
        for name, score, points in (("double", double, 2), ("total", total, 3))
    ]
    report = Report("work.ipynb", NAME, "graded", double + total, 5, exercises=results)
    texts = {name: said for name, said in (ANSWERS | texts).items() if said}
    by_name = {each.name: each for each in results}
    digests = {
        name: recall_digests(OUTLINE, part, texts.get(name, ""), by_name.get(name))._replace(
            whole=digest
        )
        for name, part in OUTLINE.parts.items()
    }
    flags = list(review_flags)
    return GradedSubmission(report, texts=texts, review_flags=flags, digest=digest, digests=digests)


def record_of(graded):
    return Record(graded.report, Origin(), graded.texts, graded.review_flags, [], graded.digest)
