"""What the marking page and the feedback show of a student's work."""

import json

import pytest
from marked_class import PIXEL, Marker
from ordinary import course_of
from shown_work import CELLS, FILES, OWN, PICTURE, PLOT, build_copy, display, do_homework
from support import exported, in_process

RAN = {PLOT: [display(image_png=PIXEL)], OWN: [display(text_html="<table><td>fresh</table>")]}
WHY = "![](sketch.png) ![](given.png) ![](model.png) ![](linked.png)"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("views")
    course = course_of(root, CELLS, beside=FILES)
    for student, sketch, low in (("ann", PICTURE, "low = 2"), ("bob", b"other", "low = 3")):
        work, folder = do_homework(course, WHY, low), root / "submitted" / student / "ps1"
        work["plot"]["outputs"] = [display(text_plain="stale")]
        work.write(folder / "hw.ipynb")
        (folder / "sketch.png").write_bytes(sketch)
    in_process("grade", "ps1", cwd=root)
    copy = build_copy(course, do_homework(course, WHY), RAN)
    (root / "autograded/ann/ps1/hw.ipynb").write_text(copy)
    (root / "submitted/ann/ps1/linked.png").symlink_to(root / "source/ps1/model.png")
    return root


def shown(root, part, student="ann"):
    """Return the answer on the marking page, which the feedback must hold too."""
    html = Marker(root, part, lesson="ps1").work(student)["answer"]
    exported(root, "ps1")
    assert html in (root / "feedback" / student / "ps1" / "hw.html").read_text("utf-8")
    return html


def test_a_plot_is_the_one_that_the_grading_run_drew(root):
    html = shown(root, "plot")
    assert PIXEL in html and "stale" not in html and "notice" not in html


def test_a_task_shows_its_own_work_and_not_the_next_exercise(root):
    html = shown(root, "sketch")
    assert "mine" in html and "<td>fresh</td>" in html
    assert not any(words in html for words in ("values", "low", "assert"))


def test_pictures_come_from_the_files_that_the_student_has(root):
    html = shown(root, "why")
    assert PIXEL in html and "Z2l2ZW4=" in html and html.count("Picture not shown") == 2
    marker = Marker(root, "why", lesson="ps1")
    assert marker.answers["ann"]["group"] != marker.answers["bob"]["group"]
    assert "bW9kZWw=" in marker.question["model"]


def test_a_question_is_shown_with_its_hint(root):
    marker = Marker(root, "plot", lesson="ps1")
    assert marker.question["title"] == "Question 7"
    assert all(each in marker.work("ann")["prompt"] for each in ("Plot the squares", "logarithms"))


def test_a_failed_test_shows_the_answer_that_it_tests(root):
    assert shown(root, "test_low") == '<pre class="code">low = 2</pre>'
    marker = Marker(root, "test_low", lesson="ps1")
    assert marker.question["title"] == "Exercise 1" and "min(values)" in marker.question["model"]
    assert "max(values)" not in marker.question["model"]
    assert marker.answers["ann"]["group"] != marker.answers["bob"]["group"]


def test_a_copy_from_an_earlier_release_leaves_the_saved_output(root):
    path = root / "autograded" / "bob" / "ps1" / "hw.ipynb"
    copy = json.loads(path.read_bytes())
    copy["cells"] = [cell | {"outputs": []} for cell in copy["cells"]]
    path.write_text(json.dumps(copy))
    html = shown(root, "plot", "bob")
    assert "stale" in html and "was saved in the notebook" in html
