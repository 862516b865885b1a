"""Turns whatever a student handed in into exactly one report, whatever goes wrong."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.grading.marking_copy import marking_copy
from autograder.grading.notebook import grade_work
from autograder.grading.results import Graded, Report
from autograder.notebooks.reading import Unreadable, read_cells
from autograder.notebooks.repair import Work, find_work
from autograder.notebooks.template import recognise


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes = b""
    problem: str = ""  # why it could not be read
    folder: str = ""  # where it lay in the download, with slashes

    @classmethod
    def read(cls, path: Path, course: Course) -> "Upload":
        name, limit = str(path), course.settings.file_mb
        try:
            if path.stat().st_size > course.settings.file_bytes:
                return cls(name, problem=f"The file is larger than the limit of {limit:g} MB.")
            return cls(name, path.read_bytes())
        except OSError as error:
            return cls(name, problem=f"The file cannot be read: {error.strerror}.")


@dataclass(frozen=True)
class _Candidate:
    place: tuple[int, int]
    upload: Upload
    lesson: str
    work: Work

    @property
    def effort(self) -> int:
        return len(self.work.code) + len(self.work.answers)

    @property
    def sources(self) -> list[str]:
        return [piece.cell.source for piece in self.work.pieces]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.upload.content).hexdigest()


def grade_file(course: Course, path: Path, lesson: str | None = None) -> Report:
    return grade_uploads(course, [[Upload.read(path, course)]], lesson).report


def lesson_of(course: Course, upload: Upload) -> str | None:
    with contextlib.suppress(Unreadable):
        return _open(course, upload, None)[0]
    return None


def grade_uploads(
    course: Course, attempts: Sequence[Sequence[Upload]], lesson: str | None
) -> Graded:
    """Grade the notebook with the most work in the newest attempt that has any."""
    path = next((upload.name for uploads in attempts for upload in uploads), "")
    try:
        chosen, doubts = _choose(course, attempts, lesson)
        path, lesson = chosen.upload.name, chosen.lesson
        chosen.work.notes[:0] = doubts
        graded = grade_work(course, lesson, chosen.work, path)
        attention = doubts + graded.attention
        return replace(
            graded,
            attention=attention,
            chosen={f"{lesson}.ipynb": chosen.place},
            digest=chosen.digest,
        )
    except Unreadable as error:
        path = error.name or path
        return not_graded(course, Report(path, lesson, "unreadable", notes=[str(error)]))
    except UserError:
        raise  # about the course, so it would be the same for everyone
    except Exception as error:
        return grader_error(course, path, lesson, error)


def grader_error(course: Course, path: str, lesson: str | None, error: BaseException) -> Graded:
    note = f"The grader failed, through no fault of the student. {type(error).__name__}: {error}"
    return not_graded(course, Report(path, lesson, "grader_error", notes=[note]))


def not_graded(course: Course, report: Report) -> Graded:
    if not report.lesson:
        return Graded(report)
    template = course.templates[report.lesson]
    report = replace(report, max_score=template.automatic_points)
    return Graded(
        report, {template.name: marking_copy(template, Work(), report)}, attention=report.notes
    )


def _choose(
    course: Course, attempts: Sequence[Sequence[Upload]], lesson: str | None
) -> tuple[_Candidate, list[str]]:
    candidates, problems = [], []
    for age, uploads in enumerate(attempts):
        for index, upload in enumerate(uploads):
            try:
                candidates.append(_Candidate((age, index), upload, *_open(course, upload, lesson)))
            except Unreadable as error:
                error.name = upload.name
                problems.append(error)
        if any(candidate.effort for candidate in candidates):
            break
    problems.sort(key=lambda problem: not problem.name.lower().endswith(".ipynb"))
    broken = [f"{p.name}: {p}" for p in problems if p.name.lower().endswith(".ipynb")]
    # An untouched handout beside a broken notebook is no evidence that nothing was done.
    if not candidates or (broken and not any(candidate.effort for candidate in candidates)):
        raise problems[0] if problems else Unreadable("No file was handed in.")

    def rank(candidate: _Candidate) -> tuple[int, int, bool]:
        named_right = Path(candidate.upload.name).stem == candidate.lesson
        return candidate.effort, -candidate.place[0], named_right

    chosen = max(candidates, key=rank)
    doubts = [f"Not graded: {problem}" for problem in broken]
    if chosen.place[0]:
        doubts.append("The latest attempt holds no readable work, so an earlier one was graded.")
    others = [c for c in candidates if c is not chosen and c.effort and c.sources != chosen.sources]
    if others:
        names = ", ".join(other.upload.name for other in others)
        doubts.append(f"{chosen.upload.name} was graded, but there is also work in {names}.")
    return chosen, doubts


def _open(course: Course, upload: Upload, lesson: str | None) -> tuple[str, Work]:
    if upload.problem:
        raise Unreadable(upload.problem)
    cells = read_cells(upload.content)
    work = find_work(cells, course.templates[lesson]) if lesson else None
    if lesson and work and work.code:
        return lesson, work
    likeliest = recognise(cells, course.templates.values())
    if not likeliest:
        raise Unreadable("The notebook holds none of the course's exercises.")
    if lesson and lesson != likeliest.name:
        raise Unreadable(f"This is a notebook for {likeliest.name}, not for {lesson}.")
    return likeliest.name, work or find_work(cells, likeliest)
