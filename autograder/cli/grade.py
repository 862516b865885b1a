"""`autograder grade`."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.common import WEEK, Lesson, Sheet, app, short, warn
from autograder.errors import UserError
from autograder.reports import terminal
from autograder.reports.terminal import say


@app.command(rich_help_panel=WEEK)
def grade(
    lesson: Lesson,
    source: Annotated[Path, typer.Argument(help="An LMS zip, a folder or a notebook.")] = Path(
        "submitted"
    ),
    sheet: Sheet = None,
    due: Annotated[str | None, typer.Option(help="For example '2027-03-01 23:59'.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
) -> None:
    """Grade a class into the gradebook, with feedback and a class report."""
    from rich.console import Console
    from rich.progress import Progress

    from autograder.course.catalogue import Course
    from autograder.grading.batch import Workers
    from autograder.integrations.lms.sheets import read_sheet
    from autograder.integrations.lms.times import parse_time

    course = Course.here()
    lesson = course.require(lesson)
    deadline = parse_time(due, course.settings.zone) if due else None
    if due and not deadline:
        raise UserError(f"'{due}' is not one clear moment. Write it like '2027-03-01 23:59'.")
    roster = read_sheet(sheet) if sheet else None
    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    with Workers(course, lesson, scheduler) as workers, progress:
        task = progress.add_task("Grading", total=None)
        from autograder.workflows.grade import grade_class  # while the workers start

        def advance(done: int, total: int) -> None:
            progress.update(task, completed=done, total=total)

        summary = grade_class(course, lesson, source, workers, roster, deadline, advance)
    warn(summary.warnings)
    say(f"Graded {lesson} from {source} ({summary.kind}). Submissions: {summary.count}", "bold")
    terminal.show_class(summary.rows)
    terminal.show_list("Not placed", summary.unplaced)
    terminal.show_list("Marks that changed", summary.changes, in_full=True)
    say(f"\nFeedback is in feedback/, and the class report is {short(summary.report)}")
