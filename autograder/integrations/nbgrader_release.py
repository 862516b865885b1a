"""What `connect_nbgrader` plugs into `generate_assignment`. Ordinary assignments pass through."""

import logging
import shutil
from pathlib import Path
from typing import Any

from nbformat import from_dict
from nbgrader.preprocessors import NbGraderPreprocessor, SaveCells

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.book import open_gradebook
from autograder.notebooks.handout import checks_file, fixed_metadata, student_package
from autograder.notebooks.tailoring import kept_metadata
from autograder.notebooks.template import Template, marks_of

_PAPER = "autograder_paper"  # in a declared lesson's resources
_USUAL_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


class TailorLesson(NbGraderPreprocessor):  # type: ignore[misc]
    """Chooses between written questions and their twins, and writes the points into the prose."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        """Also makes the keys, for the later steps."""
        names = resources["nbgrader"]
        course, lesson = Course.here(), names["assignment"]
        if not course.is_declared(lesson):
            return nb, resources
        template = course.tailored(lesson, Template(names["notebook"], nb))
        resources[_PAPER] = course.paper(lesson, template)
        return from_dict(template.notebook), resources


class WriteStubs(NbGraderPreprocessor):  # type: ignore[misc]
    """Gives an answer's cell its kind's own stub, where the kind has one."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> tuple[Any, Any]:
        """Anything around the solution in the cell stays."""
        label = marks_of(cell).get("grade_id")
        asked = resources[_PAPER].asked.get(label) if _PAPER in resources else None
        if asked and (stub := asked.question.stub()):
            usual = self.config.ClearSolutions.get("code_stub", {}).get("python", _USUAL_STUB)
            cell.source = cell.source.replace(usual, stub)
        return cell, resources


class SaveOrdinaryCells(SaveCells):  # type: ignore[misc]
    """nbgrader refuses a new question once work has come in, and then deletes the release."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        """A declared lesson is left to `register_release`."""
        saved: tuple[Any, Any] = (nb, resources)
        return saved if _PAPER in resources else super().preprocess(nb, resources)


class CompleteHandout(NbGraderPreprocessor):  # type: ignore[misc]
    """The last step: adds the checks and the student package."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        """nbgrader writes `outputs` beside the notebook."""
        if paper := resources.pop(_PAPER, None):
            template = paper.template
            keys = (paper.asked[name].public_key for name in template.exercises)
            resources["outputs"] = checks_file(template.name, keys) | student_package()
            nb.metadata = from_dict(fixed_metadata() | kept_metadata(nb))
        return nb, resources


def register_release(notebooks: list[str], **_: str) -> None:
    """Tell the gradebook of a declared lesson's cells. A failure must not cost the release."""
    course = Course.here()
    assignment = course.lesson_at(Path(notebooks[0]).parent)
    try:
        if course.is_declared(assignment):
            _remove_hidden(course.folders.of("release", assignment))
            with open_gradebook(course, assignment):
                pass
    except UserError as error:
        logging.getLogger("traitlets").warning("%s", error)


def _remove_hidden(release: Path) -> None:
    """nbgrader copies hidden folders, such as .git, which may hold the solutions."""
    for path in sorted(release.rglob(".*"), reverse=True):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
