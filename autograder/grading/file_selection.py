"""File selection picks, among a student's files, the one to grade for each notebook."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from autograder.course.assignment import Assignment
from autograder.course.course import Course
from autograder.course.editions.edition import STAMP
from autograder.course.editions.matching import read_stamp
from autograder.errors import UserError
from autograder.grading.companions import (
    Place,
    is_used,
    list_former_names,
    name_files,
    restore_names,
)
from autograder.notebooks.handout import is_generated, is_guide
from autograder.notebooks.question_selection import is_another_form
from autograder.notebooks.reading import Cell, Unreadable, read_cells
from autograder.notebooks.recovery import SubmittedNotebook, recover_notebook
from autograder.notebooks.template import Template

_WORTH_OF_NAMES = 3  # in cells, so that they outweigh the imports that many notebooks share


@dataclass(frozen=True)
class Upload:
    """An upload is one file that a student handed in."""

    name: str
    content: bytes = b""
    problem: str = ""  # why it could not be read
    folder: str = ""  # where it lay in the download, with slashes

    @classmethod
    def read(cls, path: Path, course: Course) -> "Upload":
        """Read a file from disk. If it is too large or cannot be read, record the problem."""
        name, limit = str(path), course.settings.file_mb
        try:
            if path.stat().st_size > course.settings.file_bytes:
                return cls(name, problem=f"The file is larger than the limit of {limit:g} MB.")
            return cls(name, path.read_bytes())
        except OSError as error:
            return cls(name, problem=f"The file cannot be read: {error.strerror}.")

    @property
    def is_notebook(self) -> bool:
        """Return whether its name is that of a notebook."""
        return self.name.lower().endswith(".ipynb")


Attempts = Sequence[Sequence[Upload]]  # one student's files, newest attempt first


@dataclass(frozen=True)
class Candidate:
    """A candidate is an upload that has been read as one of an assignment's notebooks."""

    place: Place
    upload: Upload
    assignment: Assignment
    template: Template
    notebook: SubmittedNotebook

    @property
    def answer_count(self) -> int:
        """Return how many answers it holds."""
        return len(self.notebook.code) + len(self.notebook.answers)

    @property
    def sources(self) -> list[str]:
        """Return the text of each of its cells."""
        return [each.cell.source for each in self.notebook.cells]


@dataclass
class Selection:
    """A selection holds the files to grade, and any review flags about how they were chosen."""

    assignment: Assignment
    notebooks: dict[str, Candidate]
    companions: dict[str, Place] = field(default_factory=dict)  # other files, by relative path
    review_flags: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)  # the flags on the newest attempt's files


def select_files(course: Course, attempts: Attempts, assignment: Assignment | None) -> Selection:
    """Choose the file to grade for each notebook: the fullest in the newest attempt with answers.

    Raise Unreadable if there is none.
    """
    candidates, problems = _read_candidates(course, attempts, assignment)
    broken = {(age, n): p for (age, n), p in problems.items() if attempts[age][n].is_notebook}
    # An untouched handout beside a broken notebook is no evidence that nothing was done.
    if not candidates or (broken and not any(candidate.answer_count for candidate in candidates)):
        raise next(iter((broken or problems).values()), Unreadable("No file was handed in."))
    assignment = max(candidates, key=_rank).assignment
    selection = Selection(assignment, {})
    for (age, _), problem in broken.items():
        selection.review_flags.append(flag := f"Not graded: {problem.name}: {problem}")
        if age == 0:
            selection.unreadable.append(flag)
    for name, template in assignment.outline.templates.items():
        if rivals := [candidate for candidate in candidates if candidate.template is template]:
            selection.notebooks[name] = max(rivals, key=_rank)
            selection.review_flags += _flag_choice(selection.notebooks[name], rivals)
        else:
            flag = f"No file was found for {name}.ipynb, so it has no marks."
            selection.review_flags.append(flag)
    _add_companions(selection, attempts, {each.place for each in candidates})
    if older := [each.upload.name for each in selection.notebooks.values() if each.place[0]]:
        places = [*selection.companions.values(), *(e.place for e in selection.notebooks.values())]
        selection.review_flags.append(
            "The latest attempt is blank or unreadable, so an earlier one was graded."
            if all(age for age, _ in places)
            else f"The latest attempt lacks {', '.join(older)}, so an earlier one's was graded."
        )
    return selection


def recognise_upload(upload: Upload, expected: Assignment) -> Assignment | None:
    """Return the assignment that a file is a notebook of, favouring the expected one."""
    with contextlib.suppress(Unreadable):
        cells = _read_upload(upload)
        likeliest = _recognise_cells(expected.course, cells, upload.name, expected)
        return _choose_among_copies(likeliest, cells, upload)
    return None


