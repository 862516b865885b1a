"""`autograder gradescope`."""

from autograder.cli.common import PREPARE, Lesson, app, short
from autograder.reports.terminal import say


@app.command(rich_help_panel=PREPARE)
def gradescope(lesson: Lesson) -> None:
    """Build an autograder zip for Gradescope."""
    from autograder.course.catalogue import Course
    from autograder.integrations.gradescope import build_zip

    course = Course.here()
    say(f"Built {short(build_zip(course, course.require(lesson)))}")
