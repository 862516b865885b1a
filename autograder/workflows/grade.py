"""This module grades a download into the gradebook, and writes the feedback and class report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from autograder.course.assignment import Assignment
from autograder.course.preprocessors import require_usual_grading
from autograder.errors import UserError
from autograder.gradebook.assignments import find_warnings, read_name_check
from autograder.gradebook.attempt_store import list_unfiled, read_attempts, write_attempts
from autograder.gradebook.attempts import Attempts
from autograder.gradebook.automatic_marks import Gradebook, open_gradebook
from autograder.gradebook.database import from_naive_utc, lock_course
from autograder.gradebook.deadlines import format_time
from autograder.gradebook.filing import Filer, Filing, list_jobs
from autograder.gradebook.lateness import load_late_plugin
from autograder.gradebook.lms_accommodations import import_accommodations
from autograder.gradebook.queries import StoredSubmission, read_submissions
from autograder.gradebook.roster import enrol, excluded_ids, read_roster, warn_of_double_ids
from autograder.gradebook.student_grade import StudentGrade
from autograder.grading.batch import Workers
from autograder.grading.file_selection import recognise_upload
from autograder.grading.results import GradedSubmission
from autograder.lms.archive import read_upload
from autograder.lms.downloads import Download, Submission
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.groups import Groups
from autograder.lms.intake import Intake
from autograder.reports.publishing import write_pages
from autograder.workflows.enrolling import enrol_students
from autograder.workflows.opening import open_download
from autograder.workflows.refreshing import store_settled_grades

_SAMPLE_SIZE = 9  # submissions that are read to see which assignment a download is for

OnProgress = Callable[[int, int], object]  # told how many are done, of how many


@dataclass(frozen=True)
class Summary:
    """A summary holds what the instructor is told when grading ends."""

    lms: str
    source: str
    count: int
    rows: list[StudentGrade]
    changes: list[str]
    unplaced: list[str]
    warnings: list[str]
    report: Path


def grade_class(
    assignment: Assignment,
    source: Path | None,
    workers: Workers,
    sheet: GradeSheet | None = None,
    due: datetime | None = None,
    on_progress: OnProgress = lambda _done, _total: None,
    groups: Groups | None = None,
) -> Summary:
    """Grade a zip, a folder or a notebook; by default, what the course already holds."""
    with (
        lock_course(assignment.course),
        open_download(assignment, source, sheet, groups) as download,
    ):
        return grade_download(assignment, download, workers, due, on_progress)


def grade_download(
    assignment: Assignment,
    download: Download,
    workers: Workers,
    due: datetime | None,
    on_progress: OnProgress,
) -> Summary:
    """Grade each submission, store the marks and write the pages. The caller holds the lock."""
    course = assignment.course
    _require_work_for(assignment, download)
    load_late_plugin(course)  # a faulty one is refused before anything is stored
    require_usual_grading(course.root, course.config, runs_hooks=False)
    warnings = [*workers.warnings(), *download.warnings]
    with open_gradebook(assignment) as book:
        origins = {student: record.origin for student, record in book.records().items()}
        enrolled = set(read_roster(book.database))
        students = enrol_students(book, download, origins)
        warnings += _warn_of_new_ids(download, students.keys() - enrolled) if enrolled else []
        warnings += warn_of_double_ids(book.database)
        warnings += import_accommodations(book.database, assignment, download.accommodations, due)
        stored = read_submissions(book.database, book.assignment_row.id)
        if due:
            warnings += _warn_of_new_due_date(book, due)
            book.set_due_date(due)
        attempts, delivered = _take_in(book, download, students, stored)
        filer = Filer(book, stored)
        filings = _grade_attempts(filer, workers, attempts)
        changes, grader_warnings = _store(filer, filings, len(attempts), on_progress)
        rows = store_settled_grades(book)
        warnings += _warn_of_unchecked_names(book)
    changes += _list_changed_penalties(rows, stored)
    warnings += [*_warn_of_older_work(rows, delivered), *_warn_of_split_groups(rows, stored)]
    warnings += [*find_warnings(assignment), *grader_warnings, *_warn_of_unattempted(rows)]
    report = write_pages(assignment, rows, download.unplaced)
    return Summary(
        lms=download.lms.name,
        source=download.source,
        count=len(attempts),
        rows=rows,
        changes=sorted(changes),
        unplaced=download.unplaced,
        warnings=warnings,
        report=report,
    )


def _require_work_for(assignment: Assignment, download: Download) -> None:
    """Raise UserError if the download is empty, or is mostly work for another assignment.

    Grading another assignment's download would replace everyone's marks.
    """
    has_receipts = download.is_in_place and list_unfiled(assignment.course, assignment.name)
    if not (download.submissions or has_receipts):
        example = f"autograder grade {assignment.name} download.zip"
        why = f" For example, {download.unplaced[0]}." if download.unplaced else ""
        raise UserError(
            f"{download.source} holds no submissions for {assignment.name}.{why} Name your LMS's "
            f"download or a folder of work, as in `{example}`."
        )
    sample = download.submissions[:_SAMPLE_SIZE]
    others = []  # for each submission that is for another assignment, that assignment's name
    for submission in sample:
        uploads = (read_upload(file) for each in submission.attempts[:1] for file in each.files)
        found = {recognise_upload(upload, assignment) for upload in uploads}
        if assignment not in found and (names := [each.name for each in found if each]):
            others.append(min(names))
    if len(others) > max(2, len(sample) / 2):
        raise UserError(
            f"These are notebooks for {others[0]}, not {assignment.name}. Nothing was changed. "
            "Name that lesson, or give this one's download."
        )


def _warn_of_new_ids(download: Download, new: set[str]) -> list[str]:
    """Return a warning if names that a person gave to files have added students to the class."""
    if not (download.lms.has_typed_ids and (unlisted := sorted(new - download.roster.keys()))):
        return []
    return [
        f"These ids were not in the gradebook, and are now students: {', '.join(unlisted)}. If one "
        "is a misnamed file or folder, use `autograder students merge` or `remove`."
    ]


def _warn_of_new_due_date(book: Gradebook, due: datetime) -> list[str]:
    """Return a warning if a date replaces another, as an LMS's does one that was typed here."""
    old, zone = book.assignment_row.duedate, book.course.settings.zone
    if not old or from_naive_utc(old) == due:
        return []
    was, now = format_time(from_naive_utc(old, zone)), format_time(due.astimezone(zone))
    return [f"The due date has moved from {was} to {now}, and late penalties follow it."]