def _read_candidates(
    course: Course, attempts: Attempts, assignment: Assignment | None
) -> tuple[list[Candidate], dict[Place, Unreadable]]:
    """Read the attempts from the newest, until every notebook has been found with answers in it."""
    candidates, problems = [], {}
    for age, uploads in enumerate(attempts):
        for index, upload in enumerate(uploads):
            try:
                candidates.append(_read_candidate(course, (age, index), upload, assignment))
            except Unreadable as error:
                error.name = upload.name
                if not (assignment and _is_ungraded(assignment, upload)):
                    problems[age, index] = error
        answered = {candidate.template.name for candidate in candidates if candidate.answer_count}
        if answered and answered >= candidates[0].assignment.outline.templates.keys():
            break
    return candidates, problems


def _is_ungraded(assignment: Assignment, upload: Upload) -> bool:
    """Return whether this is one of the assignment's notebooks that carries no points."""
    given = (each for each in assignment.templates("source") if not each.parts)
    return any(Path(upload.name).name == f"{template.name}.ipynb" for template in given)


def _rank(candidate: Candidate) -> tuple[bool, int, int, bool]:
    """Return the key by which the best candidate is the greatest.

    Having any answers comes first, then a newer attempt, then more answers, then the right name.
    """
    named_right = Path(candidate.upload.name).stem == candidate.template.name
    return bool(candidate.answer_count), -candidate.place[0], candidate.answer_count, named_right


def _flag_choice(chosen: Candidate, rivals: list[Candidate]) -> Iterator[str]:
    """Yield a review flag for each reason to think that the student meant another file."""
    if chosen.notebook.is_unlike_handout:
        yield (
            f"{chosen.upload.name} has little of the handout's text. It was graded, but may be "
            "another edition of the notebook, or work for another assignment."
        )
    alike = (each for each in rivals if each.place[0] == chosen.place[0] and each.answer_count)
    if others := [each.upload.name for each in alike if each.sources != chosen.sources]:
        yield f"{chosen.upload.name} was graded, but there is also work in {', '.join(others)}."


def _add_companions(selection: Selection, attempts: Attempts, taken: set[Place]) -> None:
    """Add the other files to put beside the notebooks, by their paths relative to those.

    `taken` holds the places of all the candidates, which are left out whatever their names.
    """
    ungraded = selection.assignment.ungraded_notebooks()
    age = min(each.place[0] for each in selection.notebooks.values())
    uploads = {(at, n): upload for at, own in enumerate(attempts) for n, upload in enumerate(own)}
    paths = {at: PurePosixPath(each.folder, Path(each.name).name) for at, each in uploads.items()}
    homes = [each.upload.folder for each in selection.notebooks.values()]
    names, replaced = name_files(paths, homes)

    def is_companion(place: Place, name: str) -> bool:
        if name in ungraded or list_former_names(name)[-1] in ungraded:
            return True
        return not (place in taken or _is_litter(name, uploads[place]))

    names = {place: name for place, name in names.items() if is_companion(place, name)}
    for lost, kept in replaced.items():
        if lost[0] == age and kept in names and uploads[lost].content != uploads[kept].content:
            selection.review_flags.append(
                f"All the notebooks ran beside {paths[kept]}, though {paths[lost]} differs."
            )
    current = {name: at for at, name in names.items() if at[0] == age}
    originals = {old for name in current for old in list_former_names(name)[1:]}
    if not originals and len(current) == len(names):
        selection.companions = current
        return
    modules = (uploads[at].content for at, name in names.items() if name.endswith(".py"))
    text = _gather_text(selection, modules)
    # Another attempt's file goes with these if the code uses it. And an LMS cannot tell whether
    # data-2.csv replaces data-1.csv or comes with it, so keep both.
    names = {
        at: name
        for at, name in names.items()
        if at[0] == age
        or (at[0] > age and originals & {*list_former_names(name)})
        or ("." in name and any(is_used(each, text) for each in list_former_names(name)))
    }
    selection.companions, flags = restore_names(names, text)
    selection.review_flags += flags
    for name, place in selection.companions.items():
        if place[0] > age and not originals & {*list_former_names(names[place])}:
            selection.review_flags.append(f"{name} was taken from an earlier attempt.")


def _is_litter(name: str, upload: Upload) -> bool:
    """Return whether a file is a spare notebook, or was made by something other than a student."""
    if upload.is_notebook or is_guide(name, upload.content):
        return True
    path = PurePosixPath(name)
    is_receipt = path.name in ("timestamp.txt", "submission_secret.txt")
    return is_receipt or is_generated(name) or "__pycache__" in path.parts or path.name[:1] == "."


