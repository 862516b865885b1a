"""A student's files in nbgrader's folders: submitted/, autograded/ and feedback/."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from nbgrader.utils import parse_utc

from autograder import files
from autograder.course.catalogue import Course
from autograder.course.folders import Step

TIMESTAMP = "timestamp.txt"
# nbgrader's exchange needs these beside the feedback, to know whose it is.
_RECEIPTS = (TIMESTAMP, "submission_secret.txt")
_RETURNED: tuple[Step, ...] = ("autograded", "feedback")
_STEPS: tuple[Step, ...] = ("submitted", *_RETURNED)
_EARLIER = ".earlier"


class Fingerprint(NamedTuple):
    """Digests of a folder's names, sizes and times, which is quick, and of what its files hold."""

    listing: str
    content: str


def fingerprint(folder: Path) -> Fingerprint:
    """What is in a submission's folder now."""
    found = dict(_visible(folder))
    return Fingerprint(_listing_digest(found), _content_digest(found))


def has_changed(folder: Path, seen: Fingerprint) -> bool:
    """Whether a folder holds other work than it did. An emptied one holds none."""
    found = dict(_visible(folder))
    is_untouched = not found or _listing_digest(found) == seen.listing
    return not is_untouched and _content_digest(found) != seen.content


def looks_newer(folder: Path, timestamp: datetime | None, digest: str) -> bool:
    """The same for work with no fingerprint: by its time, and its notebook's digest if known."""
    if timestamp and (_time_in(folder) or timestamp) > timestamp:
        return True
    names = [name for name, _ in _visible(folder)] if digest else []
    if any(name.lower().endswith(".zip") for name in names):
        return False  # the notebook may be in there
    return bool(names) and all(_digest((folder / name).read_bytes()) != digest for name in names)


def keep_originals(
    course: Course, student: str, lesson: str, kept: Mapping[str, bytes], time: datetime | None
) -> None:
    """Copy the graded files to submitted/. Any file that they replace goes to .earlier/."""
    here = course.folders.of("submitted", lesson, student)
    here.mkdir(parents=True, exist_ok=True)
    old = {name: (here / name).read_bytes() for name, _ in _visible(here) if name not in _RECEIPTS}
    for name, data in old.items():
        if kept.get(name) != data:
            _put_by(here, name, data)
            (here / name).unlink()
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
    for step in _STEPS:
        if (source := course.folders.of(step, lesson, old)).is_dir():
            shutil.copytree(source, course.folders.of(step, lesson, new), dirs_exist_ok=True)
            delete_folder(course, source)


def supersede(course: Course, student: str, lesson: str, by: str) -> None:
    """Move one id's work into .earlier/ of another's, and delete what was made from it."""
    source, target = (course.folders.of("submitted", lesson, each) for each in (student, by))
    for path in filter(Path.is_file, source.rglob("*")):
        _put_by(target, path.name, path.read_bytes())
    for step in _STEPS:
        if (folder := course.folders.of(step, lesson, student)).is_dir():
            delete_folder(course, folder)


def gather(course: Course, old: str, new: str, lesson: str) -> None:
    """File work that was collected under a merged id. It counts if it is new, and the later."""
    source, target = (course.folders.of("submitted", lesson, each) for each in (old, new))
    time, stamp = _time_in(source), source / TIMESTAMP
    is_known = time and _earlier(target, TIMESTAMP, stamp.read_bytes()).exists()
    if target.is_dir() and (is_known or not time or time <= (_time_in(target) or datetime.min)):
        supersede(course, old, lesson, by=new)
    else:
        supersede(course, new, lesson, by=old)
        move_student(course, old, new, lesson)


def folders_of(course: Course, student: str) -> list[Path]:
    """Every folder that holds a student's work or feedback."""
    folders = course.folders
    found = [folders.of(s, each, student) for s in _STEPS for each in folders.lessons(s, student)]
    homes = [folders.of(step, "lesson", student).parent for step in _STEPS]
    homes = [home for home in homes if home.name == student and home.is_dir()]
    return homes + [folder for folder in found if folder.parent not in homes]


def delete_folder(course: Course, folder: Path) -> None:
    """Also deletes the student's folder around it, if nothing else is in that."""
    shutil.rmtree(folder)
    if folder.parent not in map(course.folders.top, _STEPS):
        with contextlib.suppress(OSError):
            folder.parent.rmdir()


def _time_in(folder: Path) -> datetime | None:
    try:
        time: datetime = parse_utc((folder / TIMESTAMP).read_text("utf-8").strip())
    except (OSError, ValueError, OverflowError):
        return None
    return time


def _earlier(folder: Path, name: str, data: bytes) -> Path:
    return folder / _EARLIER / f"{_digest(data)[:12]}{Path(name).suffix}"


def _put_by(folder: Path, name: str, data: bytes) -> None:
    files.write(_earlier(folder, name, data), data)


def _visible(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The files under a folder, by name with slashes, less hidden ones and what Python leaves."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _visible(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False):
            yield prefix + entry.name, entry


def _listing_digest(found: Mapping[str, os.DirEntry[str]]) -> str:
    stats = [(name, each.stat().st_size, each.stat().st_mtime_ns) for name, each in found.items()]
    return _digest(ascii(stats).encode())


def _content_digest(found: Mapping[str, os.DirEntry[str]]) -> str:
    whole = hashlib.sha256(ascii(list(found)).encode())
    for entry in found.values():
        with contextlib.suppress(PermissionError), open(entry, "rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
