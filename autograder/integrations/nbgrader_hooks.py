"""What `nbgrader_config.py` plugs into nbgrader's own commands."""

import functools
from datetime import UTC
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbformat import from_dict
from nbgrader.preprocessors import NbGraderPreprocessor

from autograder.course.catalogue import Course
from autograder.course.settings import Settings
from autograder.gradebook import submitted
from autograder.gradebook.book import Filing, open_gradebook
from autograder.gradebook.database import locked
from autograder.gradebook.records import Origin
from autograder.gradebook.standings import standings
from autograder.grading.notebook import isolation_warning
from autograder.integrations.lms.times import parse_time
from autograder.integrations.uploads import grade_folder
from autograder.notebooks.handout import checks_file, fixed_metadata, student_package
from autograder.notebooks.template import Template
from autograder.reports.publishing import feedback

_PATIENCE = 120  # seconds to wait for an `autograder grade` to end


class CompleteHandout(NbGraderPreprocessor):  # type: ignore[misc]
    """The last step of `generate_assignment`: adds the checks and the student package."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        lesson = resources["nbgrader"]["assignment"]
        course = Course(Path(resources["metadata"]["path"]).resolve().parents[1])
        keys = course.prepare(Template(lesson, nb)).keys.values()
        resources["outputs"] = checks_file(lesson, keys) | student_package()
        nb.metadata = from_dict(fixed_metadata())
        return nb, resources


def prepare_autograde(notebooks: list[str], **_: str) -> None:
    """Make nbgrader see a lesson that it knows, and one notebook with the right name."""
    folder = Path(notebooks[0]).parent
    with open_gradebook(Course.here(), folder.name):
        notebooks[:] = [str(folder / f"{folder.name}.ipynb")]


class GradingExporter(Exporter):
    """`autograde` exports a notebook twice: from submitted/, and then from autograded/."""

    _has_warned = False

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        path, names = Path(filename), resources["nbgrader"]
        resources["output_extension"] = ".ipynb"
        if path.parents[2].name == "autograded":
            return path.read_text("utf-8"), resources

        student, lesson = names["student"], names["assignment"]
        course = _course(lesson)
        if (warning := isolation_warning(course)) and not self._has_warned:
            self.log.warning(warning)
            self._has_warned = True
        graded = grade_folder(course, path.parent, lesson)
        stamp = path.with_name(submitted.TIMESTAMP)
        time = parse_time(stamp.read_text("utf-8"), UTC) if stamp.exists() else None
        with locked(course, _PATIENCE), open_gradebook(course, lesson) as book:
            old = book.records([student]).get(student)
            book.store([Filing(student, graded, old.origin if old else Origin(), time)])
            book.save_penalties(standings(course, lesson, only=student))
        for reason in graded.attention:
            self.log.warning("%s: %r", student, reason)
        return graded.notebooks[path.stem], resources


class FeedbackExporter(Exporter):
    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        student, lesson = resources["nbgrader"]["student"], resources["nbgrader"]["assignment"]
        course = Course.here()
        (row,) = standings(course, lesson, only=student)
        resources["output_extension"] = ".html"
        return feedback(course, lesson, row), resources


def _course(lesson: str) -> Course:
    """Formgrader runs for days, so a prepared course is reused only while nothing has changed."""
    course = Course.here()
    return _prepared(course.root, course.fingerprint(lesson), course.settings)


@functools.lru_cache(maxsize=1)
def _prepared(root: Path, _fingerprint: str, _settings: Settings) -> Course:
    return Course(root)
