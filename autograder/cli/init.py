"""`autograder init`."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.common import PREPARE, app
from autograder.reports.terminal import say


@app.command(rich_help_panel=PREPARE)
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a new course folder, with a private seed."""
    from autograder.workflows.init import new_course

    new_course(folder)
    say(f"The course is ready in {folder}. Run `autograder build` there for the handouts.")