def _take_in(
    book: Gradebook,
    download: Download,
    students: dict[str, Submission],
    stored: dict[str, StoredSubmission],
) -> tuple[dict[str, Attempts], dict[str, str]]:
    """Store the download's attempts, and return all the attempts of each student to grade.

    Also return the key of each student's newest attempt in the download.
    """
    assignment, delivered = book.assignment, {}
    known = read_attempts(book.database, assignment.name)
    attempts = {student: known.get(student, Attempts()) for student in students}
    for student, submission in students.items():
        intake = Intake(assignment, student, attempts[student], stored.get(student))
        if newest := intake.take_submission(submission, download):
            delivered[student] = newest.key
    # A command that was stopped may have stored work that has no folder in submitted/ yet.
    for student, _ in list_unfiled(assignment.course, assignment.name):
        known.setdefault(student, Attempts())
    if download.is_in_place:
        unfiled = {student for student, each in known.items() if not each.counted}
        for student in unfiled - attempts.keys() - excluded_ids(assignment.course):
            attempts[student] = known[student]
            Intake(assignment, student, known[student], stored.get(student)).take_own_folder()
            enrol(book.database, [(student, "")], may_rename=False)
    write_attempts(book.database, assignment.name, attempts)
    book.database.commit()
    return {student: each for student, each in attempts.items() if each.arrived}, delivered


