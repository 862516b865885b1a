"""Sample downloads and grade sheets, and the fixtures that read them."""

import csv
import io
import re
import zipfile
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from lms_rules import brightspace_grades, canvas_grades, moodle_grades

from autograder.lms import archive
from autograder.lms.columns import ColumnSearch
from autograder.lms.downloads import Context
from autograder.lms.filling import Mark, fill_sheet
from autograder.lms.reader import Reader
from autograder.lms.systems import read_sheet

ZONE = ZoneInfo("America/New_York")
NB = "04_ridge.ipynb"
RIDGE = Context("04_ridge", ["04_ridge"], [], ZONE)
MOODLE_HEADER = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)\n"
)
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lesson 3: Bias (122),Lesson 4: Ridge (123),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,20.00,(read only)
"Doe, Jane",11,00701,jdoe,A,9.00,{},90.00
"Núñez, José",12,00702,jn,A,8.50,{},85.00
"""
MOODLE = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 11","Jane Doe",JDoe@uni.edu,Submitted,{},20.00,Yes,-,-,"Say ""why"",
please"
"Participant 12","José Núñez",jn@uni.edu,Submitted,{},20.00,Yes,-,-,
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Bias Points Grade <Numeric MaxPoints:10 Weight:5>,\
Ridge Points Grade <Numeric MaxPoints:20 Weight:5 Category:Labs>,End-of-Line Indicator
#00701,#jdoe,Doe,Jane,9.00,{},#
#00702,#jn,Núñez,José,8.50,{},#
"""
MARKS = [Mark("11", "11", 5.25, 10), Mark("12", "12", 10, 10)]


def zipped(files):
    """A zip of {name: content}, or of names, each of which is its own content."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as out:
        for name in files:
            out.writestr(name, files[name] if isinstance(files, dict) else name)
    return data.getvalue()


@pytest.fixture
def load_download(tmp_path):
    def load_download(source, sheet=None, context=RIDGE, groups=None):
        if sheet:
            (tmp_path / "sheet.csv").write_text(sheet, encoding="utf-8")
            sheet = read_sheet(tmp_path / "sheet.csv")
        if isinstance(source, list | dict | bytes):
            data, source = source, tmp_path / f"{len(list(tmp_path.iterdir()))}.zip"
            source.write_bytes(data if isinstance(data, bytes) else zipped(data))
        reader = Reader(replace(context, sheet=sheet), archive.SizeLimits(5_000, 50_000), groups)
        return stack.enter_context(reader.open(source))

    with ExitStack() as stack:
        yield load_download


def files(download):
    return {
        each.student_id: [[file.name for file in attempt.files] for attempt in each.attempts]
        for each in download.submissions
    }


@pytest.fixture
def load_sheet(tmp_path):
    def load_sheet(content):
        path = tmp_path / "sheet.csv"
        path.write_bytes(
            content.replace("{}", "").encode() if isinstance(content, str) else content
        )
        return read_sheet(path)

    return load_sheet


def target_in(sheet, column=None):
    return sheet.find_column(ColumnSearch("04_ridge", column))


def fill(sheet, *marks, column=None):
    """The grades that the LMS would take from the upload, by its id for each student."""
    data, warnings = fill_sheet(sheet, target_in(sheet, column), marks)
    return imported(sheet, data), warnings


def imported(sheet, data):
    if sheet.lms.name == "Moodle":
        return moodle_grades(data)
    cells = canvas_grades(data) if sheet.lms.name == "Canvas" else brightspace_grades(data)
    assert len({assignment for _, assignment in cells}) <= 1
    return {student: grade for (student, _), grade in cells.items()}


ANN = "ann@uni.edu"
_STUDENTS = ["Ann Doe", "Bob Roe", "Cy Poe", "Di Low"]


def moodle_worksheet(*students, due=None):
    """A worksheet as Moodle's grading table writes it. Times are in March 2027, as "day hh:mm".

    Each student is a dict with any of submitted, graded, extension, override and grade. `due` is
    the assignment's own date, which the sheet shows only if someone has an override.
    """

    def show(time, otherwise=""):
        when = time and datetime.strptime(f"2027-03-{time}", "%Y-%m-%d %H:%M")
        return f"{when:%A, %-d %B %Y, %-I:%M %p}" if when else otherwise

    has_overrides = any("override" in each for each in students)
    dates = ["Allow submissions from", "Due date", "Cut-off date"] * has_overrides
    header = ["Identifier", "Full name", "Email address", "Status", *dates, "Grade"]
    header += ["Maximum Grade", "Grade can be changed", "Last modified (submission)"]
    rows = [[*header, "Last modified (grade)", "Feedback comments"]]
    for number, (name, each) in enumerate(zip(_STUDENTS, students), 1):
        submitted, override = each.get("submitted"), each.get("override", due)
        status = ["Submitted for grading" if submitted else "No submission"]
        if submitted and submitted > (each.get("extension") or override or due or submitted):
            status.append("1 hour late")
        if "extension" in each:
            status.append(f"Extension granted until: {show(each['extension'])}")
        who = [f"Participant {number}", name, f"{name.split()[0].lower()}@uni.edu"]
        dates = ["", show(override), ""] * has_overrides
        times = [show(submitted, "-"), show(each.get("graded"), "-")]
        grade = [each.get("grade", ""), "18.00", "Yes"]
        rows.append([*who, " - ".join(status), *dates, *grade, *times, ""])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def workbook(hidden=(), **worksheets):
    """An .xlsx of these CSV texts, with numbers and ISO times stored as Excel would store them."""
    import openpyxl

    def convert(cell):
        if re.fullmatch(r"\d{4}-\d\d-\d\d.*", cell):
            return datetime.fromisoformat(cell)
        return float(cell) if re.fullmatch(r"[\d.]+", cell) else cell or None

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, text in worksheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in csv.reader(io.StringIO(text)):
            sheet.append(list(map(convert, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()
