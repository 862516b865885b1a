"""This module lists the files in a zip or a folder. They are read later, within a size limit."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO

from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.grading.file_selection import Upload

MAX_ENTRIES = 100_000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)
ENCRYPTED, UTF8_NAME = 0x1, 0x800  # a zip entry's flag bits


@dataclass(frozen=True)
class File:
    """This is a file that has been listed but not yet read."""

    name: str  # never has a folder in it
    size: int
    read: Callable[[], bytes]  # raises UserError
    folder: str = ""  # where it lay in the download, with slashes
    address: str = ""  # what the LMS needs in a file's name to return it to the same student

    def read_text(self) -> str:
        """Return the text, or "" if the file is damaged. One bad receipt must not stop a class."""
        try:
            return self.read().decode("utf-8-sig", errors="replace")
        except UserError:
            return ""

    @property
    def may_hold_code(self) -> bool:
        """Return whether this is a notebook, or a zip that may have one."""
        return self.name.lower().endswith((".ipynb", ".zip"))


@dataclass(frozen=True)
class Entry:
    """An entry pairs a file with the folders around it."""

    folders: tuple[str, ...]
    file: File

    def __str__(self) -> str:
        return "/".join((*self.folders, self.file.name))


@dataclass(frozen=True)
class SizeLimits:
    """These limits say the most that one file, and a whole archive, may hold."""

    file_bytes: int
    archive_bytes: int

    @classmethod
    def from_settings(cls, settings: Settings) -> "SizeLimits":
        """Return the limits that a course sets."""
        return cls(settings.file_bytes, settings.archive_bytes)


@dataclass
class Listing:
    """A listing has the files that can be read, and a reason for each that cannot."""

    limits: SizeLimits
    entries: list[Entry] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add(self, path: str, size: int, regular: bool, opener: Callable[[], IO[bytes]]) -> None:
        """List a file, whose path has slashes between its folders."""
        # macOS stores accents decomposed; an id must not depend on the machine.
        path = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
        *folders, name = [part for part in path.split("/") if part not in ("", ".")] or [""]
        if not name or ".." in re.split(r"[/\\]", path):
            self.skipped.append(f"{path}: its path leads outside the download")
        elif any(map(_is_hidden, folders)) or _is_system_file(name):
            pass
        elif not regular:
            self.skipped.append(f"{path}: links and special files are not followed")
        else:
            read = partial(_read, name, size, opener, self.limits.file_bytes)
            self.entries.append(Entry(tuple(folders), File(name, size, read, "/".join(folders))))


@contextmanager
def open_listing(path: Path, limits: SizeLimits) -> Iterator[Listing]:
    """List the files of a folder or a zip, or one notebook. Read them before the block ends."""
    if path.is_dir():
        yield _list_folder(path, limits)
    elif path.is_file() and path.suffix.lower() == ".ipynb":
        listing = Listing(limits)
        listing.add(path.name, path.stat().st_size, True, partial(_open_file, path))
        yield listing
    elif path.is_file() and path.suffix.lower() in (".csv", ".xlsx"):
        raise UserError(f"{path.name} is a sheet. Give the download first, then --sheet {path}.")
    elif path.is_file():
        with _open_zip(path.name, path) as archive:
            yield _list_zip(path.name, archive, archive.open, limits)
    else:
        raise UserError(f"There is no zip or folder at {path}. Check the path.")


def wrap_saved_file(path: Path, name: str, size: int, limits: SizeLimits, address: str) -> File:
    """Return a File called `name` whose content has been saved at `path`."""
    read = partial(_read, name, size, partial(_open_file, path), limits.file_bytes)
    return File(name, size, read, address=address)


def unzip(file: File, limits: SizeLimits, notes: list[str]) -> list[File]:
    """Return the files in a student's zip, or any other file itself. Problems go into `notes`."""
    if not file.name.lower().endswith(".zip"):
        return [file]

    def reopen() -> zipfile.ZipFile:  # for each read, so that the zip is not kept in memory
        return _open_zip(file.name, io.BytesIO(file.read()))

    try:
        listing = _list_zip(file.name, reopen(), lambda info: reopen().open(info), limits)
    except UserError as error:
        notes.append(str(error))
        return [file]
    notes += listing.skipped
    return [replace(entry.file, address=file.address) for entry in listing.entries] or [file]


