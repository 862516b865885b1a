"""`autograder export`: the marks as a CSV, and the pages brought up to date with them."""

from pathlib import Path

from autograder import files
from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.book import open_gradebook
from autograder.gradebook.database import locked
from autograder.gradebook.rows import Standing
from autograder.gradebook.standings import standings
from autograder.integrations.lms.plain import plain_csv
from autograder.integrations.lms.sheets import Mark, Sheet
from autograder.reports.publishing import write_pages


def export_marks(
    course: Course, lesson: str, output: Path, sheet: Sheet | None, column: str | None = None
) -> tuple[list[Standing], list[str]]:
    """Write the CSV, and return its rows and what the instructor should know before uploading."""
    if output.is_dir():
        raise UserError(f"{output} is a folder. Name the CSV file to write.")
    if not sheet and output.is_file() and output.read_bytes()[:11] not in (b"student_id,", b""):
        raise UserError(f"{output} is not an earlier export. Pass --sheet, or choose another name.")
    with locked(course), open_gradebook(course, lesson) as book:
        rows = standings(course, lesson)
        book.save_penalties(rows)
        if not any(row.report for row in rows):
            raise UserError(f"Nothing has been graded in {lesson}. Run `autograder grade` first.")
        write_pages(course, lesson, rows)
    warnings = [
        f"{row.label} is {row.status.replace('_', ' ')}, so the score is blank."
        for row in rows
        if row.score is None and row.status != "missing"
    ]
    warnings += [
        f"{row.label} has {item.score:g} for {item.name}, above its maximum. It counts in full."
        for row in rows
        for item in row.items
        if item.is_over_maximum
    ]
    if waiting := sum(row.status == "needs_marking" for row in rows):
        warnings.append(
            f"Written answers are still unmarked for {waiting} of {len(rows)} students, whose "
            "scores are only those so far."
        )
    if sheet:
        marks = [Mark(row.student_id, row.lms_id, row.score, row.max_score) for row in rows]
        content, doubts = sheet.fill(lesson, marks, column)
        warnings += doubts
    else:
        header = ["student_id", "name", "status", "score", "max_score"]
        header += [*(item.name for item in rows[0].items), "days_late", "late_penalty", "lms_late"]
        content = plain_csv(header, map(_cells, rows))
    files.write(output, content)
    return rows, warnings


def _cells(row: Standing) -> list[str | float | None]:
    cells: list[str | float | None] = [row.student_id, row.name, row.status, row.score]
    scores = [None if row.score is None else item.score for item in row.items]
    late = [row.days_late, row.late_penalty] if row.score is not None else [None, None]
    return [*cells, row.max_score, *scores, *late, "late" if row.flagged_late else None]
