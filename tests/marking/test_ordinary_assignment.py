"""An ordinary nbgrader assignment, in a course that has never heard of this kit."""

import contextlib
import copy
import json
import sqlite3

import pytest
from marked_class import PIXEL, Marker, manual_scores
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from support import code, exported, in_process, text

from autograder.course.course import Course
from autograder.marking.schemes import read_scheme
from autograder.notebooks.reading import read_cells
from autograder.reports.headings import use_headings

PLOT = {"output_type": "display_data", "data": {"image/png": PIXEL}, "metadata": {}}
TASK = """## Part B (4 points)

Sum a series. ![](logo.png)

=== BEGIN MARK SCHEME ===
- Formula (3 points)
- Secret check (1 point)
=== END MARK SCHEME ==="""
TEST = (
    "assert double(1) == 2\n### BEGIN HIDDEN TESTS\nassert double(77) == 154\n### END HIDDEN TESTS"
)


def marked(cell, name, *flags, **points):
    marks = {flag: flag in flags for flag in ("grade", "solution", "task", "locked")}
    return cell | {
        "metadata": {"nbgrader": marks | points | {"grade_id": name, "schema_version": 3}}
    }


def write(folder, name, cells):
    folder.mkdir(parents=True, exist_ok=True)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (folder / f"{name}.ipynb").write_text(json.dumps(notebook))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("ordinary")
    (root / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'plain'\n")
    first = [
        marked(code("def double(x):\n    return 2 * x"), "double", "solution"),
        marked(code(TEST), "cell-0a1b", "grade", "locked", points=1),
        text("Plot it."),
        marked(code("model_plot()"), "plot", "grade", "solution", points=2),
        marked(text(TASK), "series", "task", "locked", points=4),
    ]
    second = [
        text("Look at `f`."),
        text("## Why?"),
        marked(text("Model."), "why", "grade", "solution", points=1),
    ]
    for name, cells in {"one": first, "two": second}.items():
        write(root / "source" / "ps", name, cells)
    (root / "source" / "ps" / "logo.png").write_bytes(b"logo")
    for student in ("ann", "bob", "cy"):
        one, two = copy.deepcopy(first), copy.deepcopy(second)
        one[1]["source"], one[4]["source"] = TEST.split("\n")[0], TASK.split("\n\n===")[0]
        one[3].update(source="shown = 1", outputs=[PLOT] * (student == "ann"))
        one += [code("total = 55") | {"outputs": [PLOT]}] * (student == "ann")
        two[0]["source"] += f" Signed, {student}."
        two[2]["source"] = "Because $x<1$."
        write(root / "submitted" / student / "ps", "one", one)
        write(root / "submitted" / student / "ps", "two", two)
    in_process("grade", "ps", cwd=root)
    (root / "nbgrader_config.py").unlink()  # nbgrader needs none, so neither may the page
    return root


def test_the_same_code_with_another_plot_is_another_answer(root):
    marker = Marker(root, "one/plot", lesson="ps")
    ann, bob, cy = (marker.answers[student]["group"] for student in ("ann", "bob", "cy"))
    assert ann != bob == cy and PIXEL in marker.work("ann")["answer"]
    assert "model_plot" in marker.question["model"]


def test_a_question_without_an_output_is_shown_with_the_cell_above_it(root):
    marker = Marker(root, "two/why", lesson="ps")
    assert marker.question["title"] == "two: Question 1"
    assert "<code>f</code>" in marker.work("ann")["context"]


def test_a_task_is_marked_for_each_student_and_its_scheme_stays_private(root):
    marker = Marker(root, "one/series", lesson="ps")
    assert len({each["group"] for each in marker.answers.values()}) == 3
    assert marker.question["title"] == "one: Part B" and "bG9nbw==" in marker.work("ann")["prompt"]
    assert "total = 55" in marker.work("ann")["answer"] and PIXEL in marker.work("ann")["answer"]
    marker.give("ann", ["1"], comment="Check it")
    assert exported(root, "ps")["ann"]["one/series"] == "3.0"
    page = (root / "feedback" / "ann" / "ps" / "one.html").read_text("utf-8")
    assert all(
        words in page for words in ("one: Test 1", "Formula", "Check it", "total = 55", PIXEL)
    )
    assert not any(words in page for words in ("Secret", "double(77)", "model_plot", "Model."))


def test_a_review_flag_names_a_part_as_the_page_does(root):
    assignment = Marker(root, "two/why", lesson="ps").desk.assignment
    flags = {
        "two/why changed after it was marked.": "two: Question 1 changed after it was marked.",
        "one: Check the mark for cell-0a1b, plot: its plot fails in plot.py.": (
            "one: Check the mark for Test 1, plot: its plot fails in plot.py."
        ),
        "two: The mark for why is low, but why?": "two: The mark for Question 1 is low, but why?",
    }
    assert {flag: use_headings(assignment, flag) for flag in flags} == flags


def test_work_without_a_record_of_ours_is_marked_and_keeps_its_ticks_when_graded(root):
    with contextlib.closing(sqlite3.connect(root / "gradebook.db")) as database, database:
        database.execute("delete from autograder_record")
    marker = Marker(root, "two/why", lesson="ps")
    assert "<math" in marker.work("bob")["answer"]
    marker.give("bob", ["1"])
    in_process("grade", "ps", cwd=root)
    assert manual_scores(root, "why") == {"bob": 1}
    assert marker.look().answers["bob"]["mark"]["ticks"] == ("1",)


def test_a_mark_scheme_in_a_code_cell_is_read_and_not_released(tmp_path, monkeypatch):
    settings = "from autograder.settings import connect_nbgrader\nconnect_nbgrader(get_config())\n"
    (tmp_path / "nbgrader_config.py").write_text(settings)
    solution = "### BEGIN SOLUTION\nplot()\n### END SOLUTION\n"
    scheme = "# === BEGIN MARK SCHEME ===\n# 2 Punkte: Achsen\n# === END MARK SCHEME ==="
    cell = marked(code(solution + scheme), "plot", "grade", "solution", points=2)
    write(tmp_path / "source" / "ps", "one", [cell])
    monkeypatch.chdir(tmp_path)
    config = Course(tmp_path).config
    folders = CourseDirectory(config=config, root=str(tmp_path), assignment_id="ps", course_id="x")
    GenerateAssignment(folders, config=config).start()
    released = (tmp_path / "release" / "ps" / "one.ipynb").read_text("utf-8")
    assert "YOUR CODE HERE" in released and "Achsen" not in released
    assignment = Course(tmp_path).assignment("ps")
    source = read_cells(assignment.notebook_path("source", "one").read_bytes())
    (part,) = assignment.outline.parts.values()
    assert read_scheme(part, source, assignment.course.config).rubric.criteria[0].text == "Achsen"
