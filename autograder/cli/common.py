"""What the commands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from autograder.reports.terminal import say

app = typer.Typer(
    help="Build, check and grade the linear regression course.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Lesson = Annotated[str, typer.Argument(help="For example 04_ridge.")]
Lessons = Annotated[list[str] | None, typer.Argument(help="All of them, if none is named.")]
Sheet = Annotated[Path | None, typer.Option(help="The grade sheet from Canvas or Moodle.")]

# The groups in --help.
TRY, PREPARE, WEEK, TERM = "To try it", "Before a lesson", "When work comes in", "Through the term"


def warn(warnings: Sequence[str | None]) -> None:
    for warning in filter(None, warnings):
        say(f"Warning: {warning}", "yellow", error=True)


def short(path: Path) -> str:
    return os.path.relpath(path)
