"""This module remembers the comments that were sent to an LMS which does not let us list them."""

from collections.abc import Mapping

from autograder.course.assignment import Assignment
from autograder.gradebook.database import connect
from autograder.gradebook.tables import SENT_COMMENTS, replace_rows, rows_of


def read_sent_comments(assignment: Assignment, url: str) -> dict[str, str]:
    """Return the last comment that each student was sent at this address, by student id."""
    with connect(assignment.course, only_reading=True) as database:
        rows = rows_of(database, SENT_COMMENTS, lesson=assignment.name, url=url)
    return {row.student_id: row.comment for row in rows}


def save_sent_comments(assignment: Assignment, url: str, comments: Mapping[str, str]) -> None:
    """Remember these comments, which are given by student id."""
    shared = {"lesson": assignment.name, "url": url}
    rows = [shared | {"student_id": id_, "comment": text} for id_, text in comments.items()]
    with connect(assignment.course) as database:
        replace_rows(database, SENT_COMMENTS, rows)
        database.commit()
