"""This module writes an assignment's or the term's marks as a CSV for the instructor to send on.

An export replaces only an earlier export that has not been edited.
"""

import hashlib
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from autograder import files
from autograder.course.assignment import Assignment
from autograder.course.course import Course
from autograder.errors import UserError
from autograder.gradebook.assignments import (
    find_warnings,
    read_columns,
    save_column,
    students_by_assignment,
)
from autograder.gradebook.database import connect, lock_course
from autograder.gradebook.grades import read_grades
from autograder.gradebook.lms_accommodations import import_accommodations
from autograder.gradebook.roster import warn_of_double_ids
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.submitted import came_by_exchange
from autograder.gradebook.term_grade import UNGRADED, TermGrade, grade_term, require_known_lessons
from autograder.lms.columns import Column, ColumnSearch
from autograder.lms.filling import Mark, fill_sheet
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.table import make_csv
from autograder.reports.terminal import summarise_by_student
from autograder.workflows.holding import hold_outdated_marks
from autograder.workflows.refreshing import (
    Term,
    list_graded,
    refresh_for_export,
    refresh_penalties_and_pages,
    settle_term,
    warn_of_unfinished_marks,
    write_term_report,
)

_UNREACHABLE = (
    "Their work did not come through nbgrader's exchange, so they cannot fetch feedback from it. "
    "Send their page in the feedback folder by hand."
)
# The columns that say why an assignment's cell is blank, or not final.
_REASONS = {
    "missing": ["missing"],
    "excused": ["excused"],
    "unmarked": ["needs_marking"],
    "ungraded": [*UNGRADED],
}


@dataclass(frozen=True)
class Export:
    """This is what the instructor is told about a file that has been written for sending on."""

    headline: str
    warnings: list[str]
    steps: list[str] = field(default_factory=list)


def export_plain(assignment: Assignment, output: Path) -> Export:
    """Write an assignment's marks as the plain CSV, with a column for each part."""
    with lock_course(assignment.course):
        rows, warnings = refresh_for_export(assignment)
    header = ["student_id", "name", "status", "score", "max_score"]
    header += [*(item.name for item in rows[0].items), "days_late", "late_penalty", "lms_late"]
    write_output(assignment.course, output, make_csv(header, map(_make_plain_row, rows)))
    warnings += _warn_of_unreachable(assignment, rows)
    return Export(f"Wrote {output}. {_count_scores(rows)}", warnings)


def export_upload(
    assignment: Assignment, output: Path, sheet: GradeSheet, column: str | None
) -> Export:
    """Write the file that takes the marks to the sheet's LMS, and remember a named column."""
    if output.suffix.lower() in (".xlsx", ".xls"):
        advice = f"Name it {output.with_suffix('.csv').name}."
        raise UserError(f"The file for {sheet.lms.name} is a CSV, and not a workbook. {advice}")
    search = make_column_search(assignment, sheet, column)
    target = sheet.find_column(search)
    with lock_course(assignment.course):
        followed = _follow_sheet(assignment, sheet, search)
        rows, warnings = refresh_for_export(assignment)
    rows, held = hold_outdated_marks(assignment, rows, sheet)
    content, sheet_warnings = fill_sheet(sheet, target, list(map(_make_mark, rows)))
    if sheet.late_policy_warning and any(row.late_penalty for row in rows):
        sheet_warnings.append(sheet.late_policy_warning)
    write_output(assignment.course, output, content)
    if column:
        save_column(assignment, sheet.lms.name, target.name.id, target.name.title)
    headline = f"Wrote {output}, with {assignment.name} in the column '{target.name}'. "
    headline += _count_scores(rows)
    return Export(headline, followed + warnings + held + sheet_warnings, list(sheet.upload_steps))


def export_term(course: Course, output: Path) -> Export:
    """Write the term's CSV and report, and bring every assignment's pages up to date."""
    require_known_lessons(course)
    with lock_course(course):
        settle_term(course)
        graded = map(course.assignment, list_graded(course))
        term = {each.name: rows for each in graded if (rows := refresh_penalties_and_pages(each))}
    if not term:
        raise UserError("Nothing has been graded. Run `autograder grade LESSON` first.")
    students = grade_term(course, term)
    header = ["student_id", "name", *term, "total", "max_total", *_REASONS]
    header += ["percent", "slip_days_used"]
    write_output(course, output, make_csv(header, map(_make_term_row, students)))
    write_term_report(course, students)
    headline = f"Wrote {output}. Students: {len(students)}. Lessons: {', '.join(term)}."
    return Export(headline, _warn_of_term(course, term, students))


def write_output(course: Course, output: Path, content: bytes) -> None:
    """Write the file, unless that would lose one that we did not write or that has been edited."""
    for directory in ("source", "release", "solutions"):
        if output.resolve().is_relative_to(folder := course.folders.top(directory).resolve()):
            raise UserError(
                f"What is in {folder.name}/ can go to students, so it is kept as it is. Choose "
                "another place for the marks."
            )
    ledger = course.root / "reports" / ".exports"  # a line for each file that we have written
    written = ledger.read_text().splitlines() if ledger.exists() else []
    entry = _fingerprint(content)
    if output.exists():
        _require_replaceable(output, {*written, entry})
    if entry not in written:  # first, so that an interruption leaves no file unknown
        files.write(ledger, "\n".join([*written, entry]))
    files.write(output.resolve(), content)  # through a link, and not over it