def _is_hidden(folder: str) -> bool:
    return folder.startswith(".") or folder == "__MACOSX"


def _is_system_file(name: str) -> bool:
    return name.startswith("._") or name in (".DS_Store", "Thumbs.db", "desktop.ini")


def _read(name: str, size: int, opener: Callable[[], IO[bytes]], limit: int) -> bytes:
    """Return a file's content. Raise UserError if it is too large or damaged."""
    if size > limit:
        raise UserError(
            f"{name} is {size:,} bytes, over the limit of {limit:,} for one file. Get a smaller "
            "copy, or raise c.Grader.file_mb."
        )
    try:
        with opener() as stream:
            data = stream.read(size + 1)  # bounded, because a zip can lie about a size
    except DAMAGE as error:
        raise UserError(f"{name} cannot be read ({error}). Get a new copy.") from error
    if len(data) != size:
        raise UserError(f"{name} is damaged, or changed while being read. Get a new copy.")
    return data


def _list_folder(root: Path, limits: SizeLimits) -> Listing:
    """List everything under a folder, without following links."""
    listing, pending = Listing(limits), [root]
    while pending:
        folder = pending.pop()
        try:
            for path in sorted(folder.iterdir()):
                status = path.lstat()
                if not stat.S_ISDIR(status.st_mode):
                    name, opener = path.relative_to(root).as_posix(), partial(_open_file, path)
                    listing.add(name, status.st_size, stat.S_ISREG(status.st_mode), opener)
                elif not _is_hidden(path.name):
                    pending.append(path)
        except OSError as error:
            listing.skipped.append(f"{folder}: {error.strerror}")
        if len(listing.entries) > MAX_ENTRIES:
            raise UserError(f"{root} has over {MAX_ENTRIES:,} files. Is it the right folder?")
    return listing


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open_zip(name: str, source: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except DAMAGE as error:
        raise UserError(f"{name} cannot be opened as a zip ({error}). Get a new copy.") from error


def _list_zip(
    name: str,
    archive: zipfile.ZipFile,
    open_member: Callable[[zipfile.ZipInfo], IO[bytes]],
    limits: SizeLimits,
) -> Listing:
    """List a zip's members. Raise UserError if it would unpack to more than the limits allow."""
    members = archive.infolist()
    total = sum(info.file_size for info in members)
    if len(members) > MAX_ENTRIES or total > limits.archive_bytes:
        raise UserError(
            f"{name} unpacks to {total:,} bytes in {len(members):,} files, over the limit of "
            f"{limits.archive_bytes:,} bytes or {MAX_ENTRIES:,} files. Split it, or raise "
            "c.Grader.archive_mb."
        )

    def opener(info: zipfile.ZipInfo) -> IO[bytes]:
        if info.flag_bits & ENCRYPTED:
            raise ValueError("it is encrypted")
        # zipfile cannot bound how far the other methods inflate.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is not compressed in the standard way, deflate")
        return open_member(info)

    listing = Listing(limits)
    for info in members:
        path = info.filename
        if not info.flag_bits & UTF8_NAME:
            with suppress(UnicodeError):  # macOS and some LMSs write UTF-8 without saying so
                path = path.encode("cp437").decode()
        if "/" not in path:  # a backslash separates folders only in a zip made on Windows
            path = path.replace("\\", "/")
        if not path.endswith("/"):
            regular = not stat.S_ISLNK(info.external_attr >> 16)
            listing.add(path, info.file_size, regular, partial(opener, info))
    return listing


def read_upload(file: File) -> Upload:
    """Return the file's content for the grader, or the reason why it cannot be read."""
    try:
        return Upload(file.name, file.read(), folder=file.folder)
    except UserError as error:
        return Upload(file.name, problem=str(error), folder=file.folder)


def read_uploads(folder: Path, settings: Settings) -> list[Upload]:
    """Return what one student has in a folder. Its files are found as they are in a download."""
    limits = SizeLimits.from_settings(settings)
    with open_listing(folder, limits) as listing:
        entries = [e for e in sorted(listing.entries, key=str) if str(e) != "timestamp.txt"]
        found = [file for entry in entries for file in unzip(entry.file, limits, [])]
    return list(map(read_upload, found))
