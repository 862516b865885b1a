"""This module grades a download into the gradebook, and writes the feedback and class report."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.course.assignment import Assignment
from autograder.course.preprocessors import require_usual_grading
from autograder.errors import UserError
from autograder.gradebook import submitted
from autograder.gradebook.assignments import find_warnings
from autograder.gradebook.automatic_marks import Gradebook, IncomingSubmission, open_gradebook
from autograder.gradebook.database import lock_course
from autograder.gradebook.grades import read_grades
from autograder.gradebook.lateness import load_late_plugin
from autograder.gradebook.lms_accommodations import import_accommodations
from autograder.gradebook.queries import StoredSubmission, read_submissions
from autograder.gradebook.records import Origin
from autograder.gradebook.student_grade import StudentGrade, label_of
from autograder.grading.batch import Job, Workers
from autograder.grading.file_selection import Upload, recognise_upload
from autograder.grading.results import GradedSubmission
from autograder.lms.archive import read_upload
from autograder.lms.downloads import Download, Submission
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.groups import Groups
from autograder.reports.publishing import write_pages
from autograder.workflows.enrolling import enrol_students, is_outdated, update_origin
from autograder.workflows.opening import open_download

_PER_TRANSACTION = 50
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
        students = enrol_students(assignment, book, download, origins)
        warnings += import_accommodations(book.database, assignment, download.accommodations, due)
        stored = read_submissions(book.database, book.assignment_row.id)
        for student in sorted(students.keys() & stored.keys()):
            if is_outdated(assignment, download, students[student], student, stored[student]):
                who = label_of(student, students.pop(student).name)
                warnings.append(f"Passed over older work for {who}: the newer work still counts.")
        if due:
            book.set_due_date(due)
        jobs = (Job(student, _read_attempts(each)) for student, each in students.items())
        filings = (
            _save_files(assignment, download, students[job.student_id], job, graded, origins)
            for job, graded in workers.grade(jobs)
        )
        changes, grader_warnings = _store_in_batches(book, filings, len(students), on_progress)
        rows = read_grades(assignment)
        book.store_penalties(rows)
    changes += _list_changed_penalties(rows, stored)
    warnings += [*find_warnings(assignment), *grader_warnings, *_warn_of_unattempted(rows)]
    report = write_pages(assignment, rows, download.unplaced)
    return Summary(
        lms=download.lms.name,
        source=download.source,
        count=len(students),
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
    if not download.submissions:
        example = f"autograder grade {assignment.name} download.zip"
        why = f" For example, {download.unplaced[0]}." if download.unplaced else ""
        raise UserError(
            f"{download.source} holds no submissions for {assignment.name}.{why} Name your LMS's "
            f"download or a folder of work, as in `{example}`."
        )
    sample = download.submissions[:_SAMPLE_SIZE]
    others = []  # for each submission that is for another assignment, that assignment's name
    for submission in sample:
        uploads = map(read_upload, submission.attempts[0].files)
        found = {recognise_upload(upload, assignment) for upload in uploads}
        if assignment not in found and (names := [each.name for each in found if each]):
            others.append(min(names))
    if len(others) > max(2, len(sample) / 2):
        raise UserError(
            f"These are notebooks for {others[0]}, not {assignment.name}. Nothing was changed. "
            "Name that lesson, or give this one's download."
        )


def _read_attempts(submission: Submission) -> list[list[Upload]]:
    """Return the files of each attempt, newest first, as the grader takes them."""
    return [list(map(read_upload, attempt.files)) for attempt in submission.attempts]


def _save_files(
    assignment: Assignment,
    download: Download,
    submission: Submission,
    job: Job,
    graded: GradedSubmission,
    origins: dict[str, Origin],
) -> IncomingSubmission:
    """Write the student's files, and return what goes into the gradebook."""
    student = job.student_id
    # Each chosen file is known by its attempt's age and its index there. If the grader chose none,
    # keep the file that its report is about.
    named = [(0, i) for i, each in enumerate(job.attempts[0]) if each.name == graded.report.path]
    chosen = graded.chosen or {f"{min(assignment.outline.templates)}.ipynb": at for at in named[:1]}
    newest = min((age for age, _ in chosen.values()), default=0)
    time = submission.attempts[newest].timestamp
    if not download.is_in_place:
        uploads = {name: job.attempts[age][index] for name, (age, index) in chosen.items()}
        kept = {name: upload.content for name, upload in uploads.items() if not upload.problem}
        submitted.keep_originals(assignment, student, kept, time)
    submitted.write_marking_copies(assignment, student, graded.notebooks)
    addresses = (submission.attempts[age].files[index].address for age, index in chosen.values())
    old = origins.get(student, Origin())
    origin = update_origin(submission, newest, next(addresses, ""), download, old)
    return IncomingSubmission(student, replace(graded, notebooks={}), origin, time)


def _store_in_batches(
    book: Gradebook, filings: Iterator[IncomingSubmission], total: int, on_progress: OnProgress
) -> tuple[list[str], list[str]]:
    """Store the filings, and return the marks that changed and the grader's distinct warnings."""
    changes = []
    warnings = Counter[str]()
    batch = []
    for done, filing in enumerate(filings, 1):
        batch.append(filing)
        warnings.update(set(filing.graded.warnings))
        on_progress(done, total)
        if len(batch) == _PER_TRANSACTION:
            changes += book.store(batch)
            batch = []
    if batch:
        changes += book.store(batch)
    return changes, [f"{warning} (submissions: {n})" for warning, n in sorted(warnings.items())]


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
