"""Writes automatic marks into the gradebook, without ever losing a manual one."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session, selectinload

from autograder.catalogue import Course
from autograder.errors import UserError
from autograder.notebooks.template import CHECK_PREFIX
from autograder.results import Graded, Report

from .database import RECORDS, connected, register
from .records import Origin, Record

# Formgrader writes names into its pages unescaped.
_INERT = str.maketrans('<>"', "‹›”")


@dataclass(frozen=True)
class Entry:
    student_id: str
    graded: Graded
    origin: Origin
    timestamp: datetime | None


@contextlib.contextmanager
def open_gradebook(course: Course, lesson: str) -> Iterator["Gradebook"]:
    with connected(course) as database:
        yield Gradebook(database, course, lesson)


class Gradebook:
    """One lesson's part of the gradebook."""

    def __init__(self, database: Session, course: Course, lesson: str) -> None:
        self.database, self.course, self.template = database, course, course.templates[lesson]
        self.notebook = register(database, course, self.template)
        self.assignment = self.notebook.assignment
        # Marks and comments are both looked up by the exercise's or the question's name.
        self.grade_cells = {
            cell.id: cell.name.removeprefix(CHECK_PREFIX) for cell in self.notebook.grade_cells
        }
        self.comment_cells = {cell.id: cell.name for cell in self.notebook.solution_cells}

    def records(self, students: Sequence[str] | None = None) -> dict[str, Record]:
        submission = api.SubmittedAssignment
        query = (
            sql.select(submission.student_id, RECORDS.c.record)
            .join(RECORDS, RECORDS.c.submission_id == submission.id)
            .where(submission.assignment_id == self.assignment.id)
            .where(sql.true() if students is None else submission.student_id.in_(students))
        )
        return {student: Record.from_json(data) for student, data in self.database.execute(query)}

    def enrol(self, people: Iterable[tuple[str, str]]) -> None:
        """Add students by id and name."""
        known = {student.id: student for student in self.database.query(api.Student)}
        for student_id, name in people:
            student = known.setdefault(student_id, api.Student(id=student_id))
            self.database.add(student)
            if name:
                student.last_name, _, student.first_name = name.translate(_INERT).partition(", ")
        self.database.commit()

    def rename(self, old: str, new: str) -> None:
        """Give this lesson's submission, with its manual marks, to another student id."""
        submissions = self.database.query(api.SubmittedAssignment)
        mine = submissions.filter_by(assignment_id=self.assignment.id, student_id=old)
        mine.update({"student_id": new})
        if not submissions.filter_by(student_id=old).count():
            self.database.query(api.Student).filter_by(id=old).delete()
        self.database.commit()

    def set_due_date(self, due: datetime) -> None:
        self.assignment.duedate = _naive_utc(due)
        self.database.commit()

    def extend(self, student_id: str, days: float) -> None:
        if not self.assignment.duedate:
            raise UserError(f"{self.template.name} has no due date. Set one with `grade --due`.")
        if not (submission := self._submissions([student_id]).get(student_id)):
            raise UserError(f"No student with the id '{student_id}' has been graded. Grade first.")
        submission.extension = timedelta(days=days) or None
        self.database.commit()

    def store(self, entries: Sequence[Entry]) -> list[str]:
        """Save enrolled students' results in one transaction, and say whose marks changed."""
        students = [entry.student_id for entry in entries]
        submissions, previous = self._submissions(students), self.records(students)
        changes, records = [], []
        for entry in entries:
            submission = submissions.get(entry.student_id) or api.SubmittedAssignment(
                id=api.new_uuid(), assignment_id=self.assignment.id, student_id=entry.student_id
            )
            old, who = previous.get(entry.student_id), f"{entry.origin.name} ({entry.student_id})"
            if entry.timestamp:
                submission.timestamp = _naive_utc(entry.timestamp)
            elif submission.timestamp and not (old and old.digest == entry.graded.digest):
                submission.timestamp = None
                changes.append(f"{who}: the new file has no time, so it is not late".strip())
            if not submission.notebooks:
                submission.notebooks.append(api.SubmittedNotebook(notebook_id=self.notebook.id))
            self.database.add(submission)
            record = self._mark(submission.notebooks[0], entry, old)
            records.append({"submission_id": submission.id, "record": record.to_json()})
            if old and (change := _change(old.report, record.report)):
                changes.append(f"{who}: {change}".strip())
        if records:
            self.database.execute(RECORDS.insert().prefix_with("OR REPLACE"), records)
        self.database.commit()
        return changes

    def _submissions(self, students: Sequence[str]) -> dict[str, Any]:
        submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        with_marks = selectinload(submission.notebooks).options(
            selectinload(notebook.grades), selectinload(notebook.comments)
        )
        query = self.database.query(submission).options(with_marks).populate_existing()
        query = query.filter_by(assignment_id=self.assignment.id)
        return {each.student_id: each for each in query.filter(submission.student_id.in_(students))}

    def _mark(self, notebook: Any, entry: Entry, old: Record | None) -> Record:
        graded = entry.graded
        grades = _by_name(notebook.grades, self.grade_cells, api.Grade)
        comments = _by_name(notebook.comments, self.comment_cells, api.Comment)
        results = {result.name: result for result in graded.report.exercises}
        is_read = graded.report.status == "graded"
        answered = graded if is_read or not old else old
        texts = answered.texts
        # The same file can be read differently after the lesson is edited. That is no resubmission.
        earlier = old.texts if old and old.digest != answered.digest else texts
        withdrawn, newly_withdrawn = [], False
        for name, grade in grades.items():
            comment = comments[name]
            is_blank = is_read and name not in texts and not graded.has_unplaced_text
            if name in results:
                grade.auto_score = results[name].score
                comment.auto_comment = results[name].message or None
            else:
                grade.auto_score = 0.0 if is_blank and name in self.template.questions else None
                comment.auto_comment = "No response." if grade.auto_score == 0 else None
            has_changed = earlier.get(name, "").split() != texts.get(name, "").split()
            if has_changed and _withdraw(grade, comment):
                withdrawn.append(name)
                newly_withdrawn = True
            elif old and name in old.withdrawn and grade.manual_score is None:
                withdrawn.append(name)
            unmarked = grade.auto_score is None or name in withdrawn
            grade.needs_manual_grade = unmarked and grade.manual_score is None
        # A flag that a marker has cleared stays cleared, unless there is a new reason.
        reasons = {*graded.attention, *entry.origin.notes}
        reasons -= {*old.attention, *old.origin.notes} if old else set()
        notebook.flagged = bool(notebook.flagged or reasons or newly_withdrawn)
        return Record(
            graded.report, entry.origin, texts, graded.attention, sorted(withdrawn), answered.digest
        )


