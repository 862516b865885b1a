"""Lists the files in a zip or a folder, to be read later and never past a limit."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from autograder.errors import UserError

MAX_ENTRIES = 100_000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)
ENCRYPTED, UTF8_NAME = 0x1, 0x800  # a zip entry's flag bits


@dataclass(frozen=True)
class File:
    """`name` never has a folder in it. `read` raises UserError."""

    name: str
    size: int
    read: Callable[[], bytes]
    folder: str = ""  # where it lay in the download, with slashes
    address: str = ""  # what the LMS needs in a file's name to return it to the same student


@dataclass(frozen=True)
class Entry:
    """A file, and the folders around it."""

    folders: tuple[str, ...]
    file: File

    def __str__(self) -> str:
        return "/".join((*self.folders, self.file.name))


@dataclass(frozen=True)
class SizeLimits:
    """The most that one file, and a whole archive, may hold."""

    file_bytes: int
    archive_bytes: int


@dataclass
class Listing:
    """The files that can be read, and a reason for each that cannot."""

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
        elif any(map(_is_hidden, folders)) or _is_litter(name):
            pass
        elif not regular:
            self.skipped.append(f"{path}: links and special files are not followed")
        else:
            read = partial(_read, name, size, opener, self.limits.file_bytes)
            self.entries.append(Entry(tuple(folders), File(name, size, read, "/".join(folders))))


@contextmanager
def open_listing(path: Path, limits: SizeLimits) -> Iterator[Listing]:
    """The files of a folder or a zip, or one notebook."""
    if path.is_dir():
        yield _list_folder(path, limits)
    elif path.is_file() and path.suffix.lower() == ".ipynb":
        listing = Listing(limits)
        listing.add(path.name, path.stat().st_size, True, partial(_open_file, path))
        yield listing
    elif path.is_file() and path.suffix.lower() == ".csv":
        raise UserError(f"{path.name} is a sheet. Give the download first, then --sheet {path}.")
    elif path.is_file():
        with _open_zip(path.name, path) as archive:
            yield _list_zip(path.name, archive, archive.open, limits)
    else:
        raise UserError(f"There is no zip or folder at {path}. Check the path.")


def stored_file(path: Path, name: str, size: int, limits: SizeLimits, address: str) -> File:
    """A file that is kept on disk under another name."""
    read = partial(_read, name, size, partial(_open_file, path), limits.file_bytes)
    return File(name, size, read, address=address)


def list_inner_zip(file: File, limits: SizeLimits) -> Listing:
    """A student's own zip. It is opened again for each read, so that it is not kept in memory."""

    def reopen() -> zipfile.ZipFile:
        return _open_zip(file.name, io.BytesIO(file.read()))

    return _list_zip(file.name, reopen(), lambda info: reopen().open(info), limits)


def _is_hidden(folder: str) -> bool:
    return folder.startswith(".") or folder == "__MACOSX"


def _is_litter(name: str) -> bool:
    return name.startswith("._") or name in (".DS_Store", "Thumbs.db", "desktop.ini")


def _read(name: str, size: int, opener: Callable[[], IO[bytes]], limit: int) -> bytes:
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
            with suppress(UnicodeError):  # Canvas and macOS write UTF-8 without saying so
                path = path.encode("cp437").decode()
        if "/" not in path:  # Windows parts folders with a backslash; elsewhere it is in a name
            path = path.replace("\\", "/")
        if not path.endswith("/"):
            regular = not stat.S_ISLNK(info.external_attr >> 16)
            listing.add(path, info.file_size, regular, partial(opener, info))
    return listing
