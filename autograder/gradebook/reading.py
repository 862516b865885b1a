"""Look-ups that both reading and writing need."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.gradebook.database import RECORDS
from autograder.gradebook.records import Record
from autograder.notebooks.outline import Outline


def cell_ids(assignment: Any, outline: Outline) -> dict[str, tuple[str, str]]:
    """The gradebook's ids for each part's grade and comment. Empty where it has no such cell."""
    graded: dict[tuple[str, str], str] = {}
    commented: dict[tuple[str, str | None], str] = {}
    for notebook in assignment.notebooks:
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
    """What is kept about each graded student, or about these ones."""
    if not sql.inspect(database.connection()).has_table(RECORDS.name):
        return {}
    submission = api.SubmittedAssignment
    query = (
        sql.select(submission.student_id, RECORDS.c.record)
        .join(RECORDS, RECORDS.c.submission_id == submission.id)
        .where(submission.assignment_id == assignment_id)
        .where(sql.true() if students is None else submission.student_id.in_(students))
    )
    return {student: Record.from_json(data) for student, data in database.execute(query)}
