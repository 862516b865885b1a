"""This module writes the feedback pages and the class report into the course folder."""

from collections.abc import Sequence
from pathlib import Path

from autograder import files
from autograder.course.assignment import Assignment
from autograder.gradebook.manual_marks import read_ticks
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.submitted import copy_receipts
from autograder.reports.class_report import render_class_page, report_path
from autograder.reports.feedback import render_feedback_page


def render_feedback(assignment: Assignment, row: StudentGrade) -> str:
    """Render one student's feedback on the whole assignment, as a self-contained page."""
    return render_feedback_page(assignment, row, read_ticks(assignment, [row]))


def write_pages(
    assignment: Assignment, rows: Sequence[StudentGrade], unplaced: Sequence[str] | None = None
) -> Path:
    """Write everyone's feedback and the class report, and return the report's path.

    A submission that waits to be graded again keeps the page that it has.
    """
    ticks = read_ticks(assignment, rows)
    for row in rows:
        if row.report and row.status != "ungraded":
            page = render_feedback_page(assignment, row, ticks)
            folder = assignment.folder("feedback", row.student_id)
            # nbgrader's exchange returns a page only under the name of a notebook.
            for notebook in assignment.outline.templates:
                files.write(folder / f"{notebook}.html", page)
            copy_receipts(assignment, row.student_id, "feedback")
    report = report_path(assignment)
    listed = report.with_suffix(".unplaced.txt")  # so that an export does not forget them
    if unplaced is not None:
        files.write(listed, "\n".join(unplaced))
    unplaced = listed.read_text("utf-8").splitlines() if listed.exists() else []
    files.write(report, render_class_page(assignment, rows, unplaced, ticks))
    return report
