"""Which of a student's other files lie beside the notebook, and under what names."""

import pytest
from ordinary import Homework, answer, asserts, course_of, write_notebook

from autograder.grading.file_selection import Upload, select_files


@pytest.fixture(scope="module")
def ps1(tmp_path_factory):
    cells = [answer("work", "pass"), asserts("test", "pass", "import tested")]
    config = "c.Autograde.exclude_overwriting = {'ps1': ['notes.txt']}"
    return course_of(tmp_path_factory.mktemp("own"), cells, config, {"given.py": "import used"})


def select(course, source, *attempts):
    """Returns the selection, and the path that each file beside the notebook was handed in at."""

    def upload(path):
        folder, _, name = path.rpartition("/")
        is_notebook = name.endswith(".ipynb")
        content = bytes(Homework(course).set("work", source)) if is_notebook else b""
        return Upload(name, content, folder=folder)

    uploads = [list(map(upload, each)) for each in attempts]
    selection = select_files(course, uploads, course.assignment("ps1"))
    return selection, {name: attempts[a][i] for name, (a, i) in selection.companions.items()}


UUID = "mine-0a1b2c3d-0000-4000-8000-0123456789ab.py"


@pytest.mark.parametrize(
    ("source", "newest", "older", "beside"),
    [
        ("from mine import f", ["mine-1.py"], [], {"mine.py": "mine-1.py"}),
        ("import os, mine", ["mine (1)-2.py"], [], {"mine.py": "mine (1)-2.py"}),
        ("%run mine.py", [UUID], [], {"mine.py": UUID}),
        ("import mine", ["mine-2.py"], ["mine.py", "mine-1.py"], {"mine.py": "mine-2.py"}),
        ("open('a.csv')", ["a-Copy1.csv"], [], {"a.csv": "a-Copy1.csv"}),
        ("open('a-1.csv')", ["a-1.csv"], [], {"a-1.csv": "a-1.csv"}),
        ("open('a-1.csv')", ["a-1-1.csv"], [], {"a-1.csv": "a-1-1.csv"}),
        ("open('data.csv')", ["a-1.csv"], [], {"a-1.csv": "a-1.csv"}),
        ("'a.csv', 'a-1.csv'", ["a-1.csv"], ["a.csv"], {"a.csv": "a.csv", "a-1.csv": "a-1.csv"}),
        ("'a.csv', f'a-{i}.csv'", ["a-2.csv"], ["a-1.csv"], {n: n for n in ("a-1.csv", "a-2.csv")}),
        ("1", [], ["mine.py"], {}),
        ("1", ["tested-1.py"], [], {"tested.py": "tested-1.py"}),
        ("1", ["used-1.py"], [], {"used.py": "used-1.py"}),
        ("1", ["notes-1.txt"], [], {"notes.txt": "notes-1.txt"}),
    ],
)
def test_a_renamed_file_gets_the_name_that_the_code_uses(ps1, source, newest, older, beside):
    selection, found = select(ps1, source, ["hw.ipynb", *newest], older)
    assert found == beside and not selection.review_flags


@pytest.mark.parametrize(
    ("names", "used"),
    [(["mine (1).py", "mine.py"], "mine.py"), (["mine-10.py", "mine-9.py"], "mine-10.py")],
)
def test_a_choice_between_copies_that_came_together_is_flagged(ps1, names, used):
    selection, found = select(ps1, "import mine", ["hw.ipynb", *names])
    assert found["mine.py"] == used and len(found) == 2
    assert all(name in selection.review_flags[0] for name in names)


def test_the_files_in_the_notebooks_own_folder_come_first(ps1):
    names = ["a/hw/hw.ipynb", "a/hw/data/x.csv", "a/hw/mine.py", "a/old/mine.py", "a/more.py"]
    _, found = select(ps1, "import mine", names)
    assert found == {"data/x.csv": names[1], "mine.py": names[2], "more.py": names[4]}


@pytest.mark.parametrize(("second", "flags"), [(b"a", 0), (b"b", 1)])
def test_namesakes_beside_two_notebooks_are_flagged_if_they_differ(tmp_path, second, flags):
    write_notebook(tmp_path / "source/ps1/more.ipynb", [answer("y", "y = 1"), asserts("u", "y")])
    course = course_of(tmp_path, [answer("x", "x = 1"), asserts("t", "x")])
    uploads = []
    for name, module in (("hw", b"a"), ("more", second)):
        uploads += [Upload(f"{name}.ipynb", bytes(Homework(course, name=name)), folder=name)]
        uploads += [Upload("mine.py", module, folder=name)]
    selection = select_files(course, [uploads], course.assignment("ps1"))
    assert selection.companions == {"mine.py": (0, 1)}
    flag = "All the notebooks ran beside hw/mine.py, though more/mine.py differs."
    assert selection.review_flags == [flag] * flags


def test_a_module_that_was_not_handed_in_again_is_used_and_flagged(ps1):
    selection, found = select(ps1, "import mine", ["hw.ipynb"], ["hw.ipynb", "mine.py", "old.py"])
    assert found == {"mine.py": "mine.py"}
    assert selection.review_flags == ["mine.py was taken from an earlier attempt."]


def test_a_module_that_is_handed_in_alone_goes_with_the_earlier_notebook(ps1):
    selection, found = select(ps1, "import mine", ["mine-1.py"], ["hw.ipynb", "mine.py"])
    assert found == {"mine.py": "mine-1.py"}
    assert "lacks hw.ipynb" in selection.review_flags[0]
