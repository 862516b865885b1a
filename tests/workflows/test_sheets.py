"""What `grade` and `export` take from a sheet, and what they tell the instructor about it."""

import pytest
from lms_rules import moodle_grades
from lms_samples import ANN, moodle_worksheet, workbook
from support import LESSON, Notebook

from autograder.errors import UserError

DUE = ("--due", "2027-03-01 12:00")
WORK = {"Ann Doe_1_assignsubmission_file/a.ipynb": Notebook()}


def upload(room, content, name="sheet.csv"):
    return room("export", LESSON, "--sheet", room.write(name, content), "--output", "upload.csv")


def test_an_older_worksheet_leaves_an_extension_until_the_instructor_drops_it(room):
    room.configure(late_penalty_per_day=0.1)
    handed_in, extended = {"submitted": "03 10:00"}, {"extension": "04 12:00"}
    newest = handed_in | {"graded": "05 09:00"}
    room.grade(WORK, *DUE, sheet=moodle_worksheet(newest | extended))
    assert "is older" in room.grade(WORK, sheet=moodle_worksheet(handed_in))
    assert "--drop-lms-date" in upload(room, moodle_worksheet(newest))
    assert room.column() == {ANN: "10.0"}
    assert "due at 2027-03-01 12:00" in room("extend", LESSON, ANN, "--drop-lms-date")
    upload(room, moodle_worksheet(newest | extended))
    assert room.column() == {ANN: "6.4"}


def test_only_a_canvas_sheet_with_a_later_name_takes_an_excusal_back(room):
    sheet = "Student,ID,Section,Least squares (1)\nPoints Possible,,,18\nAnn Doe,11,A,{}\n"
    room.grade({"doeann_11_5_a.ipynb": Notebook()})
    upload(room, sheet.format("EX"), "2027-03-02T0900_Grades-X.csv")
    assert "is older" in upload(room, sheet.format(""), "2027-03-01T2300_Grades-X.csv")
    assert f"excuse {LESSON} 11 --undo" in upload(room, sheet.format(""))
    assert room.column("status") == {"11": "excused"}
    assert "11 is no longer excused" in upload(room, sheet.format(""), "2027-03-02T0901_Grades.csv")


def test_moodles_overrides_count_and_its_own_penalty_is_warned_of(room):
    room.configure(late_penalty_per_day=0.1)
    sheet = moodle_worksheet(
        {"submitted": "20 13:00", "override": "20 12:00"},
        {"submitted": "20 13:00", "override": "10 12:00", "extension": "21 12:00"},
        {"submitted": "20 13:00"},
        due="01 12:00",
    )
    folders = ["Ann Doe_1", "Bob Roe_2", "Cy Poe_3"]
    work = {f"{each}_assignsubmission_file/a.ipynb": Notebook() for each in folders}
    room.grade(work, *DUE, sheet=sheet)
    room.mark_the_rest()
    said = " ".join(upload(room, workbook(Grades=sheet), "sheet.xlsx").split())
    assert moodle_grades((room.root / "upload.csv").read_bytes()) == {
        "1": "12.2",
        "2": "14",
        "3": "0",
    }
    assert "Moodle will deduct its own" in said and "type it in if not: Cy Poe (cy@" in said
    with pytest.raises(UserError, match=r"Name it upload\.csv"):
        room("export", LESSON, "--sheet", "sheet.xlsx", "--output", "upload.xlsx")
