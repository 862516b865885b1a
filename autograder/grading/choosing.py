"""Picks, among a student's files, the one to grade for each notebook of the lesson."""

import contextlib
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.notebooks.handout import is_generated
from autograder.notebooks.reading import Cell, Unreadable, read_cells
from autograder.notebooks.repair import Work, find_work
from autograder.notebooks.tailoring import is_another_form
from autograder.notebooks.template import Template

Place = tuple[int, int]  # an attempt, newest first, and a file in it


@dataclass(frozen=True)
class Upload:
    """One file that a student handed in."""

    name: str
    content: bytes = b""
    problem: str = ""  # why it could not be read
    folder: str = ""  # where it lay in the download, with slashes

    @classmethod
    def read(cls, path: Path, course: Course) -> "Upload":
        """From a file on disk."""
        name, limit = str(path), course.settings.file_mb
        try:
            if path.stat().st_size > course.settings.file_bytes:
                return cls(name, problem=f"The file is larger than the limit of {limit:g} MB.")
            return cls(name, path.read_bytes())
        except OSError as error:
            return cls(name, problem=f"The file cannot be read: {error.strerror}.")

    @property
    def is_notebook(self) -> bool:
        """By its name."""
        return self.name.lower().endswith(".ipynb")


@dataclass(frozen=True)
class Candidate:
    """An upload, read as one of a lesson's notebooks."""

    place: Place
    upload: Upload
    lesson: str
    template: Template
    work: Work

    @property
    def effort(self) -> int:
        """How many answers it holds."""
        return len(self.work.code) + len(self.work.answers)

    @property
    def sources(self) -> list[str]:
        """Its cells' text."""
        return [piece.cell.source for piece in self.work.pieces]


@dataclass
class Selection:
    """What to grade, and what a person should know about the choice."""

    lesson: str
    notebooks: dict[str, Candidate]
    companions: dict[str, Place] = field(default_factory=dict)  # other files, by relative path
    doubts: list[str] = field(default_factory=list)


def select(course: Course, attempts: Sequence[Sequence[Upload]], lesson: str | None) -> Selection:
    """For each notebook, the file with the most work in the newest attempt that has any."""
    candidates, problems = _candidates(course, attempts, lesson)
    problems.sort(key=lambda problem: not problem.name.lower().endswith(".ipynb"))
    broken = [f"{p.name}: {p}" for p in problems if p.name.lower().endswith(".ipynb")]
    # An untouched handout beside a broken notebook is no evidence that nothing was done.
    if not candidates or (broken and not any(candidate.effort for candidate in candidates)):
        raise problems[0] if problems else Unreadable("No file was handed in.")
    lesson = max(candidates, key=_rank).lesson
    selection = Selection(lesson, {}, doubts=[f"Not graded: {problem}" for problem in broken])
    for name, template in course.outline(lesson).templates.items():
        if rivals := [candidate for candidate in candidates if candidate.template is template]:
            selection.notebooks[name] = max(rivals, key=_rank)
            selection.doubts += _doubts(selection.notebooks[name], rivals)
        else:
            selection.doubts.append(f"No file was found for {name}.ipynb, so it has no marks.")
    places = {each.place for each in candidates}
    selection.companions = _companions(attempts, selection, places, course.readings(lesson))
    return selection


def lesson_of(course: Course, upload: Upload, expected: str | None = None) -> str | None:
    """The lesson that a file is a notebook of. The expected one has the benefit of the doubt."""
    with contextlib.suppress(Unreadable):
        return _recognised(course, _cells(upload), expected)
    return None


def _candidates(
    course: Course, attempts: Sequence[Sequence[Upload]], lesson: str | None
) -> tuple[list[Candidate], list[Unreadable]]:
    candidates, problems = [], []
    for age, uploads in enumerate(attempts):
        for index, upload in enumerate(uploads):
            try:
                candidates.append(Candidate((age, index), upload, *_opened(course, upload, lesson)))
            except Unreadable as error:
                error.name = upload.name
                problems += [] if lesson and _is_reading(course, lesson, upload) else [error]
        worked = {candidate.template.name for candidate in candidates if candidate.effort}
        if worked and worked >= course.outline(candidates[0].lesson).templates.keys():
            break
    return candidates, problems


