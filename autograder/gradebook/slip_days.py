"""Slip days are late days that each student has for the term. They go to the earliest due first."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course.course import Course
from autograder.gradebook.accommodations import Accommodation, read_accommodations
from autograder.gradebook.deadlines import Deadline
from autograder.gradebook.tables import RECORDS, exists


class LateWork(NamedTuple):
    """This says how late one of a student's submissions was."""

    due: datetime
    lesson: str
    days: int


@dataclass(frozen=True)
class SlipDays:
    """This holds the course's budget, and the late work of each student that draws on it."""

    budget: int = 0
    late_work: dict[str, list[LateWork]] = field(default_factory=dict)

    def count_left(self, student: str, lesson: str, due: datetime | None) -> int:
        """Return the days that a student has for a lesson, after those that were due before it."""
        late = (each for each in self.late_work.get(student, ()) if each.lesson != lesson)
        before = (each for each in late if not due or (each.due, each.lesson) < (due, lesson))
        return max(0, self.budget - sum(each.days for each in before))


def read_slip_days(database: Session, course: Course, only: str | None = None) -> SlipDays:
    """Return every student's claims on their slip days, or only one student's.

    Excused work makes none. Nor does work whose penalty nbgrader alone has set, since that stands.
    """
    if not (budget := course.settings.slip_days):
        return SlipDays()
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    is_set = submission.notebooks.any(notebook.late_submission_penalty.is_not(None))
    if exists(database, RECORDS):
        is_set &= submission.id.not_in(sql.select(RECORDS.c.submission_id))
    query = sql.select(submission.student_id, submission.timestamp, submission.extension)
    query = query.where(~is_set, submission.student_id == only if only else sql.true())
    late_work = defaultdict(list)
    rows = database.query(api.Assignment).filter(api.Assignment.name.in_(course.assignment_names()))
    for row in rows.all():
        deadline = Deadline(course.settings, row.duedate)
        accommodations = read_accommodations(database, row.name)
        submissions = database.execute(query.where(submission.assignment_id == row.id))
        for student, handed_in, extension in submissions:
            accommodation = accommodations.get(student, Accommodation())
            timing = deadline.timing(handed_in, extension, accommodation)
            days = deadline.count_days_late(timing.handed_in, timing.due)
            if days and timing.due and not accommodation.excused_by:
                late_work[student].append(LateWork(timing.due, row.name, days))
    return SlipDays(budget, dict(late_work))
