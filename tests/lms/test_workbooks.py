"""Sheets that were saved as Excel workbooks."""

import csv
import io
from datetime import datetime

import pytest
from lms_samples import (
    BRIGHTSPACE,
    CANVAS,
    MOODLE,
    MOODLE_HEADER,
    ZONE,
    fill,
    target_in,
    workbook,
    zipped,
)

from autograder.errors import UserError
from autograder.lms import workbooks
from autograder.lms.filling import Mark, fill_sheet
from autograder.lms.groups import read_groups

pytestmark = pytest.mark.fast


@pytest.mark.parametrize("template", [CANVAS, MOODLE, BRIGHTSPACE], ids=lambda text: text[:7])
def test_a_workbook_gives_the_same_upload_as_its_csv(load_sheet, template):
    text = template.format("", "")
    plain = load_sheet(text)
    saved = load_sheet(workbook(Notes="To do\n", Grades=f"Week 4\n\n{text}Total\n", Chart=""))
    marks = [Mark(person.lms_id, person.lms_id, 5.25, 10) for person in plain.people]
    assert saved.people == plain.people
    assert fill(saved, *marks) == fill(plain, *marks) != ({}, [])


def test_stored_times_and_numbers_are_never_ambiguous(load_sheet):
    rows = "Participant 1,Jo,j@u.edu,,,12.125,2026-10-05 15:03:59.9\nParticipant 2,Al,a@u.edu\n"
    sheet = load_sheet(workbook(Grades=MOODLE_HEADER + rows))
    time = sheet.find_times(ZONE).parse(sheet.cell(sheet.people[0], "last modified (submission)"))
    assert (time, target_in(sheet).maximum) == (datetime(2026, 10, 5, 15, 4, tzinfo=ZONE), 12.125)


def test_moodles_upload_keeps_names_as_text_and_comments_as_they_are(load_sheet):
    text = MOODLE.format("", "").replace("Jane Doe", "+Jane").replace("Say", "- Say")
    sheet = load_sheet(workbook(Grades=text))
    upload, _ = fill_sheet(sheet, target_in(sheet), [])
    _, jane, _ = csv.reader(io.StringIO(upload.decode(), newline=""))
    assert (jane[1], jane[7:]) == ("'+Jane", ["-", "-", '- Say "why",\nplease'])


def test_two_worksheets_of_students_are_refused_unless_one_is_hidden(load_sheet):
    old, new = CANVAS.format("EX", ""), CANVAS.format("", "").replace("Jane", "Jo")
    with pytest.raises(UserError, match="'Old' and 'New'"):
        load_sheet(workbook(Old=old, New=new))
    assert load_sheet(workbook(["Old"], Old=old, New=new)).people[0].name == "Doe, Jo"


def test_a_list_of_groups_may_be_a_workbook(tmp_path):
    (path := tmp_path / "groups.xlsx").write_bytes(workbook(A="x\n", B="id,group\n11,1\n12,1\n"))
    assert read_groups(path, None) == {"1": ["11", "12"]}


@pytest.mark.parametrize(("limit", "value"), [("MAX_UNPACKED_MB", 0.001), ("MAX_CELLS", 20)])
def test_a_workbook_that_unpacks_to_too_much_is_refused(load_sheet, monkeypatch, limit, value):
    monkeypatch.setattr(workbooks, limit, value)
    with pytest.raises(UserError, match="unpacks to more than"):
        load_sheet(workbook(Grades=CANVAS))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped(["a.ipynb"]), "cannot be read as an .xlsx"), (b"\xd0\xcf\x11\xe0", "has a password")],
    ids=["zip", "xls"],
)
def test_another_kind_of_file_is_refused(load_sheet, content, cause):
    with pytest.raises(UserError, match=cause):
        load_sheet(content)
