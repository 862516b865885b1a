"""Reads the gradebook into rows: automatic marks, manual marks and late penalties together."""

import math
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.reports.rows import Item, Row, Status

from .gradebook import Gradebook
from .records import Record


def standings(book: Gradebook, only: str | None = None) -> list[Row]:
    """A row for each student of the course. Late penalties are saved as they are worked out."""
    submission, notebook, grade = api.SubmittedAssignment, api.SubmittedNotebook, api.Grade
    comment = api.Comment

    def query(*columns: Any) -> Any:
        select = sql.select(submission.student_id, *columns).join(submission.notebooks)
        select = select.where(notebook.notebook_id == book.notebook.id)
        return select.where(submission.student_id == only) if only else select

    run = book.database.execute
    grades: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    columns = grade.cell_id, grade.auto_score, grade.manual_score, grade.extra_credit
    for found in run(query(*columns).join(notebook.grades)):
        grades[found.student_id][book.grade_cells[found.cell_id]] = found
    remarks = query(comment.cell_id, comment.manual_comment).join(notebook.comments)
    comments = {
        (student, book.comment_cells[cell]): text
        for student, cell, text in run(remarks.where(comment.manual_comment != ""))
    }
    timing = query(notebook.id, submission.timestamp, submission.extension)
    handed_in = {found.student_id: found for found in run(timing)}
    records = book.records([only] if only else None)
    names = {
        student.id: ", ".join(filter(None, [student.last_name, student.first_name]))
        for student in book.database.query(api.Student)
    }
    lesson, template = book.template.name, book.template
    waiting = {path.parent.name for path in (book.course.root / "submitted").glob(f"*/{lesson}")}
    points = template.exercises | template.questions
    blank = [Item(name, float(points[name])) for name in template.cells if name in points]

    rows, penalties = [], []
    for student in [only] if only else sorted({*names, *waiting}):
        record, name = records.get(student), names.get(student, "")
        if not record or student not in handed_in:
            status: Status = "ungraded" if student in waiting or student in handed_in else "missing"
            reasons = ["Handed in, but not graded yet."] if status == "ungraded" else []
            rows.append(Row(student, name, status, blank, attention=reasons))
            continue
        items = [
            _item(item, grades[student].get(item.name), comments.get((student, item.name)), record)
            for item in blank
        ]
        row = _row(student, name, items, record, template.exercises)
        row = _with_lateness(row, handed_in[student], book)
        rows.append(row)
        penalties.append({"id": handed_in[student].id, "late_submission_penalty": row.late_penalty})
    if penalties:
        run(sql.update(notebook), penalties)
    book.database.commit()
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
) -> Row:
    report, origin = record.report, record.origin
    attention = [*record.attention, *origin.notes]
    status: Status = report.status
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
    return Row(
        student, name, status, items, origin.lms_id, report, attention, 0, origin.flagged_late
    )


def _with_lateness(row: Row, handed_in: Any, book: Gradebook) -> Row:
    due = book.assignment.duedate
    if not (due and handed_in.timestamp):
        return row
    overdue = handed_in.timestamp - due - (handed_in.extension or timedelta())
    days = max(0, math.ceil(overdue / timedelta(days=1)))
    penalty = days * book.course.settings.late_penalty_per_day * row.max_score
    penalty = round(max(0.0, min(penalty, row.score or 0.0)), 2)
    return replace(row, days_late=days, late_penalty=penalty, flagged_late=False)
