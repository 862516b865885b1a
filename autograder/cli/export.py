"""`autograder export`."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.common import WEEK, Sheet, app, keeping, short, show_sent
from autograder.errors import UserError
from autograder.reports.terminal import say


@app.command(rich_help_panel=WEEK)
def export(
    lesson: Annotated[str | None, typer.Argument(help="The whole term, if none is named.")] = None,
    output: Annotated[Path, typer.Option(help="The CSV file to write.")] = ...,  # type: ignore[assignment]
    sheet: Sheet = None,
    column: Annotated[str | None, typer.Option(help="The sheet's column to fill in.")] = None,
) -> None:
    """Write a lesson's marks, or the term's, as a CSV, and bring the reports up to date."""
    from autograder.course.catalogue import Course
    from autograder.integrations.lms.sheets import read_sheet
    from autograder.workflows.export import export_marks
    from autograder.workflows.term import export_term, term_report

    course = Course.here()
    if not lesson and (sheet or column):
        raise UserError("A sheet is filled in one lesson at a time. Name the lesson.")
    with keeping(f"The marks are kept, and no half of {output} was written. Export again."):
        if lesson:
            lesson, roll = course.require(lesson), read_sheet(sheet) if sheet else None
            show_sent(export_marks(course, lesson, output, roll, column))
        else:
            show_sent(export_term(course, output))
            say(f"The term report is {short(term_report(course))}")
