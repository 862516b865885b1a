"""This module updates what is derived from the marks: stored penalties, feedback and reports."""

from collections.abc import Sequence
from pathlib import Path

from autograder import files
from autograder.course.assignment import Assignment
from autograder.course.course import Course
from autograder.gradebook.assignments import find_warnings, has_records, students_by_assignment
from autograder.gradebook.automatic_marks import Gradebook, open_gradebook
from autograder.gradebook.database import lock_course
from autograder.gradebook.filing import Filer
from autograder.gradebook.grades import read_grades
from autograder.gradebook.queries import nothing_graded, read_submissions
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.term_grade import TermGrade, grade_term, require_known_lessons
from autograder.reports.publishing import write_pages
from autograder.reports.term import render_term_page
from autograder.reports.terminal import summarise_by_student

Term = dict[str, list[StudentGrade]]  # everyone's grades, by the assignment's name


def term_report_path(course: Course) -> Path:
    """Return where the term report is written."""
    return course.root / "reports" / "term.html"


def list_graded(course: Course) -> list[str]:
    """Return the names of the assignments that have marks, and whose notebooks are still there."""
    return sorted({*students_by_assignment(course)} & {*course.assignment_names()})


def settle_attempts(assignment: Assignment, rows: Sequence[StudentGrade]) -> bool:
    """Make the right attempt count where a setting or a due date has changed which that is.

    Return whether there was any such student.
    """
    if not (unsettled := [row for row in rows if row.has_wrong_attempt]):
        return False
    with open_gradebook(assignment) as book:
        filer = Filer(book, read_submissions(book.database, book.assignment_row.id))
        filings = (filer.file_another(row.student_id, row.attempts) for row in unsettled)
        filer.store(filter(None, filings), is_fresh=False)
    return True


def store_settled_grades(book: Gradebook) -> list[StudentGrade]:
    """Settle which attempts count, store the late penalties, and return everyone's grades."""
    rows = read_grades(book.assignment)
    if settle_attempts(book.assignment, rows):
        rows = read_grades(book.assignment)
    book.store_penalties(rows)
    return rows


def settle_term(course: Course) -> None:
    """Settle the attempts in every lesson, if one lesson's can change which is best in another.

    That is so with slip days, which the attempt that counts in an earlier lesson may take.
    """
    if course.settings.slip_days and course.settings.attempt == "best":
        assignments = [course.assignment(name) for name in list_graded(course)]
        for _ in assignments:  # each round settles at least the next lesson that is due
            if not sum(settle_attempts(each, read_grades(each)) for each in assignments):
                break


def refresh_penalties_and_pages(assignment: Assignment) -> list[StudentGrade]:
    """Store an assignment's late penalties, write its pages, and return the rows that they show."""
    if has_records(assignment):  # what only nbgrader has graded is left as it is
        with open_gradebook(assignment) as book:
            rows = store_settled_grades(book)
    else:
        rows = read_grades(assignment)
    if any(row.has_work for row in rows):
        write_pages(assignment, rows)
    return rows


def refresh_reports(course: Course, assignment_names: Sequence[str]) -> None:
    """Refresh those of these assignments that have marks, and the term report if there is one."""
    graded = list_graded(course)
    settle_term(course)
    # Slip days that one lesson takes or gives back change the penalties in others.
    names = [name for name in graded if name in assignment_names or course.settings.slip_days]
    fresh = {name: refresh_penalties_and_pages(course.assignment(name)) for name in names}
    if not graded:
        term_report_path(course).unlink(missing_ok=True)
    elif term_report_path(course).exists():
        term = {name: fresh.get(name) or read_grades(course.assignment(name)) for name in graded}
        write_term_report(course, grade_term(course, term))


def read_settled_grades(assignment: Assignment, student: str) -> list[StudentGrade]:
    """Return a student's grade, if anything is graded, once the right attempt of theirs counts."""
    rows = read_grades(assignment, only=student)
    if any(row.has_wrong_attempt for row in rows):
        with lock_course(assignment.course):
            refresh_reports(assignment.course, [assignment.name])
        return read_grades(assignment, only=student)
    return rows


def read_term_grade(course: Course, student: str) -> TermGrade | None:
    """Return one student's grade for the term, or None if nothing has been graded."""
    require_known_lessons(course)
    grades = {
        name: read_settled_grades(course.assignment(name), student) for name in list_graded(course)
    }
    return next(iter(grade_term(course, grades)), None)


def write_term_report(course: Course, students: Sequence[TermGrade]) -> None:
    """Write the report on the whole term."""
    files.write(term_report_path(course), render_term_page(course.folders.course_id, students))


def refresh_for_export(assignment: Assignment) -> tuple[list[StudentGrade], list[str]]:
    """Refresh the penalties and pages, and return the rows with any warnings about them.

    Raise UserError if nothing has been graded.
    """
    settle_term(assignment.course)
    rows = refresh_penalties_and_pages(assignment)
    if not any(row.has_work for row in rows):
        raise nothing_graded(assignment.name)
    return rows, [*find_warnings(assignment), *warn_of_unfinished_marks(rows)]


def warn_of_unfinished_marks(rows: list[StudentGrade]) -> list[str]:
    """Return a warning for whatever makes one of these marks less than final."""
    warnings = summarise_by_student((row, each) for row in rows for each in _warn_of_student(row))
    if waiting := sum(row.status == "needs_marking" for row in rows):
        warnings.append(
            f"Written answers are still unmarked for {waiting} of {len(rows)} students, whose "
            "scores are only those so far."
        )
    return warnings


def _warn_of_student(row: StudentGrade) -> list[str]:
    """Return the reasons why one student's score is blank or may not be final."""
    if row.status in ("missing", "excused"):
        return ["They are excused, so their work has no score."] if row.report else []
    if row.score is None:
        status = row.status.replace("_", " ")
        return [" ".join([f"The score is blank ({status}).", *row.review_flags[:1]])]
    if row.flagged_late and row.timing.due:
        warning = "The LMS calls this late, but gives no time, so it has no penalty."
        return [*row.review_flags, warning]
    return row.review_flags