def _grade_attempts(
    filer: Filer, workers: Workers, attempts: dict[str, Attempts]
) -> Iterator[Filing]:
    """Grade every attempt, and yield each student's filing once all of theirs are done."""
    jobs = (
        job
        for student, each in attempts.items()
        for job in list_jobs(filer.assignment, student, each)
    )
    gradings: defaultdict[str, dict[str, GradedSubmission]] = defaultdict(dict)
    for job, graded in workers.grade(jobs):
        student = job.student_id
        gradings[student][job.key] = graded
        if len(gradings[student]) == len(attempts[student].arrived):
            yield filer.file_gradings(student, attempts[student], gradings.pop(student))


def _store(
    filer: Filer, filings: Iterator[Filing], total: int, on_progress: OnProgress
) -> tuple[list[str], list[str]]:
    """Store the filings, and return the marks that changed and the grader's distinct warnings."""
    warnings = Counter[str]()

    def watch() -> Iterator[Filing]:
        for done, filing in enumerate(filings, 1):
            warnings.update(set(filing.incoming.graded.warnings))
            on_progress(done, total)
            yield filing

    changes = filer.store(watch())
    return changes, [f"{warning} (submissions: {n})" for warning, n in sorted(warnings.items())]


def _warn_of_unchecked_names(book: Gradebook) -> list[str]:
    """Return a warning if the roster cannot tell whether notebooks state their students' names."""
    check = read_name_check(book.database, book.assignment, book.assignment_row.id)
    if not check.unchecked:
        return []
    return [
        f"The roster lacks the names that {len(check.unchecked)} of the notebooks state, so those "
        "are flagged only if two are the same. To check them, grade with a --sheet that has "
        "students' logins or e-mail addresses."
    ]


def _warn_of_older_work(rows: list[StudentGrade], delivered: dict[str, str]) -> list[str]:
    """Name each student whose work in the download is neither their newest nor what counts."""
    warnings = []
    for row in rows:
        attempts, key = row.attempts, delivered.get(row.student_id)
        if key and key not in (attempts.counted, attempts.latest.key):
            warnings.append(
                f"Passed over older work for {row.label}: it is kept as attempt "
                f"{attempts.number(key)}, and attempt {attempts.number(attempts.counted)} counts."
            )
    return warnings


def _warn_of_split_groups(
    rows: list[StudentGrade], before: dict[str, StoredSubmission]
) -> list[str]:
    """Name each group that shared one submission, of which only some members have new work."""
    groups = defaultdict(list)
    for row in rows:
        if (old := before.get(row.student_id)) and old.record and old.record.origin.group:
            groups[old.record.origin.group, old.record.digest].append(row)
    warnings = []
    for (name, digest), members in groups.items():
        behind = [row.label for row in members if row.digest == digest]
        if 0 < len(behind) < len(members):
            warnings.append(
                f"Some of the group {name} now have other work, but not {'; '.join(behind)}. If it "
                "is the whole group's, grade it again with --groups."
            )
    return warnings


def _list_changed_penalties(
    rows: list[StudentGrade], before: dict[str, StoredSubmission]
) -> list[str]:
    """Name those whose stored penalty has changed, as when nbgrader had set it by another rule."""
    old = {student: round(each.penalty, 2) for student, each in before.items() if each.penalty}
    return [
        f"{row.label}: late penalty {old[row.student_id]:g} -> {row.late_penalty:g}"
        for row in rows
        if row.score is not None and old.get(row.student_id) not in (None, row.late_penalty)
    ]


def _warn_of_unattempted(rows: list[StudentGrade]) -> list[str]:
    """Return a warning for each exercise that nobody attempted, in a class of three or more."""
    results = [result for row in rows if row.report for result in row.report.exercises]
    tried = {result.name for result in results if result.status != "not_attempted"}
    untried = Counter(result.name for result in results if result.name not in tried)
    return [
        f"Nobody attempted {name}, yet its points count. Was it in the handout?"
        for name, count in untried.items()
        if count > 2
    ]
