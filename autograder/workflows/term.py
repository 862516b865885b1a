"""`autograder export` with no lesson: the term's table, and the term report."""

from pathlib import Path

from autograder import files
from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.lessons import doubts_about, students_by_lesson
from autograder.gradebook.rows import Standing
from autograder.gradebook.standings import standings
from autograder.integrations.lms.plain import plain_csv
from autograder.reports.term import StudentTerm, by_student, term_page
from autograder.workflows.export import Sent, is_plain_export, require_replaceable, warnings_about

# The columns that say why a lesson's cell is blank, or not final.
_REASONS = {
    "missing": ["missing"],
    "excused": ["excused"],
    "unmarked": ["needs_marking"],
    "ungraded": ["ungraded", "unreadable", "grader_error"],
}


def term_report(course: Course) -> Path:
    """Where the term report is written."""
    return course.root / "reports" / "term.html"


def export_term(course: Course, output: Path) -> Sent:
    """Write the table and the report. The gradebook is only read."""
    require_replaceable(output, is_plain_export)
    lessons = read_term(course)
    if not lessons:
        raise UserError("Nothing has been graded. Run `autograder grade LESSON` first.")
    students = by_student(lessons)
    header = ["student_id", "name", *lessons, "total", "max_total", *_REASONS]
    files.write(output, plain_csv(header, map(_cells, students)))
    files.write(term_report(course), term_page(course.folders.course_id, students))
    headline = f"Wrote {output}. Students: {len(students)}. Lessons: {', '.join(lessons)}."
    return Sent(headline, _warnings(course, lessons))


def read_term(course: Course) -> dict[str, list[Standing]]:
    """Everyone's standing in each lesson that has been graded."""
    names = sorted({*students_by_lesson(course)} & {*course.lessons()})
    return {lesson: rows for lesson in names if (rows := standings(course, lesson))}


def _cells(student: StudentTerm) -> list[str | float | None]:
    scores = [row.score for row in student.rows.values()]
    reasons = [" ".join(student.lessons(*statuses)) for statuses in _REASONS.values()]
    who = student.latest
    return [who.student_id, who.name, *scores, student.total, student.out_of, *reasons]


def _warnings(course: Course, lessons: dict[str, list[Standing]]) -> list[str]:
    warnings = [
        f"{lesson} has marks, but is left out because the course no longer has its notebooks."
        for lesson in students_by_lesson(course)
        if lesson not in course.lessons()
    ]
    warnings += [
        f"{lesson} is left out because none of its work has been graded."
        for lesson in course.lessons()
        if lesson not in lessons and course.folders.students("submitted", lesson)
    ]
    for lesson, rows in lessons.items():
        warnings += doubts_about(course, lesson)
        warnings += [f"{lesson}: {warning}" for warning in warnings_about(rows)]
        if missing := sum(row.status == "missing" for row in rows):
            warnings.append(
                f"{lesson}: {missing} handed nothing in, which adds nothing to a total."
            )
    return warnings
