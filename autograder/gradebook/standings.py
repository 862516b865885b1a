"""Reads the gradebook into rows: automatic marks, manual marks and late penalties together."""

import math
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course.catalogue import Course
from autograder.gradebook.database import connected
from autograder.gradebook.reading import cell_ids, read_records
from autograder.gradebook.records import Record
from autograder.gradebook.rows import Item, Stage, Standing


def standings(course: Course, lesson: str, only: str | None = None) -> list[Standing]:
    """A row for each student of the course, or for one. Nothing is written."""
    with connected(course) as database:
        assignment = database.query(api.Assignment).filter_by(name=lesson).one_or_none()
        return _standings(database, course, lesson, assignment, only) if assignment else []


def _standings(
    database: Session, course: Course, lesson: str, assignment: Any, only: str | None
) -> list[Standing]:
    submission, notebook, grade = api.SubmittedAssignment, api.SubmittedNotebook, api.Grade
    comment = api.Comment

    def query(*columns: Any) -> Any:
        select = sql.select(submission.student_id, *columns).join(submission.notebooks)
        select = select.where(submission.assignment_id == assignment.id)
        return select.where(submission.student_id == only) if only else select

    run = database.execute
    scores = query(grade.cell_id, grade.auto_score, grade.manual_score, grade.extra_credit)
    grades = {(each.student_id, each.cell_id): each for each in run(scores.join(notebook.grades))}
    remarks = query(comment.cell_id, comment.manual_comment).join(notebook.comments)
    comments = {
        (who, cell): text for who, cell, text in run(remarks.where(comment.manual_comment != ""))
    }
    timing = query(submission.timestamp, submission.extension)
    handed_in = {found.student_id: found for found in run(timing)}
    records = read_records(database, assignment.id, [only] if only else None)
    names = {
        student.id: ", ".join(filter(None, [student.last_name, student.first_name]))
        for student in database.query(api.Student)
    }
    outline, waiting = course.outline(lesson), set(course.folders.students("submitted", lesson))
    cells = cell_ids(assignment, outline)
    blank = [Item(name, part.points) for name, part in outline.parts.items()]

    rows = []
    for student in [only] if only else sorted({*names, *waiting}):
        record, name = records.get(student), names.get(student, "")
        if not record or student not in handed_in:
            status: Stage = "ungraded" if student in waiting or student in handed_in else "missing"
            reasons = ["Handed in, but not graded yet."] if status == "ungraded" else []
            rows.append(Standing(student, name, status, blank, attention=reasons))
            continue
        items = [
            # A comment that several parts share is shown with the first.
            _item(item, grades.get((student, mark)), comments.pop((student, remark), None), record)
            for item, (mark, remark) in zip(blank, cells.values())
        ]
        row = _row(student, name, items, record, outline.automatic)
        rows.append(_with_lateness(row, handed_in[student], assignment.duedate, course))
    return rows


def _item(blank: Item, grade: Any, comment: str | None, record: Record) -> Item:
    manual = grade.manual_score if grade else None
    score = grade.auto_score if grade and manual is None else manual
    return replace(
        blank,
        score=None if score is None else score + (grade.extra_credit or 0),
        by_marker=manual is not None,
        awaits_marker=score is None or (manual is None and blank.name in record.withdrawn),
        is_over_maximum=(manual or 0) > blank.max_score,
        comment=comment or "",
        text=record.texts.get(blank.name, ""),
    )


def _row(
    student: str, name: str, items: list[Item], record: Record, points: dict[str, float]
) -> Standing:
    report, origin = record.report, record.origin
    attention = [*record.attention, *origin.notes]
    status: Stage = report.status
    if all(item.by_marker for item in items):
        status, attention = "graded", origin.notes
    elif status == "graded" and points != {e.name: e.max_score for e in report.exercises}:
        status, attention = "ungraded", ["The lesson's points have changed. Grade it again."]
    elif status == "graded" and any(item.awaits_marker for item in items):
        status = "needs_marking"
    for item in items:
        if item.awaits_marker and item.name in record.withdrawn:
            attention = [*attention, f"{item.name} changed after it was marked: mark it again."]
        if item.is_over_maximum:
            attention = [*attention, f"The mark for {item.name} is above its maximum."]
    name = origin.name or name
    return Standing(
        student, name, status, items, origin.lms_id, report, attention, 0, origin.flagged_late
    )


def _with_lateness(row: Standing, handed_in: Any, due: datetime | None, course: Course) -> Standing:
    if not (due and handed_in.timestamp):
        return row
    overdue = handed_in.timestamp - due - (handed_in.extension or timedelta())
    days = max(0, math.ceil(overdue / timedelta(days=1)))
    penalty = days * course.settings.late_penalty_per_day * row.max_score
    penalty = round(max(0.0, min(penalty, row.score or 0.0)), 2)
    return replace(row, days_late=days, late_penalty=penalty, flagged_late=False)
