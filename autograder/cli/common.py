"""This module holds what the commands share: the app, common parameters and error messages."""

import contextlib
import errno
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.errors import UserError
from autograder.reports.terminal import say

if TYPE_CHECKING:
    from autograder.course.course import Course

app = typer.Typer(
    help="Build, grade and mark Jupyter assignments: our lessons, your own, and nbgrader's.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

LessonName = Annotated[str, typer.Argument(help="For example 04_ridge.")]
LessonNames = Annotated[list[str] | None, typer.Argument(help="All of them, if none is named.")]
Sheet = Annotated[Path | None, typer.Option(help="The grade sheet from your LMS: CSV or .xlsx.")]
StudentId = Annotated[str, typer.Argument(metavar="STUDENT", help="The student's id.")]
Unconfined = Annotated[
    bool,
    typer.Option(
        "--allow-unconfined", help="Run the notebooks even if this system cannot confine them."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]

# The panels of --help.
TRYING = "To try it"
AUTHORING = "Before a lesson"
GRADING = "When work comes in"
TERM = "Through the term"

RAN_IN_KERNEL = (
    "To fill solutions/, the solutions ran in a real kernel, with your account's access."
)

_ADVICE = dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space.")
_ADVICE |= dict.fromkeys(
    (errno.EACCES, errno.EPERM, errno.EROFS), "Change its permissions, or choose another place."
)


class Interrupted(UserError):
    """The user pressed Ctrl-C. The message says what was kept."""


def open_course(allow_unconfined: bool = False) -> "Course":
    """Open the course in the working folder. The import is late, so that --help stays quick."""
    from autograder.course.course import Course

    course = Course.here()
    if allow_unconfined:
        course.allow_unconfined()
    return course


def warn(warnings: Sequence[str | None]) -> None:
    """Print warnings on stderr, apart from the results. Empty ones are skipped."""
    for warning in filter(None, warnings):
        say(f"Warning: {warning}", "yellow", error=True)


class _WarningPrinter(logging.Handler):
    """This handler prints what the lower layers log, like any other warning."""

    def emit(self, record: logging.LogRecord) -> None:
        warn([record.getMessage()])


logging.getLogger("autograder").addHandler(_WarningPrinter(logging.WARNING))


def shorten_path(path: Path) -> str:
    """Return a path as the user would type it."""
    return os.path.relpath(path) if path.drive == Path.cwd().drive else str(path)


def describe_os_error(error: OSError) -> str:
    """Return why a file could not be read or written, and what to do about it."""
    name = os.fsdecode(error.filename2 or error.filename or "")
    folder, base = os.path.split(name)
    if base.endswith(".partial"):  # what `files.write` calls a file until it is whole
        name = os.path.join(folder, base[1:].removesuffix(".partial"))
    advice = _ADVICE.get(error.errno or 0, "Check the path." if name else "")
    return f"{error.strerror or error}{f': {name}' if name else ''}. {advice}".rstrip()


@contextlib.contextmanager
def explain_if_stopped(kept: str) -> Iterator[None]:
    """Report a file error or Ctrl-C in this block, and add `kept`, which says what is not lost."""
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(f"Interrupted. {kept}") from None
    except OSError as error:
        raise UserError(f"{describe_os_error(error)} {kept}") from error
