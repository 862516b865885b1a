"""Writes automatic marks into the gradebook, without ever losing a manual one."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session, selectinload

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.database import RECORDS, connected
from autograder.gradebook.reading import cell_ids, read_records
from autograder.gradebook.records import Origin, Record
from autograder.gradebook.registering import register
from autograder.gradebook.rows import Standing
from autograder.grading.results import Graded, Report

# Formgrader writes names into its pages unescaped.
_INERT = str.maketrans('<>"', "‹›”")


@dataclass(frozen=True)
class Filing:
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
        self.database, self.course, self.outline = database, course, course.outline(lesson)
        self.assignment = register(database, course, self.outline)
        self.notebooks = [n for n in self.assignment.notebooks if n.name in self.outline.templates]
        self.cells = cell_ids(self.assignment, self.outline)

    def records(self, students: Sequence[str] | None = None) -> dict[str, Record]:
        """What is kept about each graded student, or about these ones."""
        return read_records(self.database, self.assignment.id, students)

    def save_penalties(self, rows: Iterable[Standing]) -> None:
        """Store late penalties where nbgrader's own export reads them: on the first notebook."""
        submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        found = sql.select(submission.student_id, notebook.id).join(submission.notebooks)
        found = found.where(notebook.notebook_id == self.notebooks[0].id)
        ids = dict(self.database.execute(found).tuples().all())
        penalties = [
            {"id": ids[row.student_id], "late_submission_penalty": row.late_penalty}
            for row in rows
            if row.report and row.student_id in ids
        ]
        if penalties:
            self.database.execute(sql.update(notebook), penalties)
        self.database.commit()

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
            raise UserError(f"{self.outline.name} has no due date. Set one with `grade --due`.")
        if not (submission := self._submissions([student_id]).get(student_id)):
            raise UserError(f"No student with the id '{student_id}' has been graded. Grade first.")
        submission.extension = timedelta(days=days) or None
        self.database.commit()

    def store(self, entries: Sequence[Filing]) -> list[str]:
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
            present = {notebook.notebook_id for notebook in submission.notebooks}
            submission.notebooks.extend(
                api.SubmittedNotebook(notebook_id=notebook.id)
                for notebook in self.notebooks
                if notebook.id not in present
            )
            self.database.add(submission)
            record = self._mark(submission, entry, old)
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

    def _rows(self, submission: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """A submission's grades and comments by cell id, added where they are missing."""
        own = {notebook.notebook_id: notebook for notebook in submission.notebooks}
        grades, comments = dict[str, Any](), dict[str, Any]()
        for notebook in self.notebooks:
            mine, tasks = own[notebook.id], notebook.task_cells
            grades |= _by_cell(mine.grades, notebook.grade_cells + tasks, api.Grade)
            comments |= _by_cell(mine.comments, notebook.solution_cells + tasks, api.Comment)
        return grades, comments

    def _mark(self, submission: Any, entry: Filing, old: Record | None) -> Record:
        graded = entry.graded
        grades, comments = self._rows(submission)
        results = {result.name: result for result in graded.report.exercises}
        is_read = graded.report.status == "graded"
        answered = graded if is_read or not old else old
        texts = answered.texts
        # The same file can be read differently after the lesson is edited. That is no resubmission.
        earlier = old.texts if old and old.digest != answered.digest else texts
        withdrawn, newly_withdrawn = [], False
        for name, (grade_cell, comment_cell) in self.cells.items():
            grade, comment = grades[grade_cell], comments.get(comment_cell) or api.Comment()
            is_blank = is_read and name not in texts and not graded.has_unplaced_text
            if name in results:
                grade.auto_score = results[name].score
                comment.auto_comment = results[name].message or None
            else:
                grade.auto_score = 0.0 if is_blank and self.outline.parts[name].by_hand else None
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
        for notebook in submission.notebooks:
            notebook.flagged = bool(notebook.flagged or reasons or newly_withdrawn)
        return Record(
            graded.report, entry.origin, texts, graded.attention, sorted(withdrawn), answered.digest
        )


def _by_cell(rows: list[Any], cells: list[Any], table: Any) -> dict[str, Any]:
    present = {row.cell_id for row in rows}
    rows.extend(table(cell_id=cell.id) for cell in cells if cell.id not in present)
    return {row.cell_id: row for row in rows}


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