def make_column_search(
    assignment: Assignment, sheet: GradeSheet, named: str | None = None
) -> ColumnSearch:
    """Gather what the course knows that can identify the assignment's column on a sheet."""
    course = assignment.course
    chosen = {name: Column(*each) for name, each in read_columns(course, sheet.lms.name).items()}
    templates = assignment.outline.templates.values()
    openings = "\n".join(next(iter(each.sources.values())) for each in templates)
    subject = " ".join([course.folders.course_id, *re.findall(r"^# .*", openings, re.MULTILINE)])
    others = [name for name in course.assignment_names() if name != assignment.name]
    return ColumnSearch(assignment.name, named, chosen, subject, others)


def _count_scores(rows: list[StudentGrade]) -> str:
    return f"{sum(row.score is not None for row in rows)} of {len(rows)} students have a score."


def _warn_of_unreachable(assignment: Assignment, rows: list[StudentGrade]) -> list[str]:
    """Name those whom `release_feedback` cannot reach, if the class uses nbgrader's exchange."""
    graded = [row for row in rows if row.report]
    others = [row for row in graded if not came_by_exchange(assignment, row.student_id)]
    return summarise_by_student((row, _UNREACHABLE) for row in others) if others != graded else []


def _follow_sheet(assignment: Assignment, sheet: GradeSheet, search: ColumnSearch) -> list[str]:
    """Store the sheet's extensions and excusals, and return any warnings about them.

    They may have been granted since the work was graded.
    """
    rows = [row for row in read_grades(assignment) if row.report]
    ids = {p.student_id: row.student_id for row in rows if (p := sheet.by_lms_id.get(row.lms_id))}
    # If nobody has the id that they were graded under, this is another assignment's sheet.
    if sheet.lms.renumbers_students and not ids:
        return []
    given = sheet.read_accommodations(search, assignment.course.settings.zone).rename(ids)
    with connect(assignment.course) as database:
        return import_accommodations(database, assignment, given)


def _make_mark(row: StudentGrade) -> Mark:
    name = row.origin.name or row.name
    is_excused = row.status == "excused"
    return Mark(row.student_id, row.lms_id, row.score, row.max_score, name, row.aliases, is_excused)


def _make_plain_row(row: StudentGrade) -> list[str | float | None]:
    cells: list[str | float | None] = [row.student_id, row.name, row.status, row.score]
    scores = [None if row.score is None else item.score for item in row.items]
    late = [row.days_late, row.late_penalty] if row.score is not None else [None, None]
    return [*cells, row.max_score, *scores, *late, "late" if row.flagged_late else None]


def _make_term_row(student: TermGrade) -> list[str | float | None]:
    scores = [row.score for row in student.rows.values()]
    reasons = [" ".join(student.lessons(*statuses)) for statuses in _REASONS.values()]
    who = student.latest
    sums = [student.total, student.out_of, *reasons, student.percent, student.slip_days_used]
    return [who.student_id, who.name, *scores, *sums]


def _warn_of_term(course: Course, term: Term, students: list[TermGrade]) -> list[str]:
    """Return warnings about assignments that are left out, and marks that are not final."""
    warnings = [
        f"{name} has marks, but is left out because the course no longer has its notebooks."
        for name in students_by_assignment(course)
        if name not in course.assignment_names()
    ]
    warnings += [
        f"{name} is left out because none of its work has been graded. Until it is, those who "
        "have handed it in have no percent."
        for name in course.assignment_names()
        if name not in term and course.assignment(name).students("submitted")
    ]
    with connect(course, only_reading=True) as database:
        warnings += warn_of_double_ids(database)
    missing = Counter(name for student in students for name in student.lessons("missing"))
    for name, rows in term.items():
        warnings += find_warnings(course.assignment(name))
        warnings += [f"{name}: {warning}" for warning in warn_of_unfinished_marks(rows)]
        if count := missing[name]:
            warnings.append(f"{name}: {count} handed nothing in, which counts as 0.")
        if count := sum(not row.is_due for row in rows if row.status != "excused"):
            warnings.append(
                f"{name}: it is not yet due for {count}, so it is not in their percent."
            )
    weights = course.settings.weights
    unweighted = [name for name in term if name not in {*weights, *course.settings.originals}]
    if unweighted and any(weights.values()):
        warnings.append(
            f"These have no weight, so each weighs its points: {', '.join(unweighted)}."
        )
    return warnings


def _require_replaceable(output: Path, written: set[str]) -> None:
    """Raise UserError unless the file is writable, and is empty or among those that we wrote."""
    if output.is_dir():
        raise UserError(f"{output} is a folder. Name the file to write.")
    if not (os.access(output, os.W_OK) and output.stat().st_mode & 0o222):
        raise UserError(f"{output} is read-only, and is kept as it is. Choose another name.")
    known = {_fingerprint(b""), *written}
    has_known_size = any(each.startswith(f"{output.stat().st_size} ") for each in known)
    if not (output.is_file() and has_known_size and _fingerprint(output.read_bytes()) in known):
        raise UserError(
            f"{output} is not an earlier export of this course, or has been edited since. It is "
            "kept as it is. Choose another name, or delete it first."
        )


def _fingerprint(content: bytes) -> str:
    """Return a file's line in the ledger: its size and its digest."""
    return f"{len(content)} {hashlib.sha256(content).hexdigest()}"
