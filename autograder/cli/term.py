"""This module defines the commands under "Through the term" in --help."""

from typing import Annotated

import typer

from autograder.cli.common import (
    RAN_IN_KERNEL,
    TERM,
    LessonName,
    LessonNames,
    StudentId,
    Unconfined,
    Yes,
    app,
    explain_if_stopped,
    open_course,
    warn,
)
from autograder.errors import UserError
from autograder.gradebook.student_grade import label_of
from autograder.reports.terminal import say, show_list

student_commands = typer.Typer(help="List, merge and remove students.", no_args_is_help=True)
app.add_typer(student_commands, name="students", rich_help_panel=TERM)

_KEEP_MINE = typer.Option("--keep-mine", help="Settle each clash in favour of your version.")
_HANDED_IN = typer.Option("--handed-in", help="Also upgrade lessons whose work has come in.")
_DROP_LMS_DATE = typer.Option("--drop-lms-date", help="Drop their own due date from the LMS.")
_DRY_RUN = typer.Option("--dry-run", help="Only say what would change.")


@app.command(rich_help_panel=TERM)
def extend(
    lesson: Annotated[str, typer.Argument(help="A lesson, or 'all' for a standing extension.")],
    student: StudentId,
    days: Annotated[
        float | None, typer.Option(min=0, max=3650, help="0 removes the extension.")
    ] = None,
    drop_lms_date: Annotated[bool, _DROP_LMS_DATE] = False,
) -> None:
    """Give one student a later due date, before or after their work comes in."""
    from autograder.workflows import students

    if days is None and not drop_lms_date:
        raise UserError("Say how long the extension is, as in `--days 2`.")
    if days is not None and not days >= 0:  # NaN passes the option's own range check
        raise UserError("--days must be a number.")
    course = open_course()
    is_standing = lesson.casefold() == "all" and lesson not in course.assignment_names()
    assignment = None if is_standing else course.require_assignment(lesson)
    if drop_lms_date:
        if not assignment:
            raise UserError("A due date from the LMS belongs to one lesson. Name that lesson.")
        message, warnings = students.drop_lms_date(assignment, student)
        warn(warnings)
        say(message)
    if days is None:
        return
    message, warnings = students.extend(course, assignment, student, days)
    warn(warnings)
    say(message)


@app.command(rich_help_panel=TERM)
def excuse(
    lesson: LessonName,
    student: StudentId,
    undo: Annotated[bool, typer.Option("--undo", help="Count the lesson again.")] = False,
) -> None:
    """Leave a lesson out of one student's marks."""
    from autograder.workflows import students

    assignment = open_course().require_assignment(lesson)
    message, warnings = students.excuse(assignment, student, is_excused=not undo)
    warn(warnings)
    say(message)


@app.command(rich_help_panel=TERM)
def explain(lesson: LessonName, student: StudentId) -> None:
    """Show how one student's mark came about: each part, any penalty, and the term."""
    from autograder.reports.explanation import explain_grade
    from autograder.workflows.students import explain_term, read_student_grade

    assignment = open_course().require_assignment(lesson)
    row = read_student_grade(assignment, student)
    (title, lines), *sections = explain_grade(assignment, row)
    sections.append(("The term", explain_term(assignment.course, row.student_id)))
    _show_section(title, lines)
    for title, lines in sections:
        if lines:
            _show_section(f"\n{title}", lines)


