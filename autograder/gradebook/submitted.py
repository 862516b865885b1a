"""This module manages a student's files in submitted/, autograded/ and feedback/."""

import contextlib
import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from nbgrader.utils import parse_utc

from autograder import files
from autograder.course.assignment import Assignment
from autograder.course.course import Course
from autograder.course.folders import Directory
from autograder.gradebook.attempt_store import AttemptFiles, student_folder
from autograder.gradebook.attempts import SECRET
from autograder.gradebook.database import to_naive_utc

TIMESTAMP = "timestamp.txt"
# nbgrader's exchange needs these beside the feedback, to know whose it is.
_RECEIPTS = (TIMESTAMP, SECRET)
_RETURNED: tuple[Directory, ...] = ("autograded", "feedback")
_DIRECTORIES: tuple[Directory, ...] = ("submitted", *_RETURNED)
_EARLIER = ".earlier"
_REPLACING = ".replacing"
_DISCARDED = ".discarded"  # a folder that is about to be deleted


class Fingerprint(NamedTuple):
    """A fingerprint holds two digests of a folder.

    `listing` covers its files' names, sizes and times, which is quick. `content` covers their
    bytes.
    """

    listing: str
    content: str


def fingerprint_folder(folder: Path) -> Fingerprint:
    """Return the fingerprint of what is in a submission's folder now."""
    found = dict(_visible_files(folder))
    return Fingerprint(_listing_digest(found), _content_digest(found))


def has_changed(folder: Path, seen: Fingerprint) -> bool:
    """Return whether a folder holds other files than it did. An emptied one has not changed."""
    found = dict(_visible_files(folder))
    is_untouched = not found or _listing_digest(found) == seen.listing
    return not is_untouched and _content_digest(found) != seen.content


def looks_newer(folder: Path, timestamp: datetime | None, digest: str) -> bool:
    """Return whether a folder with no fingerprint seems to hold a later submission.

    This goes by its time, and by the digest of the graded notebook if that is known.
    """
    if timestamp and (_read_timestamp(folder) or timestamp) > timestamp:
        return True
    names = [name for name, _ in _visible_files(folder)] if digest else []
    if any(name.lower().endswith(".zip") for name in names):
        return False  # the notebook may be in there
    return bool(names) and all(_digest((folder / name).read_bytes()) != digest for name in names)


def read_originals(folder: Path) -> dict[str, bytes]:
    """Return the student's own files in a submission's folder, by name."""
    names = (name for name, _ in _visible_files(folder) if name not in _RECEIPTS)
    return {name: (folder / name).read_bytes() for name in names}


def replace_originals(
    folder: Path, wanted: Mapping[str, bytes], keep: Callable[[str, bytes], None]
) -> None:
    """Make a submission's folder hold these files. Each one that goes is passed to `keep` first.

    Until `finish_replacing` is called, the folder is marked as not being anything handed in.
    """
    old = read_originals(folder)
    if not folder.is_dir() or old != {n: c for n, c in wanted.items() if n not in _RECEIPTS}:
        files.write(folder / _REPLACING, b"")
    for name, content in old.items():
        if wanted.get(name) != content:
            keep(name, content)
    files.remove_from(folder, old.keys() - wanted.keys())
    for name, content in wanted.items():
        if old.get(name) != content:
            files.write(folder / name, content)


def finish_replacing(folder: Path) -> None:
    """Say that the gradebook now describes what is in a submission's folder."""
    (folder / _REPLACING).unlink(missing_ok=True)


def is_being_replaced(folder: Path) -> bool:
    """Return whether a command was stopped while it put another attempt into a folder."""
    return (folder / _REPLACING).exists()


def is_leftover(name: str) -> bool:
    """Return whether a file in a submission's folder was left by a command that was stopped."""
    return name == _REPLACING or (name.startswith(".") and name.endswith(".partial"))


