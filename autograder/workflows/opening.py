"""This module opens the work that is to be graded: a download, or what the course already holds."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from autograder.course.assignment import Assignment
from autograder.errors import UserError
from autograder.gradebook import roster
from autograder.gradebook.database import connect
from autograder.gradebook.queries import find_assignment_row, read_records
from autograder.lms.archive import SizeLimits
from autograder.lms.downloads import Context, Download
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.groups import Groups
from autograder.lms.intake import take_in_merged_folder
from autograder.lms.people import safe_id
from autograder.lms.reader import Reader
from autograder.workflows.export import make_column_search


@contextlib.contextmanager
def open_download(
    assignment: Assignment, source: Path | None, sheet: GradeSheet | None, groups: Groups | None
) -> Iterator[Download]:
    """Yield the work in `source`, or else in submitted/. Read its files before the block ends."""
    course = assignment.course
    own = course.folders.top("submitted")
    if source and course.root.is_relative_to(source.resolve()):
        raise UserError(f"{source} holds the course itself. Give a download, or a folder of work.")
    with connect(course, only_reading=True) as database:
        merged = roster.current_ids(database)
        students = {safe_id(each).lower() for each in (*roster.read_roster(database), *merged)}
    notebooks = list(assignment.outline.templates)
    names = course.assignment_names()
    context = Context(assignment.name, notebooks, names, course.settings.zone, sheet, students)
    limits = SizeLimits.from_settings(course.settings)
    search = make_column_search(assignment, sheet) if sheet else None
    reader = Reader(context, limits, groups, merged, search)
    is_own = not source or source.resolve() == own.resolve()
    # If submitted/ has only stray notebooks, a folder of work was put there: read it as a download.
    with contextlib.ExitStack() as stack:
        if is_own and (assignment.students("submitted") or not _find_stray_notebooks(assignment)):
            download = _read_in_place(assignment, reader)
        else:
            download = stack.enter_context(reader.open(source or own))
        if sheet and sheet.lms.renumbers_students:
            _require_own_sheet(assignment, sheet, download)
        yield download


def _require_own_sheet(assignment: Assignment, sheet: GradeSheet, download: Download) -> None:
    """Raise UserError if the sheet lists the students who handed in, but all under other ids.

    It is then another assignment's, and would enrol each of them twice and bring the wrong dates.
    """
    students = [(each.lms_id, each.name) for each in download.submissions]
    if download.lms.is_folder:  # it has no ids of the LMS's, but the work graded before may have
        with connect(assignment.course, only_reading=True) as database:
            row = find_assignment_row(database, assignment.name)
            records = read_records(database, row.id) if row else {}
        origins = (record.origin for record in records.values())
        students = [(each.lms_id, each.name) for each in origins if each.lms == sheet.lms.name]
    if any(lms_id in sheet.by_lms_id for lms_id, _ in students):
        return
    if listed := next((name for _, name in students if sheet.find_by_name(name)), None):
        raise UserError(
            f"The sheet is another assignment's: it has {listed} under another id, and none of the "
            f"ids of this work. Nothing was graded. Pass the sheet of {assignment.name}."
        )


def _read_in_place(assignment: Assignment, reader: Reader) -> Download:
    """Read submitted/ as it stands, after gathering the folders of ids that have been merged."""
    if reader.groups:
        raise UserError(
            "--groups needs a download. Name one, or leave --groups out: work that is graded "
            "again keeps its groups."
        )
    for old in reader.merged.keys() & assignment.students("submitted"):
        take_in_merged_folder(assignment, old, reader.merged[old])
    students = assignment.students("submitted")
    found = {student: assignment.folder("submitted", student) for student in students}
    download = reader.read_in_place(found, assignment.course.folders.top("submitted").name)
    for path in _find_stray_notebooks(assignment):
        download.unplaced.append(f"{path}: not in a student's {assignment.name}/ folder")
    return download


def _find_stray_notebooks(assignment: Assignment) -> list[Path]:
    """Return the notebooks that lie too high in submitted/ to be in a student's submission."""
    top = assignment.course.folders.top("submitted")
    is_nested = assignment.folder("submitted", "student").parent.parent == top
    found = [*top.glob("*.ipynb"), *top.glob("*/*.ipynb")] if is_nested else []
    return sorted(path.relative_to(top) for path in found)
