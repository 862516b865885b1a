"""This module lists a student's attempts, and makes the one that the instructor chooses count."""

from autograder.course.assignment import Assignment
from autograder.errors import UserError
from autograder.gradebook.attempt_store import AttemptFiles, write_attempts
from autograder.gradebook.attempts import Attempts
from autograder.gradebook.database import connect, lock_course
from autograder.grading import batch
from autograder.lms.downloads import Download, Submission
from autograder.lms.intake import take_in_folders
from autograder.lms.systems.folders import NbgraderFolders
from autograder.reports.attempt_list import Section, describe_attempts
from autograder.workflows.grade import Summary, grade_download
from autograder.workflows.refreshing import read_settled_grades, refresh_reports


def list_attempts(assignment: Assignment, student: str) -> list[Section]:
    """Return a title and some lines for each of a student's attempts, oldest first."""
    with lock_course(assignment.course):
        attempts = _require_attempts(assignment, student)
    row = next(iter(read_settled_grades(assignment, student)), None)
    store = AttemptFiles(assignment, student)
    return describe_attempts(assignment, row.attempts if row else attempts, row, store)


def choose_attempt(assignment: Assignment, student: str, number: int | None) -> Summary:
    """Make an attempt count or, given None, leave that to the course's setting again."""
    course = assignment.course
    with batch.Workers(assignment) as workers, lock_course(course):
        attempts = _require_attempts(assignment, student)
        count = len(attempts.arrived)
        if number is not None and not 1 <= number <= count:
            raise UserError(f"{student} has no attempt {number}. Choose from 1 to {count}.")
        workers.warnings()  # a lesson that cannot be graded is refused before the choice is stored
        attempts.chosen = "" if number is None else attempts.in_order[number - 1].key
        attempts.chosen_among = count
        with connect(course) as database:
            write_attempts(database, assignment.name, {student: attempts})
            database.commit()
        submission = Submission(student, name="", lms_id="", attempts=[], notes=[])
        download = Download(NbgraderFolders(), "attempts", [submission], is_in_place=True)
        summary = grade_download(assignment, download, workers, None, lambda *_: None)
        refresh_reports(course, [assignment.name])
    return summary


def _require_attempts(assignment: Assignment, student: str) -> Attempts:
    attempts = take_in_folders(assignment, [student])[student]
    if not attempts.arrived:
        raise UserError(f"The course holds no work of {student}'s for {assignment.name}.")
    return attempts