def _by_name(rows: list[Any], cells: dict[str, str], table: Any) -> dict[str, Any]:
    """The row for each cell, added where it is missing."""
    present = {row.cell_id for row in rows}
    rows.extend(table(cell_id=cell) for cell in cells if cell not in present)
    return {cells[row.cell_id]: row for row in rows}


def _withdraw(grade: Any, comment: Any) -> bool:
    """Move a manual mark into the comment, where it shows but does not count."""
    if grade.manual_score is None and not grade.extra_credit:
        return False
    given = [f"a mark of {grade.manual_score:g}"] if grade.manual_score is not None else []
    given += [f"{grade.extra_credit:g} extra credit"] if grade.extra_credit else []
    remark = f": {comment.manual_comment}" if comment.manual_comment else ""
    comment.manual_comment = f"[An earlier answer was given {' and '.join(given)}{remark}]"
    grade.manual_score = grade.extra_credit = None
    return True


def _change(old: Report, new: Report) -> str:
    before = {result.name: result.score for result in old.exercises}
    moved = [result.name for result in new.exercises if before.get(result.name) != result.score]
    if not moved and (old.status, old.score) == (new.status, new.score):
        return ""
    was, now = (r.status if r.score is None else f"{r.score:g}" for r in (old, new))
    return f"{was} -> {now}" + (f" ({', '.join(moved)})" if before and moved else "")


def _naive_utc(moment: datetime) -> datetime:
    """As nbgrader stores times."""
    return moment.astimezone(UTC).replace(tzinfo=None)
