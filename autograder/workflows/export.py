"""`autograder export LESSON`: the marks as a CSV, and the pages brought up to date with them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from autograder import files
from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.allowances import follow_lms
from autograder.gradebook.book import open_gradebook
from autograder.gradebook.database import connected, locked
from autograder.gradebook.lessons import doubts_about
from autograder.gradebook.reading import nothing_graded
from autograder.gradebook.rows import Standing
from autograder.gradebook.standings import standings
from autograder.integrations.lms.plain import plain_csv
from autograder.integrations.lms.returns import grade_steps
from autograder.integrations.lms.sheets import Mark, Sheet, fill, read_sheet
from autograder.reports.publishing import write_pages
from autograder.reports.terminal import about_students

_TWICE = "Late penalties are already deducted. A late policy in Canvas would deduct them again."


@dataclass(frozen=True)
class Sent:
    """What to tell the instructor about a file that leaves the course folder."""

    headline: str
    warnings: list[str]
    steps: list[str] = field(default_factory=list)


def export_marks(
    course: Course, lesson: str, output: Path, sheet: Sheet | None, column: str | None = None
) -> Sent:
    """Write the plain CSV, or the upload for a sheet."""
    if sheet:
        require_replaceable(output, _is_sheet)
    else:
        require_replaceable(output, is_plain_export, "Pass --sheet, or choose another name.")
    with locked(course):
        if sheet:
            _follow_sheet(course, lesson, sheet, column)
        rows, warnings = refreshed(course, lesson)
    if sheet:
        content, doubts = fill(sheet, lesson, list(map(_mark, rows)), column)
        is_penalised = sheet.kind == "Canvas" and any(row.late_penalty for row in rows)
        warnings += doubts + [_TWICE] * is_penalised
    else:
        header = ["student_id", "name", "status", "score", "max_score"]
        header += [*(item.name for item in rows[0].items), "days_late", "late_penalty", "lms_late"]
        content = plain_csv(header, map(_cells, rows))
        warnings += ["--column does nothing without --sheet."] * bool(column)
    files.write(output, content)
    scored = sum(row.score is not None for row in rows)
    headline = f"Wrote {output}. {scored} of {len(rows)} students have a score."
    return Sent(headline, warnings, grade_steps(sheet) if sheet else [])


def require_replaceable(
    output: Path, is_earlier: Callable[[Path], bool], advice: str = "Choose another name."
) -> None:
    """Only an earlier file of the same kind is written over: any other may be the download."""
    if not output.exists():
        return
    if output.is_dir():
        raise UserError(f"{output} is a folder. Name the file to write.")
    if not (os.access(output, os.W_OK) and output.stat().st_mode & 0o222):
        raise UserError(f"{output} is read-only, and is kept as it is. Choose another name.")
    if not output.is_file() or (output.stat().st_size and not is_earlier(output)):
        raise UserError(f"{output} is not an earlier export, and is kept as it is. {advice}")


def is_plain_export(path: Path) -> bool:
    """Whether a file is one of our own CSVs."""
    return path.read_bytes().startswith(b"student_id,")


def _is_sheet(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".csv" or bool(read_sheet(path))
    except UserError:
        return False


def refreshed(course: Course, lesson: str) -> tuple[list[Standing], list[str]]:
    """Bring the penalties and pages up to date, and return the rows with any warnings."""
    rows = standings(course, lesson)
    if not any(row.report or row.score is not None or row.timing.handed_in for row in rows):
        raise nothing_graded(lesson)
    if any(row.report for row in rows):  # what only nbgrader has graded is left as it is
        with open_gradebook(course, lesson) as book:
            book.save_penalties(rows := standings(course, lesson))
    write_pages(course, lesson, rows)
    return rows, [*doubts_about(course, lesson), *warnings_about(rows)]


def warnings_about(rows: list[Standing]) -> list[str]:
    """Whatever makes one of these marks less than final."""
    warnings = about_students((row, remark) for row in rows for remark in _remarks(row))
    if waiting := sum(row.status == "needs_marking" for row in rows):
        warnings.append(
            f"Written answers are still unmarked for {waiting} of {len(rows)} students, whose "
            "scores are only those so far."
        )
    return warnings


def _remarks(row: Standing) -> list[str]:
    if row.status in ("missing", "excused"):
        return ["They are excused, so their work has no score."] if row.report else []
    if row.score is None:
        status = row.status.replace("_", " ")
        return [" ".join([f"The score is blank ({status}).", *row.attention[:1]])]
    return row.attention


def _follow_sheet(course: Course, lesson: str, sheet: Sheet, column: str | None) -> None:
    """An extension or an excusal may have been granted since the work was graded."""
    rows = [row for row in standings(course, lesson) if row.report]
    ids = {p.student_id: row.student_id for row in rows if (p := sheet.by_lms_id.get(row.lms_id))}
    due_dates = {ids.get(k, k): v for k, v in sheet.due_dates(course.settings.zone).items()}
    excusals = {ids.get(k, k): v for k, v in sheet.excusals(lesson, column).items()}
    # On another assignment's worksheet, nobody has the participant id that they were graded under.
    if ids or sheet.kind != "Moodle":
        with connected(course) as database:
            follow_lms(database, lesson, sheet.kind, due_dates, excusals)


def _mark(row: Standing) -> Mark:
    name, is_excused = row.origin.name or row.name, row.status == "excused"
    return Mark(row.student_id, row.lms_id, row.score, row.max_score, name, row.aliases, is_excused)


def _cells(row: Standing) -> list[str | float | None]:
    cells: list[str | float | None] = [row.student_id, row.name, row.status, row.score]
    scores = [None if row.score is None else item.score for item in row.items]
    late = [row.days_late, row.late_penalty] if row.score is not None else [None, None]
    return [*cells, row.max_score, *scores, *late, "late" if row.flagged_late else None]
