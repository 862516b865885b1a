"""Feedback files, named as each LMS wants them back, and how to upload them and the grades."""

import io
import re
import zipfile
from dataclasses import dataclass

from autograder.integrations.lms.as_notebook import as_notebook
from autograder.integrations.lms.claims import plain_name
from autograder.integrations.lms.roll import Sheet

_MOODLE_OVERWRITE = "Allow updating records that have been modified more recently in Moodle"
_GRADE_STEPS = {
    "Canvas": [
        "In Canvas, open Grades, then Import, and choose this file.",
        "Check the changes that Canvas lists, then Save Changes.",
    ],
    "Moodle": [
        "Upload this file before any feedback files: they make Moodle skip the grades.",
        "In the assignment's Submissions, choose Actions, then Upload grading worksheet.",
        f"Tick '{_MOODLE_OVERWRITE} than in the spreadsheet'. Without it Moodle skips, without a "
        "word, everyone who was graded after this sheet was downloaded, as in a second upload.",
        "Check the changes that Moodle lists, then Confirm.",
    ],
    "Brightspace": [
        "In Brightspace, open Grades, then Enter Grades, then Import, and choose this file.",
        "Leave 'Create new grade item when an unrecognized item is referenced' unticked.",
        "Check the preview, then Import. That publishes the grades of a linked assignment.",
    ],
}
FEEDBACK_STEPS = {
    "Canvas": [
        "In Canvas, open the assignment and choose Re-Upload Submissions. That link appears once "
        "the submissions have been downloaded.",
        "Choose this zip, then Upload Files. Do it once: each upload adds another comment.",
        "Tell students to open the file in Jupyter: Canvas gives it the name of their own.",
    ],
    "Moodle": [
        "In the assignment's settings, under Feedback types, tick 'Feedback files'.",
        "Upload the grading worksheet first, if you have not: these files make Moodle skip it.",
        "In Submissions, choose Actions, then Upload multiple feedback files in a zip.",
        "Choose this zip, then Import feedback file(s), then Confirm.",
    ],
    "Brightspace": [
        "In Brightspace, open the assignment's submissions and choose Add Feedback Files.",
        "Choose this zip, then Add. The files arrive as drafts.",
        "Tick every student, then Publish Feedback.",
    ],
}
BY_HAND_STEPS = [
    "Unzip it: there is a page for each student, named after their id.",
    "Send each student their own, by mail merge or as an attachment to their attempt in the LMS.",
]


@dataclass(frozen=True)
class Recipient:
    """What a download said about a student, which the LMS needs in order to find them again."""

    name: str
    lms_id: str
    address: str
    group: str


def grade_steps(sheet: Sheet) -> list[str]:
    """Where to click, to upload the filled sheet."""
    steps, table = list(_GRADE_STEPS[sheet.kind]), sheet.table
    if sheet.kind == "Moodle" and (table.separator != "," or not re.match("utf_8", table.encoding)):
        separator = {",": "comma", ";": "semicolon", "\t": "tab"}.get(table.separator, "bar")
        steps.insert(2, f"Set Separator to {separator}, and Encoding to {table.encoding}.")
    return steps


def entry_name(lms: str, lesson: str, to: Recipient) -> str | None:
    """The feedback's path in the zip, if the LMS can return it. A group's members may share one."""
    if lms == "Canvas":
        match = re.fullmatch(r"(anon_[^_]+|\d+)_(\d+)_.*\.(ipynb|zip|html)", to.address, re.I)
        # Canvas reads the first two numbers, so the student's name is left out.
        name = "" if to.address.startswith("anon_") else "student_"
        return match and f"{name}{match[1]}_{match[2]}_feedback.{match[3].lower()}"
    folder = _moodle_folder(to) if lms == "Moodle" else to.address
    return f"{folder}/{lesson}-feedback.html" if folder else None


def _moodle_folder(to: Recipient) -> str:
    name, _, number = to.address.rpartition("_")
    if not (to.group and plain_name(name or to.address) == plain_name(to.group)):
        name, number = to.name or name, to.lms_id or number
    name = re.sub(r"[_/\\]", " ", name).strip(" .~") or "Participant"
    return f"{name}_{number}_assignsubmission_file" if number.isdigit() else ""


def packed(name: str, lesson: str, page: str) -> bytes:
    """A page as the kind of file that its name promises."""
    if name.endswith(".ipynb"):
        return as_notebook(page)
    if not name.endswith(".zip"):
        return page.encode(errors="replace")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(f"{lesson}-feedback.html"), page.encode(errors="replace"))
    return buffer.getvalue()
