"""This module keeps a mark off an LMS's sheet if the sheet shows that it is not for that work."""

from dataclasses import replace
from datetime import datetime, timedelta

from autograder.course.assignment import Assignment
from autograder.gradebook.lateness import load_late_plugin
from autograder.gradebook.student_grade import StudentGrade
from autograder.lms.grade_sheet import GradeSheet
from autograder.reports.terminal import summarise_by_student

_PRECISION = timedelta(minutes=1)  # of a sheet's times


def hold_outdated_marks(
    assignment: Assignment, rows: list[StudentGrade], sheet: GradeSheet
) -> tuple[list[StudentGrade], list[str]]:
    """Return the grades, without each score that the sheet's times rule out, and any warnings."""
    course, lms = assignment.course, sheet.lms.name
    times = sheet.read_hand_in_times(course.settings.zone)
    settings = course.settings
    counts_lateness = (
        settings.late_penalty_per_day or settings.slip_days or load_late_plugin(course)
    )
    again = f"Download both again, and run `autograder grade {assignment.name} ZIP --sheet SHEET`."
    checked, warnings = [], []
    for row in rows:
        person = sheet.find(row.student_id) or sheet.by_lms_id.get(row.lms_id)
        time, reason = times.get(person.lms_id) if person else None, ""
        if time and row.status != "excused" and _is_newer(time, row):
            reason = f"{lms} has work that has not been graded, so no mark is filled in."
        elif time and counts_lateness and _is_untimed_and_late(time, row, lms):
            reason = "It is late, but was graded without its time, so no mark is filled in."
        if reason:
            warnings.append((row, f"{reason} {again}"))
        checked.append(replace(row, status="ungraded") if reason else row)
    return checked, summarise_by_student(warnings)


def _is_newer(time: datetime, row: StudentGrade) -> bool:
    """Return whether a time is known to be later than all the student's work."""
    attempts = row.attempts.in_order
    newest = attempts[-1].time if attempts else row.timing.handed_in
    return row.status == "missing" or bool(newest and time >= newest + _PRECISION)


def _is_untimed_and_late(time: datetime, row: StudentGrade, lms: str) -> bool:
    """Return whether the work came in this LMS's download, which lacked the time that is late."""
    attempts, due = row.attempts, row.timing.due
    origin = attempts[attempts.counted].origin if attempts.counted else row.origin
    is_newest = not attempts.counted or attempts.counted == attempts.in_order[-1].key
    is_untimed = row.score is not None and origin.lms == lms and not row.timing.handed_in
    return bool(is_newest and is_untimed and due and time > due)
