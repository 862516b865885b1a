"""`autograder export`."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.common import WEEK, Lesson, Sheet, app, warn
from autograder.reports.terminal import say


@app.command(rich_help_panel=WEEK)
def export(
    lesson: Lesson,
    output: Annotated[Path, typer.Option(help="The CSV file to write.")],
    sheet: Sheet = None,
    column: Annotated[str | None, typer.Option(help="The Canvas column to fill in.")] = None,
) -> None:
    """Write the marks as a CSV, and bring the feedback up to date with manual marks."""
    from autograder.course.catalogue import Course
    from autograder.integrations.lms.sheets import read_sheet
    from autograder.workflows.export import export_marks

    course = Course.here()
    lesson, roster = course.require(lesson), read_sheet(sheet) if sheet else None
    rows, warnings = export_marks(course, lesson, output, roster, column)
    warn(warnings)
    scored = sum(row.score is not None for row in rows)
    say(f"Wrote {output}. {scored} of {len(rows)} students have a score.")
