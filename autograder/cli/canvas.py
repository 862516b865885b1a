"""This module defines the commands `autograder canvas pull` and `autograder canvas push`."""

from typing import Annotated

import typer

from autograder.cli.common import (
    GRADING,
    LessonName,
    Unconfined,
    Yes,
    app,
    explain_if_stopped,
    open_course,
    warn,
)
from autograder.cli.grading import MARKS_KEPT, show_progress, show_summary
from autograder.errors import UserError
from autograder.reports.terminal import say, show_list, show_steps

commands = typer.Typer(
    help="Work from Canvas, and marks to it, with the token in CANVAS_TOKEN.", no_args_is_help=True
)
app.add_typer(commands, name="canvas", rich_help_panel=GRADING)

Address = Annotated[
    str | None, typer.Argument(help="The assignment's address in your browser. Needed only once.")
]
_SENT = "What Canvas has received stays there. Push again to send the rest: nothing is doubled."


@commands.command()
def pull(lesson: LessonName, address: Address = None, allow_unconfined: Unconfined = False) -> None:
    """Fetch and grade an assignment's work, with its times, due dates, groups and excusals."""
    from autograder.grading.batch import Workers
    from autograder.workflows.canvas import open_assignment, pull_and_grade

    assignment = open_course(allow_unconfined).require_assignment(lesson)
    canvas = open_assignment(assignment, address)
    with (
        explain_if_stopped(MARKS_KEPT),
        Workers(assignment) as workers,
        show_progress("Pulling") as advance,
    ):
        summary = pull_and_grade(assignment, canvas, workers, advance)
    show_summary(assignment, summary)


@commands.command()
def push(lesson: LessonName, address: Address = None, yes: Yes = False) -> None:
    """Send final marks and feedback, after showing what would change and asking."""
    from autograder.workflows.canvas import open_assignment, plan_push, send_changes

    assignment = open_course().require_assignment(lesson)
    canvas = open_assignment(assignment, address)
    with explain_if_stopped("Nothing was sent."):
        plan = plan_push(assignment, canvas)
    warn(plan.warnings)
    if not plan.changes:
        say(f"There is nothing new to send to '{plan.title}'.")
        return
    show_list(f"Changes to '{plan.title}' in Canvas", map(str, plan.changes), in_full=True)
    seen = "" if plan.is_hidden else " Students will see them at once."
    if not (yes or typer.confirm(f"Send these?{seen}")):
        say("Nothing was sent.")
        raise typer.Exit(1)
    with explain_if_stopped(_SENT), show_progress("Sending") as advance:
        try:
            differences = send_changes(assignment, canvas, plan, advance)
        except UserError as error:
            raise UserError(f"{error} {_SENT}") from None
    if differences:
        show_list("Canvas differs from the plan", differences, in_full=True)
        raise UserError(
            f"Students for whom Canvas differs from the plan: {len(differences)}. It holds what "
            "was planned for everyone else. Mend the cause, then push again: nothing is doubled."
        )
    say(f"Sent, and read back from Canvas. Students changed: {len(plan.changes)}")
    hidden = "Students see nothing yet. In Grades, open the assignment's menu, then Post grades."
    show_steps([hidden] if plan.is_hidden else [])
