"""This module decides which of the gradebook's students each submission belongs to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from autograder.gradebook import merging, roster
from autograder.gradebook.automatic_marks import Gradebook
from autograder.gradebook.records import Origin
from autograder.lms.downloads import Download, Submission
from autograder.lms.people import safe_id


def enrol_students(
    book: Gradebook, download: Download, known: dict[str, Origin]
) -> dict[str, Submission]:
    """Add the download's students to the gradebook, and return their submissions by student id.

    `known` has the origin of each submission that was graded before.
    """
    database, assignment = book.database, book.assignment
    ignored = roster.excluded_ids(assignment.course)
    roster.enrol(database, ((id_, each.name) for id_, each in known.items()), may_rename=False)
    ids = {} if download.is_in_place else _map_to_stored_ids(book, download, known)
    students = _group_by_student(download.submissions, ids, ignored)
    names = {ids.get(student, student): name for student, name in download.roster.items()}
    roster.enrol(
        database, (each for each in names.items() if each[0] not in ignored), may_rename=True
    )
    roster.enrol(database, ((id_, each.name) for id_, each in students.items()), may_rename=False)
    for student, each in students.items():
        if student not in known and (earlier := _find_earlier_id(each, download, known)):
            merging.move_submission(database, assignment, earlier, student)
            known[student] = known.pop(earlier)
    logins = {ids.get(id_, id_): download.logins.get(id_, []) for id_ in download.roster}
    roster.add_logins(database, {id_: each for id_, each in logins.items() if id_ not in ignored})
    _store_aliases(book, students)
    return students


def _group_by_student(
    submissions: list[Submission], ids: dict[str, str], ignored: set[str]
) -> dict[str, Submission]:
    """Return one submission for each student who is not ignored, by their id in the gradebook."""
    students: dict[str, Submission] = {}
    for each in submissions:
        student = ids.get(each.student_id, each.student_id)
        if not ignored & {student, each.student_id}:
            earlier = students.get(student)
            students[student] = _join_submissions(earlier, each) if earlier else each
    return students


def _map_to_stored_ids(
    book: Gradebook, download: Download, known: dict[str, Origin]
) -> dict[str, str]:
    """Map ids in a download to the other form in which the gradebook has them."""
    everyone = roster.read_roster(book.database)
    ids = {safe_id(each): each for each in everyone if safe_id(each) != each}
    if download.lms.has_typed_ids:
        ids |= _match_ignoring_case([each.student_id for each in download.submissions], everyone)
    return ids | download.lms.find_stored_ids(download, known) | roster.current_ids(book.database)


def _match_ignoring_case(typed: list[str], known: Collection[str]) -> dict[str, str]:
    """Map each id that a person gave a file, such as Ann, to the one student who is ann."""
    alike = defaultdict(list)
    for each in known:
        alike[each.casefold()].append(each)
    found = {each: alike[each.casefold()] for each in typed if each not in known}
    return {each: ids[0] for each, ids in found.items() if len(ids) == 1 and ids[0] not in typed}


def _find_earlier_id(
    submission: Submission, download: Download, known: dict[str, Origin]
) -> str | None:
    """Return the id under which the student's work is stored, if a better one is now known."""
    if download.is_in_place:
        return safe_id(submission.student_id) if safe_id(submission.student_id) in known else None
    origin = known.get(submission.lms_id)
    is_same = download.lms.renumbers_students and origin and origin.lms_id == submission.lms_id
    return submission.lms_id if is_same else None


def _store_aliases(book: Gradebook, students: dict[str, Submission]) -> None:
    """Store each student's alias, so that a later download finds them without a sheet."""
    database, course = book.database, book.course
    everyone = roster.read_roster(database)
    known = roster.current_ids(database)
    for student, each in students.items():
        if each.alias in ("", student, *known):
            continue
        if each.alias not in everyone:
            roster.add_aliases(database, student, [each.alias])
        elif merging.shared_assignments(database, course, each.alias, student):
            each.notes.append(f"They also have work as {each.alias}: see `autograder students`.")
        else:
            merging.merge(database, course, each.alias, student)
    database.commit()


def _join_submissions(one: Submission, other: Submission) -> Submission:
    """Join the work under two ids that have been merged. Without times, neither is the later."""
    attempts = [*one.attempts, *other.attempts]
    if all(attempt.timestamp for attempt in attempts):
        attempts.sort(key=lambda attempt: attempt.timestamp or 0, reverse=True)
    else:
        together = replace(attempts[0], files=attempts[0].files + other.attempts[0].files)
        attempts = [together, *one.attempts[1:], *other.attempts[1:]]
    note = f"Work came in as both {one.student_id} and {other.student_id}."
    return replace(one, attempts=attempts, notes=[*one.notes, *other.notes, note])
