"""What `connect_nbgrader` plugs into `autograde` and `generate_feedback`."""

import functools
from datetime import UTC
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter

from autograder.course.catalogue import Course
from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.gradebook import submitted
from autograder.gradebook.book import Filing, open_gradebook
from autograder.gradebook.database import locked
from autograder.gradebook.records import Origin
from autograder.gradebook.standings import standings
from autograder.grading.results import Graded
from autograder.grading.sandboxes import isolation_warning
from autograder.integrations.lms.times import parse_time
from autograder.integrations.uploads import grade_folder
from autograder.reports.publishing import feedback

_PATIENCE = 120  # seconds to wait for an `autograder grade` to end


def prepare_autograde(notebooks: list[str], **_: str) -> None:
    """Make nbgrader see a lesson that it knows, and its notebooks under their right names."""
    course, folder = Course.here(), Path(notebooks[0]).parent
    with open_gradebook(course, course.lesson_at(folder)) as book:
        notebooks[:] = [str(folder / f"{name}.ipynb") for name in book.outline.templates]


class GradingExporter(Exporter):
    """`autograde` exports each notebook twice: from submitted/, and then from autograded/."""

    _has_warned = False
    _copies: dict[str, str]

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        """The marking copy. A student's whole submission is graded with its first notebook."""
        path, names = Path(filename), resources["nbgrader"]
        student, lesson = names["student"], names["assignment"]
        resources["output_extension"] = ".ipynb"
        course = _course(lesson)
        if path.parent.resolve() == course.folders.of("autograded", lesson, student).resolve():
            return path.read_text("utf-8"), resources
        if path.stem == next(iter(course.outline(lesson).templates)):
            self._copies = self._graded(course, lesson, student, path.parent).notebooks
        return self._copies[path.stem], resources

    def _graded(self, course: Course, lesson: str, student: str, folder: Path) -> Graded:
        if (warning := isolation_warning(course)) and not self._has_warned:
            self.log.warning(warning)
            self._has_warned = True
        if course.is_stale(lesson):
            raise UserError(f"The points of {lesson} have changed. Generate the assignment again.")
        graded = grade_folder(course, folder, lesson)
        stamp = folder / submitted.TIMESTAMP
        time = parse_time(stamp.read_text("utf-8"), UTC) if stamp.exists() else None
        with locked(course, _PATIENCE), open_gradebook(course, lesson) as book:
            old = book.records([student]).get(student)
            book.store([Filing(student, graded, old.origin if old else Origin(), time)])
            book.save_penalties(standings(course, lesson, only=student))
        for reason in [*graded.attention, *graded.warnings]:
            self.log.warning("%s: %r", student, reason)
        return graded


class FeedbackExporter(Exporter):
    """Gives `generate_feedback` our page."""

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        """The student's feedback on the whole lesson."""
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