def _is_reading(course: Course, lesson: str, upload: Upload) -> bool:
    """Whether this is one of the lesson's notebooks that carries no points."""
    given = (each for each in course.templates_in("source", lesson) if not each.parts)
    return any(upload.name == f"{template.name}.ipynb" for template in given)


def _rank(candidate: Candidate) -> tuple[bool, int, int, bool]:
    named_right = Path(candidate.upload.name).stem == candidate.template.name
    return bool(candidate.effort), -candidate.place[0], candidate.effort, named_right


def _doubts(chosen: Candidate, rivals: list[Candidate]) -> Iterator[str]:
    if chosen.place[0]:
        yield "The latest attempt holds no readable work, so an earlier one was graded."
    alike = (each for each in rivals if each.place[0] == chosen.place[0] and each.effort)
    if others := [each.upload.name for each in alike if each.sources != chosen.sources]:
        yield f"{chosen.upload.name} was graded, but there is also work in {', '.join(others)}."


def _companions(
    attempts: Sequence[Sequence[Upload]],
    selection: Selection,
    notebooks: set[Place],
    readings: Container[str],
) -> dict[str, Place]:
    main = min(selection.notebooks.values(), key=lambda candidate: candidate.place)
    age, home, found = main.place[0], PurePosixPath(main.upload.folder), {}
    for index, upload in enumerate(attempts[age]):
        path = PurePosixPath(upload.folder, Path(upload.name).name)
        name = str(path.relative_to(home)) if path.is_relative_to(home) else path.name
        is_litter = is_generated(name) or "__pycache__" in path.parts or path.name.startswith(".")
        is_litter = is_litter or path.name in ("timestamp.txt", "submission_secret.txt")
        if name in readings or not (is_litter or upload.is_notebook or (age, index) in notebooks):
            found[name] = age, index
    return found


def _cells(upload: Upload) -> list[Cell]:
    if upload.problem:
        raise Unreadable(upload.problem)
    return read_cells(upload.content)


def _opened(course: Course, upload: Upload, lesson: str | None) -> tuple[str, Template, Work]:
    cells = _cells(upload)
    if lesson and len(templates := list(course.outline(lesson).templates.values())) == 1:
        work = find_work(cells, templates[0])
        if templates[0].exercises and work.code:  # the usual case, and the quickest
            return lesson, templates[0], _of_this_form(work, templates[0])
    likeliest = _recognised(course, cells, lesson)
    if lesson and lesson != likeliest:
        raise Unreadable(f"This is a notebook for {likeliest}, not for {lesson}.")
    template = max(
        course.outline(likeliest).templates.values(),
        key=lambda each: (each.likeness(cells), each.name == Path(upload.name).stem),
    )
    if lesson and _is_reading(course, lesson, upload):
        raise Unreadable("This notebook carries no points.")
    return likeliest, template, _of_this_form(find_work(cells, template), template)


def _of_this_form(work: Work, template: Template) -> Work:
    if is_another_form(work, template):
        raise Unreadable(
            "This notebook comes from a handout with other questions. To grade it, set "
            "c.Grader.written_per_lesson as it was for that handout, and build the lesson again."
        )
    return work


def _recognised(course: Course, cells: list[Cell], expected: str | None) -> str:
    """The lesson that these cells are most like."""
    likeness = {}
    if expected:
        own = [
            (t.likeness(cells), len(t.cells)) for t in course.outline(expected).templates.values()
        ]
        if any(found >= 0.9 * count for found, count in own):
            return expected
        likeness[expected] = max(own)[0]
    for lesson in (each for each in course.lessons() if each != expected):
        with contextlib.suppress(UserError):  # one damaged lesson must not stop the others
            templates = course.templates_in("release", lesson) or course.templates_in(
                "source", lesson
            )
            likeness[lesson] = max(template.likeness(cells) for template in templates)
    if not any(likeness.values()):
        raise Unreadable("The notebook holds none of the course's exercises.")
    return max(likeness, key=likeness.__getitem__)