@app.command(rich_help_panel=TERM)
def attempts(
    lesson: LessonName,
    student: StudentId,
    use: Annotated[int | None, typer.Option(metavar="N", help="Make this attempt count.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back --use.")] = False,
    allow_unconfined: Unconfined = False,
) -> None:
    """List all that a student has handed in, oldest first, or choose the attempt that counts."""
    from autograder.workflows.attempts import choose_attempt, list_attempts
    from autograder.workflows.students import find

    if undo and use is not None:
        raise UserError("Give --use or --undo, not both.")
    course = open_course(allow_unconfined)
    assignment, found = course.require_assignment(lesson), find(course, student)
    changes = []
    if undo or use is not None:
        with explain_if_stopped("Nothing is lost. Run the command again to finish."):
            changes = choose_attempt(assignment, found.id, use).changes
    sections = list_attempts(assignment, found.id)
    say(f"{label_of(found.id, found.name)} in {assignment.name}. Attempts: {len(sections)}")
    for title, lines in sections:
        _show_section(f"\n{title}", lines)
    show_list("Marks that changed", changes, in_full=True)


def _show_section(title: str, lines: list[str]) -> None:
    say(title, "bold")
    for line in lines:
        say(f"  {line}")


@student_commands.command("list")
def list_() -> None:
    """List everyone, and the names that have more than one id."""
    from autograder.workflows.students import list_students

    lines, namesakes = list_students(open_course())
    for line in lines or ["There are no students yet. `autograder grade` adds them."]:
        say(line)
    show_list("Same name: if it is one student, merge the ids", namesakes, in_full=True)


@student_commands.command()
def merge(
    old: Annotated[str, typer.Argument(help="The id that goes.")],
    new: Annotated[str, typer.Argument(help="The id that stays.")],
    keep: Annotated[
        str | None, typer.Option(help="The id whose work counts where both have some.")
    ] = None,
) -> None:
    """Make two ids one student. Work that comes in later under either is theirs."""
    from autograder.workflows import students

    course = open_course()
    with explain_if_stopped("Nothing is lost. Run the command again to finish."):
        merged = students.merge(course, old, new, keep)
    say(f"{old} is now {merged}.")
    warn(students.warn_of_excused_work(course, merged))


@student_commands.command()
def remove(student: StudentId, yes: Yes = False) -> None:
    """Delete all that the course folder holds about a student, after asking."""
    from autograder.workflows import students

    course = open_course()
    found = students.find(course, student)
    who = label_of(found.id, found.name)
    deletions = students.list_deletions(course, found)
    show_list(f"Removing {who} deletes, for good", deletions, in_full=True)
    if not (yes or typer.confirm("Delete all this?")):
        say("Nothing was deleted.")
        raise typer.Exit(1)
    with explain_if_stopped("Other students' marks are kept. Run the command again to finish."):
        students.remove(course, found)
    say("Removed. Downloads, sheets, exports and backups that you keep are for you to delete.")


@app.command(rich_help_panel=TERM)
def upgrade(
    lessons: LessonNames = None,
    keep_mine: Annotated[bool, _KEEP_MINE] = False,
    handed_in: Annotated[bool, _HANDED_IN] = False,
    dry_run: Annotated[bool, _DRY_RUN] = False,
) -> None:
    """Bring the course's lessons up to the installed kit, keeping your edits."""
    from autograder.workflows.upgrade import Choices, upgrade_course

    choices = Choices(lessons or [], keep_mine=keep_mine, handed_in=handed_in, dry_run=dry_run)
    outcomes = []
    for outcome in upgrade_course(open_course(), choices):
        say(f"{outcome.lesson}: {outcome.summary}", "yellow" if outcome.clashes else None)
        for clash in outcome.clashes:
            say(f"  Clash in {clash}")
        outcomes.append(outcome)
    if not outcomes:
        say("This course has no lessons that were copied from the kit, so nothing was changed.")
    elif dry_run:
        say("\nThis was a dry run: nothing was changed.")
        return
    if any(outcome.state in ("upgraded", "added") for outcome in outcomes):
        say("\nThe new handouts are in dist/, and what they replace is in upgrade/before/.")
        say(RAN_IN_KERNEL)
    if any(outcome.clashes for outcome in outcomes):
        say(
            "\nYour side of each clash was kept, and the kit's is in upgrade/kit/. Copy over what "
            "you want of it, then run `autograder upgrade --keep-mine`."
        )
