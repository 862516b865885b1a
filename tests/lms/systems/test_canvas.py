"""Canvas's own formats."""

import io
import random
import zipfile

import pytest
from lms_rules import canvas_grades
from lms_samples import CANVAS, MARKS, NB, files, fill, target_in, zipped

from autograder.errors import UserError
from autograder.lms.filling import Mark, fill_sheet

pytestmark = pytest.mark.fast


@pytest.mark.parametrize("top", ["", "week 4/submissions/"])
@pytest.mark.parametrize("unpacked", [False, True])
def test_canvas(load_download, tmp_path, top, unpacked):
    names = [
        f"doejane_1234_9999_{NB}",
        "doejane_1234_10001_04_ridge-1.ipynb",
        f"núñez_josé2_LATE_77_10002_{NB}",
        "roe_late_88_10003_essay.pdf",
        "poe_99_text.html",
        "notes.txt",
        ".DS_Store",
        f"__MACOSX/._doejane_1234_9999_{NB}",
        f".ipynb_checkpoints/doejane_1234_20000_{NB}",
    ]
    source = zipped([top + name for name in names])
    if unpacked:
        zipfile.ZipFile(io.BytesIO(source)).extractall(source := tmp_path / "class")
    download = load_download(source)
    assert download.lms.name == "Canvas"
    assert files(download) == {
        "1234": [["04_ridge-1.ipynb"], [NB]],
        "77": [[NB]],
        "88": [["essay.pdf"]],
        "99": [["text.html"]],
    }
    assert [each.attempts[0].late for each in download.submissions] == [False, True, True, False]
    assert not any(each.notes for each in download.submissions)
    assert download.submissions[0].attempts[1].files[0].read().decode() == top + names[0]
    assert download.unplaced == [f"{top}notes.txt: not named as Canvas names a submission"]


def test_canvas_anonymous_ids_are_not_user_ids(load_download):
    download = load_download([f"anon_aB3xZ_501_{NB}", f"LATE_anon_12345_502_{NB}"])
    assert files(download) == {"anon_12345": [[NB]], "anon_aB3xZ": [[NB]]}
    assert download.submissions[0].attempts[0].late


def test_canvas_splits_are_right_with_a_sheet_and_never_silently_wrong_without(load_download):
    rng = random.Random(0)
    for _ in range(30):
        names, sheet, expected = [], "Student,ID\n", {}
        for index, id_ in enumerate(rng.sample(range(1, 3000), 12)):
            name = "abcdefghijkl"[index] + rng.choice(["", "_x", "_2", "7", f"_{id_ + 1}"])
            own = rng.choice(["", "4_", "2026_11_", "20261234_", "v_1_2_", "x_LATE_5_6_"]) + NB
            names.append(f"{name}{rng.choice(['', '_LATE'])}_{id_}_{90_000 + index}_{own}")
            sheet += f"{name.upper()},{id_}\n"
            expected[str(id_)] = [[own]]
        assert files(load_download(names, sheet)) == expected
        download = load_download(names)
        for each in download.submissions:
            assert each.notes or files(download)[each.student_id] == expected[each.student_id]


def test_canvas_without_a_sheet_goes_by_the_other_attachment_ids(load_download):
    download = load_download(
        [f"a_111_9001_{NB}", f"team_2_222_9002_{NB}", f"c_333_9003_20261234_{NB}"]
    )
    assert files(download) == {"111": [[NB]], "222": [[NB]], "333": [[f"20261234_{NB}"]]}
    assert [bool(each.notes) for each in download.submissions] == [False, True, True]


def test_two_names_are_never_merged_under_one_canvas_id(load_download):
    download = load_download(["ann_2026_11_x.ipynb", "bob_2026_11_x.ipynb"])
    assert (download.submissions, len(download.unplaced)) == ([], 2)


def test_canvas_quiz_uploads(load_download):
    names = [f"doe_jane1234_question_55_901_{NB}", "team_7123_question_55_902_a_1_2_b.ipynb"]
    download = load_download(names, 'Student,ID\n"Doe, Jane",1234\nTeam 7,123\n')
    assert files(download) == {"1234": [[NB]], "123": [["a_1_2_b.ipynb"]]}
    assert not download.warnings and not any(each.notes for each in download.submissions)
    assert list(files(load_download(["doe_12_345_hw1_question_2_3_a.ipynb"]))) == ["12"]


def test_a_canvas_file_under_a_groups_name_is_pointed_out(load_download):
    assert "--groups" in load_download([f"teamb_1_7_{NB}"], "Student,ID\nJosé,1\n").warnings[0]
    assert not load_download([f"jos_1_7_{NB}"], "Student,ID\nJosé,1\n").warnings


def test_a_canvas_upload_holds_no_cell_that_could_undo_a_later_grade(load_sheet):
    data, _ = fill_sheet(
        sheet := load_sheet(CANVAS.format("", "7.00")), target_in(sheet), MARKS[:1]
    )
    assert canvas_grades(data) == {("11", "123"): "10.5"}


@pytest.mark.parametrize(
    ("titles", "column", "expected"),
    [
        ("Lesson 14: Ridge (1),04_ridge (2)", None, "2"),
        ("Ridge (1),Ridge quiz (4)", None, "1"),
        ("Quiz 4 (1),Lesson 4 (2)", None, "2"),
        ("Homework (1),Final Score", None, None),
        ("Quiz 4: Ridge (1),Lesson 4: Ridge (2)", "lesson 4: ridge", "2"),
        ("Ridge (1),Ridge (2)", "2", "2"),
        ("Quiz 4: Ridge (1),Lesson 4: Ridge (2)", None, None),
        ("Quiz 4 (1),Essay (4)", None, None),
        ("Ridge (1),Lasso (2)", "ID", None),
    ],
)
def test_the_canvas_column(load_sheet, titles, column, expected):
    sheet = load_sheet(f"Student,ID,{titles}\nPoints Possible,,5,5\nJane,11,,\n")
    if expected:
        data, _ = fill_sheet(sheet, target_in(sheet, column), [Mark("11", "11", 1, 1)])
        assert canvas_grades(data) == {("11", expected): "5"}
    else:
        with pytest.raises(UserError, match=r"--column .*\(1\)"):
            fill(sheet, column=column)


@pytest.mark.parametrize(
    ("row", "is_real"),
    [
        (f'"Student, Test",99,,{"3f" * 20},A', False),
        (f"Testteilnehmer,99,,{'3f' * 20},A", False),
        ('"Student, Test",99,,,A', False),
        ('"Student, Test",99,00703,tstudent,A', True),
    ],
)
def test_the_test_student_is_left_out_unless_only_it_has_handed_in(load_download, row, is_real):
    sheet, theirs = CANVAS.format("", "") + row, f"studenttest_99_502_{NB}"
    download = load_download([f"doejane_11_501_{NB}", theirs], sheet)
    assert ("99" in download.roster, "99" in files(download)) == (is_real, is_real)
    trial = load_download([theirs], sheet)
    assert list(files(trial)) == ["99"]
    assert any("as a trial" in each for each in trial.warnings) != is_real
