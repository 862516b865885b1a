"""These queries read an assignment's submissions. They are few, however large the class is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.errors import UserError
from autograder.gradebook import submitted
from autograder.gradebook.records import Record
from autograder.gradebook.submitted import Fingerprint
from autograder.gradebook.tables import FINGERPRINTS, RECORDS, exists
from autograder.notebooks.template import Outline


class Scores(NamedTuple):
    """These are the marks that the gradebook holds for one cell."""

    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    marked_as: str = ""  # the member of a group whose manual mark this is


@dataclass
class StoredSubmission:
    """A stored submission is all that the gradebook holds for one student in one assignment."""

    timestamp: datetime | None
    extension: timedelta | None
    penalty: float | None
    record: Record | None
    fingerprint: Fingerprint | None = None  # of its folder, when it was graded
    scores: dict[str, Scores] = field(default_factory=dict)  # by cell id
    comments: dict[str, str] = field(default_factory=dict)


def has_new_files(folder: Path, stored: StoredSubmission) -> bool:
    """Return whether a student's folder in submitted/ has changed since it was graded."""
    if stored.fingerprint:
        return submitted.has_changed(folder, stored.fingerprint)
    is_graded = stored.record and stored.record.report.status == "graded"
    digest = stored.record.digest if stored.record and is_graded else ""
    return submitted.looks_newer(folder, stored.timestamp, digest)


def find_assignment_row(database: Session, assignment_name: str) -> Any:
    """Return nbgrader's row for an assignment, or None."""
    return database.query(api.Assignment).filter_by(name=assignment_name).one_or_none()


def nothing_graded(name: str) -> UserError:
    """Return the error for a command that needs marks in an assignment that has none."""
    return UserError(f"Nothing has been graded in {name}. Run `autograder grade {name}` first.")


def cell_points(assignment_row: Any) -> dict[str, float]:
    """Return the points that nbgrader takes each cell to be worth, by the cell's id."""
    notebooks = assignment_row.notebooks
    return {c.id: c.max_score for each in notebooks for c in each.grade_cells + each.task_cells}


def cell_ids(assignment_row: Any, outline: Outline) -> dict[str, tuple[str, str]]:
    """Return the ids of each part's grade cell and comment cell, with "" for one that is absent."""
    graded: dict[tuple[str, str], str] = {}
    commented: dict[tuple[str, str | None], str] = {}
    for notebook in assignment_row.notebooks:
        tasks = notebook.task_cells
        graded |= {(notebook.name, c.name): c.id for c in notebook.grade_cells + tasks}
        commented |= {(notebook.name, c.name): c.id for c in notebook.solution_cells + tasks}
    return {
        name: (
            graded.get((part.notebook, part.grade_cell), ""),
            commented.get((part.notebook, part.answer_cell), ""),
        )
        for name, part in outline.parts.items()
    }


def read_records(
    database: Session, assignment_id: str, students: Sequence[str] | None = None
) -> dict[str, Record]:
    """Return the record of every student that we have graded, or of these students, by id."""
    if not exists(database, RECORDS):
        return {}
    submission = api.SubmittedAssignment
    query = (
        sql.select(submission.student_id, RECORDS.c.record)
        .join(RECORDS, RECORDS.c.submission_id == submission.id)
        .where(submission.assignment_id == assignment_id)
        .where(sql.true() if students is None else submission.student_id.in_(students))
    )
    return {student: Record.from_json(data) for student, data in database.execute(query)}


def read_submission(
    database: Session, assignment_name: str, student: str
) -> StoredSubmission | None:
    """Return one student's submission, or None if the gradebook has none."""
    row = find_assignment_row(database, assignment_name)
    return read_submissions(database, row.id, student).get(student) if row else None


def read_submissions(
    database: Session, assignment_id: str, only: str | None = None
) -> dict[str, StoredSubmission]:
    """Return every student's submission, or only one student's, by the student's id."""
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    grade, comment = api.Grade, api.Comment
    run = database.connection().execute

    def query(*columns: Any) -> Any:
        select = sql.select(submission.student_id, *columns)
        select = select.where(submission.assignment_id == assignment_id)
        return select.where(submission.student_id == only) if only else select

    records = read_records(database, assignment_id, [only] if only else None)
    found = {
        who: StoredSubmission(timestamp, extension, penalty=None, record=records.get(who))
        for who, timestamp, extension in run(query(submission.timestamp, submission.extension))
    }

    def fetch(select: Any) -> list[tuple[StoredSubmission, Any]]:
        """Run a query, and pair each row with its submission.

        A submission that a running `grade` has stored since the first query is left out.
        """
        return [(found[row[0]], row[1:]) for row in run(select).all() if row[0] in found]

    penalty = notebook.late_submission_penalty
    for stored, (points,) in fetch(query(penalty).join(submission.notebooks)):
        if points is not None:
            stored.penalty = (stored.penalty or 0) + points
    scores = query(grade.cell_id, grade.auto_score, grade.manual_score, grade.extra_credit)
    for stored, (cell, *marks) in fetch(scores.join(submission.notebooks).join(notebook.grades)):
        stored.scores[cell] = Scores(*marks)
    texts = query(comment.cell_id, comment.manual_comment).where(comment.manual_comment != "")
    for stored, (cell, text) in fetch(texts.join(submission.notebooks).join(notebook.comments)):
        stored.comments[cell] = text
    if exists(database, FINGERPRINTS):
        digests = query(FINGERPRINTS.c.listing, FINGERPRINTS.c.content)
        digests = digests.join(FINGERPRINTS, FINGERPRINTS.c.submission_id == submission.id)
        for stored, pair in fetch(digests):
            stored.fingerprint = Fingerprint(*pair)
    return found