def write_timestamp(folder: Path, time: datetime | None) -> None:
    """Make a submission's timestamp.txt say this time, unless it does already."""
    if _read_timestamp(folder) != (time and to_naive_utc(time)):
        files.write(folder / _REPLACING, b"")
        if time:
            files.write(folder / TIMESTAMP, f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
        else:
            (folder / TIMESTAMP).unlink()


def list_earlier_notebooks(folder: Path) -> list[Path]:
    """Return the notebooks that releases up to 1.1.0 moved aside, in the order that they did."""
    return sorted((folder / _EARLIER).glob("*.ipynb"), key=lambda p: (p.stat().st_mtime_ns, p))


def write_marking_copies(
    assignment: Assignment, student: str, notebooks: Mapping[str, str]
) -> None:
    """Write what Formgrader shows, with the receipts that the exchange needs."""
    for name, notebook in notebooks.items():
        files.write(assignment.notebook_path("autograded", name, student), notebook)
    copy_receipts(assignment, student, "autograded")


def copy_receipts(assignment: Assignment, student: str, directory: Directory) -> None:
    """Copy a submission's receipts to its marking copies or its feedback.

    nbgrader takes a folder with the same time to be up to date, so call this only when it is.
    """
    here, there = (assignment.folder(each, student) for each in ("submitted", directory))
    for name in _RECEIPTS:
        if (here / name).is_file():
            content = (here / name).read_bytes()
            if not ((there / name).is_file() and (there / name).read_bytes() == content):
                files.write(there / name, content)
    add_missing_receipts(there)


def add_missing_receipts(folder: Path) -> None:
    """Make up the receipts of a submission that did not come through nbgrader's exchange.

    `release_feedback` stops at the first page that lacks them. Under a secret that nobody holds,
    the page is released to nobody, and the rest of the class get theirs.
    """
    for name, content in ((TIMESTAMP, ""), (SECRET, secrets.token_hex(32))):
        if not (folder / name).exists():
            files.write(folder / name, content)


def came_by_exchange(assignment: Assignment, student: str) -> bool:
    """Return whether a student holds the secret with which to fetch feedback from the exchange."""
    return (assignment.folder("submitted", student) / SECRET).is_file()


def assignments_with_files(course: Course, student: str) -> set[str]:
    """Return the assignments in which a student has work, marking copies or feedback."""
    names = {
        name for each in _DIRECTORIES for name in course.folders.assignment_names(each, student)
    }
    return names | {path.name for path in student_folder(course, student).glob("*/")}


def move_work(assignment: Assignment, old: str, new: str, keep: str) -> None:
    """Give one assignment's files to another id. If both have some, those of `keep` stay.

    The other's submitted files are kept with the attempts. A folder only ever moves or goes by
    being renamed, so this can be killed and run again.
    """
    store = AttemptFiles(assignment, new)
    AttemptFiles(assignment, old).move_to(store)
    for directory in (*_RETURNED, "submitted"):  # submitted/ last: it shows what is left to do
        source, target = (assignment.folder(directory, each) for each in (old, new))
        if source.is_dir() and target.is_dir():
            kept, dropped = (source, target) if keep == old else (target, source)
            if directory == "submitted":
                for path in filter(Path.is_file, dropped.rglob("*")):
                    store.keep(path.name, path.read_bytes())
            shutil.rmtree(kept / _DISCARDED, ignore_errors=True)
            dropped.rename(kept / _DISCARDED)
        if source.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
        shutil.rmtree(target / _DISCARDED, ignore_errors=True)
        _remove_if_empty(assignment.course, source.parent)


def folders_of(course: Course, student: str) -> list[Path]:
    """Return every folder that holds a student's submissions or feedback."""
    folders = course.folders
    found = [
        folders.of(d, n, student)
        for d in _DIRECTORIES
        for n in folders.assignment_names(d, student)
    ]
    homes = [folders.of(directory, "lesson", student).parent for directory in _DIRECTORIES]
    homes = [home for home in homes if home.name == student and home.is_dir()]
    attempts = filter(Path.is_dir, [student_folder(course, student)])
    return [*homes, *(folder for folder in found if folder.parent not in homes), *attempts]


def delete_folder(course: Course, folder: Path) -> None:
    """Delete a folder, and the student's folder around it if that is left empty."""
    shutil.rmtree(folder)
    _remove_if_empty(course, folder.parent)


def _remove_if_empty(course: Course, folder: Path) -> None:
    if folder not in map(course.folders.top, _DIRECTORIES):
        with contextlib.suppress(OSError):
            folder.rmdir()


def _read_timestamp(folder: Path) -> datetime | None:
    try:
        time: datetime = parse_utc((folder / TIMESTAMP).read_text("utf-8").strip())
    except (OSError, ValueError, OverflowError):
        return None
    return time


def _visible_files(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield each file under a folder with its relative path, except hidden ones and bytecode."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__pycache__":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _visible_files(entry.path, f"{prefix}{entry.name}/")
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
