"""This module describes a student's attempts to the instructor."""

import os

from autograder.course.assignment import Assignment
from autograder.gradebook.attempt_store import AttemptFiles
from autograder.gradebook.attempts import SECRET, Attempts, StoredAttempt
from autograder.gradebook.deadlines import format_time
from autograder.gradebook.student_grade import StudentGrade

_FILES_SHOWN = 5

Section = tuple[str, list[str]]  # a title, and its lines


def explain_choice(assignment: Assignment, attempts: Attempts) -> str:
    """Say why it is that attempt that counts."""
    if attempts.chosen:
        return "the instructor's choice"
    if attempts.latest.key != attempts.in_order[-1].key:
        return "the work that a merge kept"
    return f"the {assignment.course.settings.attempt}"


def describe_attempts(
    assignment: Assignment, attempts: Attempts, row: StudentGrade | None, store: AttemptFiles
) -> list[Section]:
    """Return a section for each attempt, oldest first. `row` is None if nothing has been graded."""
    sections = []
    for number, attempt in enumerate(attempts.in_order, 1):
        time = attempt.time and attempt.time.astimezone(assignment.course.settings.zone)
        facts = [format_time(time) if time else "no time", _describe_result(assignment, attempt)]
        if time and row and row.timing.due and time > row.timing.due:
            facts.append("after the due date")
        if attempt.key == attempts.counted:
            facts.append(f"counts, as {explain_choice(assignment, attempts)}")
        sections.append(
            (f"{number}. {'; '.join(facts)}", _describe_details(attempts, attempt, store))
        )
    return sections


def _describe_result(assignment: Assignment, attempt: StoredAttempt) -> str:
    if not (result := attempt.result):
        return "not graded yet"
    if result.status != "graded":
        return result.status.replace("_", " ")
    maximum = sum(assignment.outline.automatic.values())
    return f"{round(sum(result.scores.values()), 2):g} of {maximum:g} from the grader"


def _describe_details(attempts: Attempts, attempt: StoredAttempt, store: AttemptFiles) -> list[str]:
    """Say where an attempt came from, and where its files are kept."""
    origin, result = attempt.origin, attempt.result
    lms = f" ({origin.lms})" if origin.lms else ""
    lines = [f"From {origin.source}{lms}"] if origin.source else []
    if result and result.edition:
        lines.append(f"Handout: {result.edition}")
    if result and result.replaced_by:
        graded = attempts.number(result.replaced_by)
        lines.append(f"It is blank or unreadable, so attempt {graded} was graded in its place")
    if attempt.set_aside_as:
        lines.append(f"It came in as {attempt.set_aside_as}, and counts only if you choose it")
    files = sorted(
        (f for f in attempt.files if f.name != SECRET), key=lambda f: not f.name.endswith(".ipynb")
    )
    for file in files[:_FILES_SHOWN]:
        lines.append(f"{file.name}: {file.problem or os.path.relpath(store.path(file))}")
    if len(files) > _FILES_SHOWN:
        lines.append(
            f"and {len(files) - _FILES_SHOWN} more files in {os.path.relpath(store.folder)}"
        )
    return lines