def _gather_text(selection: Selection, modules: Iterable[bytes]) -> str:
    """Return all that may name a student's file: the notebooks, tests, modules and settings."""
    assignment = selection.assignment
    given = (path.read_bytes() for path in assignment.materials().values() if path.suffix == ".py")
    texts = [module.decode(errors="replace") for module in (*modules, *given)]
    texts += assignment.course.config.Autograde.get("exclude_overwriting", {}).get(
        assignment.name, []
    )
    for each in selection.notebooks.values():
        texts += [*each.sources, *each.template.restored.values()]
    return "\n".join(texts)


def _read_upload(upload: Upload) -> list[Cell]:
    if upload.problem:
        raise Unreadable(upload.problem)
    return read_cells(upload.content)


def _read_candidate(
    course: Course, place: Place, upload: Upload, expected: Assignment | None
) -> Candidate:
    """Read a file as the notebook that it is most like. Raise Unreadable if it is none of them."""
    cells = _read_upload(upload)
    if expected and len(expected.outline.templates) == 1:
        (template,) = expected.outline.templates.values()
        notebook = recover_notebook(cells, template)
        if template.exercises and notebook.code:  # the usual case, and the quickest
            _require_same_questions(notebook, template)
            return Candidate(place, upload, expected, template, notebook)
    likeliest = _recognise_cells(course, cells, upload.name, expected)
    if not expected:
        likeliest = _choose_among_copies(likeliest, cells, upload)
    elif expected is not likeliest:
        raise Unreadable(f"This is a notebook for {likeliest.name}, not for {expected.name}.")
    template = max(
        likeliest.outline.templates.values(),
        key=lambda each: (_score_match(each, cells, upload.name), _is_named(each, upload.name)),
    )
    if expected and _is_ungraded(expected, upload):
        raise Unreadable("This notebook carries no points.")
    notebook = recover_notebook(cells, template)
    _require_same_questions(notebook, template)
    return Candidate(place, upload, likeliest, template, notebook)


def _require_same_questions(notebook: SubmittedNotebook, template: Template) -> None:
    """Raise Unreadable if the notebook comes from a handout that asked other questions."""
    if is_another_form(notebook, template):
        raise Unreadable(
            "This notebook comes from a handout with other questions. To grade it, set "
            "c.Grader.written_per_lesson as it was for that handout, and build the lesson again."
        )


def _recognise_cells(
    course: Course, cells: list[Cell], name: str, expected: Assignment | None
) -> Assignment:
    """Return the assignment that the cells of a file with this name are most like."""
    likeness = {}
    if expected:
        own = expected.outline.templates.values()
        if any(each.likeness_to(cells) >= 0.9 * len(each.cells) for each in own):
            return expected
        likeness[expected] = max(_score_match(each, cells, name) for each in own)
    for other in (each for each in course.assignments() if each is not expected):
        with contextlib.suppress(UserError):  # one damaged assignment must not stop the others
            templates = other.templates("release") or other.templates("source")
            if not other.is_declared:  # only the solutions show all the names that it asks for
                templates = [*templates, *other.templates("source")]
            likeness[other] = max(_score_match(each, cells, name) for each in templates)
    if not any(likeness.values()):
        raise Unreadable("The notebook holds none of the course's exercises.")
    return max(likeness, key=likeness.__getitem__)


def _choose_among_copies(likeliest: Assignment, cells: list[Cell], upload: Upload) -> Assignment:
    """Return the assignment whose handout has this file's stamp, if its cells fit no worse.

    A resit has the same cells as its first sitting, so those cannot tell the two apart. A file
    with no stamp, such as a solution, goes by its name.
    """
    stamp = read_stamp(upload.content)
    if not (stamp or likeliest.is_declared):
        return likeliest
    least = max(each.likeness_to(cells) for each in likeliest.outline.templates.values())
    for other in (likeliest, *likeliest.course.assignments("release")):
        with contextlib.suppress(UserError):  # one damaged assignment must not stop the others
            for each in other.templates("release"):
                is_stamped = each.notebook.get("metadata", {}).get(STAMP) == stamp
                is_own = is_stamped if stamp else _is_named(each, upload.name)
                if is_own and each.likeness_to(cells) >= least > 0:
                    return other
    return likeliest


def _score_match(template: Template, cells: list[Cell], name: str) -> float:
    """Return how much a file is like a notebook, in its cells and in the names that it defines.

    Any notebook may define an `x`. So names count only if the file is named right, or has them all.
    """
    share = template.share_defined(cells)
    is_telling = share == 1 or _is_named(template, name)
    return template.likeness_to(cells) + (_WORTH_OF_NAMES * share if is_telling else 0)


def _is_named(template: Template, name: str) -> bool:
    """Return whether a file is named as the notebook, or as a copy of it."""
    return f"{template.name}.ipynb" in list_former_names(Path(name).name)
