"""A student's files in nbgrader's folders: submitted/, autograded/ and feedback/."""

import hashlib
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime

from autograder import files
from autograder.course.catalogue import Course
from autograder.course.folders import Step

TIMESTAMP = "timestamp.txt"
# nbgrader's exchange needs these beside the feedback, to know whose it is.
_RECEIPTS = (TIMESTAMP, "submission_secret.txt")
_RETURNED: tuple[Step, ...] = ("autograded", "feedback")


def keep_originals(
    course: Course, student: str, lesson: str, kept: Mapping[str, bytes], time: datetime | None
) -> None:
    """Copy the graded files to submitted/. Any file that they replace goes to .earlier/."""
    here = course.folders.of("submitted", lesson, student)
    here.mkdir(parents=True, exist_ok=True)
    paths = [path for path in here.rglob("*") if path.is_file() and path.name not in _RECEIPTS]
    present = {path.relative_to(here).as_posix(): path for path in paths}
    old = {name: path.read_bytes() for name, path in present.items() if not name.startswith(".")}
    for name, data in old.items():
        if kept.get(name) != data:
            digest = hashlib.sha256(data).hexdigest()[:12]
            files.write(here / ".earlier" / f"{digest}{present[name].suffix}", data)
            present[name].unlink()
    for name, data in kept.items():
        if old.get(name) != data:
            files.write(here / name, data)
    if time:
        files.write(here / TIMESTAMP, f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
    elif not kept or old != kept:
        (here / TIMESTAMP).unlink(missing_ok=True)


def write_marking_copies(
    course: Course, student: str, lesson: str, notebooks: Mapping[str, str]
) -> None:
    """Write what Formgrader shows, with the receipts that the exchange needs."""
    folders = course.folders
    for name, notebook in notebooks.items():
        files.write(folders.notebook("autograded", lesson, name, student), notebook)
    for name in _RECEIPTS:
        receipt = folders.of("submitted", lesson, student) / name
        for step in _RETURNED if receipt.is_file() else ():
            files.write(folders.of(step, lesson, student) / name, receipt.read_bytes())


def move_student(course: Course, old: str, new: str, lesson: str) -> None:
    """Give one lesson's files to another student id."""
    for step in ("submitted", *_RETURNED):
        if (source := course.folders.of(step, lesson, old)).is_dir():
            shutil.copytree(source, course.folders.of(step, lesson, new), dirs_exist_ok=True)
            shutil.rmtree(source)
