"""The `autograder` command. Each command imports what it needs, since nbgrader is slow to load."""

import contextlib
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from .errors import UserError
from .reports import terminal
from .reports.terminal import say

app = typer.Typer(
    help="Build, check and grade the linear regression course.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Lesson = Annotated[str, typer.Argument(help="For example 04_ridge.")]
Lessons = Annotated[list[str] | None, typer.Argument(help="All of them, if none is named.")]
Sheet = Annotated[Path | None, typer.Option(help="The grade sheet from Canvas or Moodle.")]

_DEMO_MARK = "SIMULATED.txt"


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny
    # jsonschema would spend two seconds on this optional module, for formats that nobody checks.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app()
    except (UserError, OSError) as error:
        say(f"Error: {error}", "red", error=True)
        sys.exit(2)


@app.command()
def check(
    notebooks: list[Path],
    lesson: Annotated[
        str | None, typer.Option(help="Recognised from the cells, if left out.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One report on each line.")] = False,
) -> None:
    """Grade notebooks, and store nothing. Exits with 0 if all have full automatic marks."""
    from .catalogue import Course
    from .grading import isolation_warning
    from .submissions import grade_file

    course = Course.here_or_bundled()
    lesson = lesson and course.require(lesson)
    for path in notebooks:
        if not path.is_file():
            raise UserError(
                f"{path} is a folder." if path.is_dir() else f"There is no file {path}."
            )
    _warn([isolation_warning(course)])
    all_full = True
    for path in notebooks:
        report = grade_file(course, path, lesson)
        all_full &= report.has_full_marks
        if as_json:
            print(json.dumps(report.to_json()), flush=True)
        else:
            terminal.show_report(report)
    raise typer.Exit(0 if all_full else 1)


@app.command()
def build(
    lessons: Lessons = None,
    check: Annotated[bool, typer.Option("--check", help="Only fail if a file is stale.")] = False,
) -> None:
    """Turn source/ into release/, solutions/ and a handout for each lesson in dist/."""
    from .catalogue import Course
    from .course import build as building

    course = Course.here()
    names = [course.require(name, "source") for name in lessons or course.lessons("source")]
    if not check:
        for name in names:
            say(f"Built {building.build(course, name).relative_to(course.root)}")
    elif stale := list(building.stale_files(course, names)):
        for path in stale:
            say(f"Stale: {path.relative_to(course.root)}", "red")
        say("Run `autograder build`, and delete the built folders of any lesson that has gone.")
        raise typer.Exit(1)
    else:
        say("release/ and solutions/ are up to date.")


@app.command()
def verify(
    lessons: Lessons = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds, from the course's on.")] = 1,
) -> None:
    """Prove that solutions pass, stubs fail, mistakes are named and no answer leaks."""
    from .catalogue import Course
    from .verify import verify_lesson

    course, tally, failed = Course.here(), Counter[str](), False
    tried = [(course.settings.seed + step) % 2**32 for step in range(seeds)]
    for name in [course.require(name) for name in lessons or course.lessons("source")]:
        problems = list(verify_lesson(course, name, tried, tally))
        failed |= bool(problems)
        say(f"{'✗' if problems else '✓'} {name}", "red" if problems else "green")
        for problem in problems:
            say(f"  {problem}")
    say(f"Tried {', '.join(f'{count} {what}' for what, count in tally.items())}.")
    raise typer.Exit(int(failed))


@app.command()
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

    from .batch import Workers
    from .catalogue import Course
    from .lms.sheets import read_sheet
    from .lms.times import parse_time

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
        from .course.intake import grade_class  # while the workers start

        def advance(done: int, total: int) -> None:
            progress.update(task, completed=done, total=total)

        summary = grade_class(course, lesson, source, workers, roster, deadline, advance)
    _warn(summary.warnings)
    say(f"Graded {lesson} from {source} ({summary.kind}). Submissions: {summary.count}", "bold")
    terminal.show_class(summary.rows)
    terminal.show_list("Not placed", summary.unplaced)
    terminal.show_list("Marks that changed", summary.changes, in_full=True)
    say(f"\nFeedback is in feedback/, and the class report is {_short(summary.report)}")


@app.command()
def export(
    lesson: Lesson,
    output: Annotated[Path, typer.Option(help="The CSV file to write.")],
    sheet: Sheet = None,
    column: Annotated[str | None, typer.Option(help="The Canvas column to fill in.")] = None,
) -> None:
    """Write the marks as a CSV, and bring the feedback up to date with manual marks."""
    from .catalogue import Course
    from .course.export import export_marks
    from .lms.sheets import read_sheet

    course = Course.here()
    lesson, roster = course.require(lesson), read_sheet(sheet) if sheet else None
    rows, warnings = export_marks(course, lesson, output, roster, column)
    _warn(warnings)
    scored = sum(row.score is not None for row in rows)
    say(f"Wrote {output}. {scored} of {len(rows)} students have a score.")


@app.command()
def extend(
    lesson: Lesson,
    student: Annotated[str, typer.Argument(help="The student's id.")],
    days: Annotated[float, typer.Option(min=0, max=3650, help="0 removes the extension.")],
) -> None:
    """Give one student a later due date. It counts from the next export."""
    from .catalogue import Course
    from .course.gradebook import open_gradebook

    course = Course.here()
    with open_gradebook(course, course.require(lesson)) as book:
        book.extend(student, days)
    say(f"Extension for {student}, in days: {days:g}")


@app.command()
def gradescope(lesson: Lesson) -> None:
    """Build an autograder zip for Gradescope."""
    from .catalogue import Course
    from .gradescope import build_zip

    course = Course.here()
    say(f"Built {_short(build_zip(course, course.require(lesson)))}")


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a new course folder, with a private seed."""
    from .scaffold import new_course

    new_course(folder)
    say(f"The course is ready in {folder}. Run `autograder build` there for the handouts.")


@app.command()
def demo() -> None:
    """Grade a simulated class of 60 in the folder demo-course, and export its marks."""
    from .catalogue import Course
    from .course.gradebook import open_gradebook
    from .course.standings import standings
    from .scaffold import new_course
    from .simulation import LESSON, write_canvas_download

    root = Path("demo-course").resolve()
    if (root / _DEMO_MARK).exists():
        shutil.rmtree(root)
    new_course(root)
    (root / _DEMO_MARK).write_text("Everyone here is simulated. The next demo replaces it all.\n")
    with contextlib.chdir(root):
        course = Course.here()
        download, sheet = write_canvas_download(course, Path())
        say(f"A simulated class. In {root.name}/, the instructor runs two commands.")
        say(f"\n$ autograder grade {LESSON} {download} --sheet {sheet}", "cyan")
        grade(LESSON, download, sheet)
        say(f"\n$ autograder export {LESSON} --sheet {sheet} --output upload.csv", "cyan")
        export(LESSON, Path("upload.csv"), sheet)
        say("\nThe first dozen automatic marks, with their reasons", "bold")
        with open_gradebook(course, LESSON) as book:
            terminal.show_marks(standings(book)[:12])
    say(f"\nOpen {root.name}/reports/{LESSON}.html, which links to each student's feedback.")


def _warn(warnings: Sequence[str | None]) -> None:
    for warning in filter(None, warnings):
        say(f"Warning: {warning}", "yellow", error=True)


def _short(path: Path) -> str:
    return os.path.relpath(path)
