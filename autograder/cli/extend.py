"""`autograder extend`."""

from typing import Annotated

import typer

from autograder.cli.common import TERM, Lesson, app
from autograder.reports.terminal import say


@app.command(rich_help_panel=TERM)
def extend(
    lesson: Lesson,
    student: Annotated[str, typer.Argument(help="The student's id.")],
    days: Annotated[float, typer.Option(min=0, max=3650, help="0 removes the extension.")],
) -> None:
    """Give one student a later due date. It counts from the next export."""
    from autograder.course.catalogue import Course
    from autograder.gradebook.book import open_gradebook

    course = Course.here()
    with open_gradebook(course, course.require(lesson)) as book:
        book.extend(student, days)
    say(f"Extension for {student}, in days: {days:g}")
