"""`autograder grade`: from a download to the gradebook, the feedback and the class report."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook import submitted
from autograder.gradebook.book import Filing, Gradebook, open_gradebook
from autograder.gradebook.database import locked
from autograder.gradebook.records import Origin
from autograder.gradebook.rows import Standing
from autograder.gradebook.standings import standings
from autograder.grading.batch import Job, Workers
from autograder.grading.results import Graded
from autograder.grading.submissions import Upload, lesson_of
from autograder.integrations.lms.downloads import Download, Submission, open_download
from autograder.integrations.lms.sheets import Sheet
from autograder.integrations.uploads import upload_of
from autograder.reports.publishing import write_pages

_PER_TRANSACTION = 50
_SAMPLE = 9


@dataclass(frozen=True)
class Summary:
    kind: str
    count: int
    rows: list[Standing]
    changes: list[str]
    unplaced: list[str]
    warnings: list[str]
    report: Path


def grade_class(
    course: Course,
    lesson: str,
    source: Path,
    workers: Workers,
    sheet: Sheet | None = None,
    due: datetime | None = None,
    on_progress: Callable[[int, int], object] = lambda _done, _total: None,
) -> Summary:
    settings = course.settings
    in_place = source.resolve() == course.folders.top("submitted")
    if course.root.is_relative_to(source.resolve()):
        raise UserError(f"{source} holds the course itself. Give a download, or a folder of work.")
    opened = open_download(
        source,
        lesson,
        sheet=sheet,
        zone=settings.zone,
        max_file_bytes=settings.file_bytes,
        max_archive_bytes=settings.archive_bytes,
    )
    with locked(course), opened as download, open_gradebook(course, lesson) as book:
        if not download.submissions:
            why = f" For example, {download.unplaced[0]}." if download.unplaced else ""
            raise UserError(f"{source} holds no submissions for {lesson}.{why}")
        _require_lesson(course, lesson, download)
        warnings = workers.warnings()
        students = _enrolled(book, download, sheet, in_place)
        if due:
            book.set_due_date(due)

        def entries() -> Iterator[Filing]:
            jobs = (Job(student, _uploads(each)) for student, each in students.items())
            for done, (job, graded) in enumerate(workers.grade(jobs), 1):
                yield _filed(course, lesson, students[job.student_id], job, graded, in_place)
                on_progress(done, len(students))

        changes, results = [], entries()
        while batch := list(itertools.islice(results, _PER_TRANSACTION)):
            changes += book.store(batch)
        rows = standings(course, lesson)
        book.save_penalties(rows)
        warnings += _untried(rows)
        report = write_pages(course, lesson, rows, download.unplaced)
    return Summary(
        download.kind, len(students), rows, sorted(changes), download.unplaced, warnings, report
    )


def _require_lesson(course: Course, lesson: str, download: Download) -> None:
    """Another lesson's download would replace everyone's marks."""
    sample = [map(upload_of, each.attempts[0].files) for each in download.submissions[:_SAMPLE]]
    seen = [{lesson_of(course, upload) for upload in uploads} - {None} for uploads in sample]
    others = [min(map(str, names)) for names in seen if names and lesson not in names]
    if len(others) > max(2, len(sample) / 2):
        raise UserError(f"These are notebooks for {others[0]}, not {lesson}. Nothing was changed.")


def _untried(rows: list[Standing]) -> list[str]:
    results = [result for row in rows if row.report for result in row.report.exercises]
    tried = {result.name for result in results if result.status != "not_attempted"}
    untried = Counter(result.name for result in results if result.name not in tried)
    return [
        f"Nobody attempted {name}, yet its points count. Was it in the handout?"
        for name, count in untried.items()
        if count > 2
    ]


def _enrolled(
    book: Gradebook, download: Download, sheet: Sheet | None, in_place: bool
) -> dict[str, Submission]:
    """The submissions by student id, joined up with those that were graded before."""
    known = {student: record.origin for student, record in book.records().items()}
    by_lms_id = {(origin.lms_id, origin.name): student for student, origin in known.items()}
    students, renamed = {}, {}
    for each in download.submissions:
        # A Moodle student has one id with a sheet, and another without.
        earlier = by_lms_id.get((each.lms_id, each.name), each.lms_id)
        is_same = each.lms_id and earlier in known and known[earlier].lms_id == each.lms_id
        if download.kind == "Moodle" and is_same and each.student_id not in known:
            if not sheet:
                each = replace(each, student_id=earlier)
            elif earlier == each.lms_id:
                renamed[earlier] = each.student_id
        if origin := known.get(each.student_id):
            if in_place:
                each = replace(each, notes=each.notes or origin.notes)
            if in_place or (download.kind == "Moodle" and not sheet):  # these carry no late flag
                each.attempts[0].late = origin.flagged_late
            name = (each.name if sheet else "") or origin.name or each.name
            each = replace(each, name=name, lms_id=each.lms_id or origin.lms_id)
        students[each.student_id] = each
    present = {each.lms_id for each in students.values()}
    absent = [person for person in sheet.people if person.lms_id not in present] if sheet else []
    book.enrol((person.student_id, person.name) for person in absent)
    book.enrol((student, each.name) for student, each in students.items())
    for old, new in renamed.items():
        submitted.move_student(book.course, old, new, book.outline.name)
        book.rename(old, new)
    return students


def _uploads(submission: Submission) -> list[list[Upload]]:
    return [list(map(upload_of, attempt.files)) for attempt in submission.attempts]


def _filed(
    course: Course, lesson: str, submission: Submission, job: Job, graded: Graded, in_place: bool
) -> Filing:
    """Write the student's files, and return what goes into the gradebook."""
    named = [(0, i) for i, each in enumerate(job.attempts[0]) if each.name == graded.report.path]
    chosen = graded.chosen or {f"{lesson}.ipynb": place for place in named[:1]}
    attempt = submission.attempts[min((age for age, _ in chosen.values()), default=0)]
    if not in_place:
        uploads = {name: job.attempts[age][index] for name, (age, index) in chosen.items()}
        kept = {name: upload.content for name, upload in uploads.items() if not upload.problem}
        submitted.keep_originals(course, job.student_id, lesson, kept, attempt.timestamp)
    submitted.write_marking_copies(course, job.student_id, lesson, graded.notebooks)
    origin = Origin(submission.name, submission.lms_id, attempt.late, submission.notes)
    return Filing(job.student_id, replace(graded, notebooks={}), origin, attempt.timestamp)
