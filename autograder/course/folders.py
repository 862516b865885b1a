"""A student's files in nbgrader's folders: submitted/, autograded/ and feedback/."""

import hashlib
import shutil
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from autograder import files
from autograder.catalogue import Course
from autograder.reports.pages import class_page, feedback_page
from autograder.reports.rows import Row
from autograder.submissions import Upload

TIMESTAMP = "timestamp.txt"
# nbgrader's exchange needs these beside the feedback, to know whose it is.
_RECEIPTS = (TIMESTAMP, "submission_secret.txt")


def folder(course: Course, step: str, student: str, lesson: str) -> Path:
    return course.root / step / student / lesson


def keep_original(
    course: Course, student: str, lesson: str, upload: Upload | None, time: datetime | None
) -> None:
    """Copy the graded file to submitted/. Any notebook that it replaces goes to .earlier/."""
    here = folder(course, "submitted", student, lesson)
    path = here / f"{lesson}.ipynb"
    content = upload.content if upload and not upload.problem else None
    here.mkdir(parents=True, exist_ok=True)
    is_same_file = path.exists() and path.read_bytes() == content
    for old in here.glob("*.ipynb"):
        if (data := old.read_bytes()) != content or old != path:
            files.write(here / ".earlier" / f"{hashlib.sha256(data).hexdigest()[:12]}.ipynb", data)
            old.unlink()
    if content is not None and not path.exists():
        files.write(path, content)
    if time:
        files.write(here / TIMESTAMP, f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
    elif not is_same_file:
        (here / TIMESTAMP).unlink(missing_ok=True)


def write_marking_copy(course: Course, student: str, lesson: str, notebook: str) -> None:
    files.write(folder(course, "autograded", student, lesson) / f"{lesson}.ipynb", notebook)
    for name in _RECEIPTS:
        receipt = folder(course, "submitted", student, lesson) / name
        for step in ("autograded", "feedback") if receipt.is_file() else ():
            files.write(folder(course, step, student, lesson) / name, receipt.read_bytes())


def move_student(course: Course, old: str, new: str, lesson: str) -> None:
    for step in ("submitted", "autograded", "feedback"):
        if (source := folder(course, step, old, lesson)).is_dir():
            shutil.copytree(source, folder(course, step, new, lesson), dirs_exist_ok=True)
            shutil.rmtree(source)


def feedback(course: Course, lesson: str, row: Row) -> str:
    template = course.templates[lesson]
    prompts = {name: template.sources.get(cell, "") for name, cell in template.prompts.items()}
    return feedback_page(lesson, row, prompts)


def write_pages(
    course: Course, lesson: str, rows: Sequence[Row], unplaced: Sequence[str] | None = None
) -> Path:
    """Write everyone's feedback and the class report, and return the report's path."""
    for row in rows:
        if row.report:
            page = folder(course, "feedback", row.student_id, lesson) / f"{lesson}.html"
            files.write(page, feedback(course, lesson, row))
    report = course.root / "reports" / f"{lesson}.html"
    listed = report.with_suffix(".unplaced.txt")  # so that an export does not forget them
    if unplaced is not None:
        files.write(listed, "\n".join(unplaced))
    unplaced = listed.read_text("utf-8").splitlines() if listed.exists() else []
    course_id = course.config.CourseDirectory.get("course_id", "")
    files.write(report, class_page(lesson, rows, unplaced, course_id))
    return report
