"""`autograder similar`: from submitted/ to a page of work that is too alike."""

from dataclasses import dataclass
from pathlib import Path

from autograder import files
from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.gradebook.roster import excluded
from autograder.gradebook.standings import standings
from autograder.notebooks.reading import Unreadable
from autograder.reports.pages import render
from autograder.similarity.resemblances import Authored, Resemblance, find
from autograder.similarity.writing import WritingReader


@dataclass(frozen=True)
class Survey:
    """What was found in one lesson."""

    findings: list[Resemblance]
    labels: dict[str, str]  # of each student who was compared
    left_out: list[str]  # the others, with the reason
    page: Path


def survey(course: Course, lesson: str) -> Survey:
    """Compare everyone's work, and write the page. No student's code is run."""
    students = sorted(set(course.folders.students("submitted", lesson)) - excluded(course))
    if not students:
        raise UserError(f"No work for {lesson} has come in. Run `autograder grade {lesson}` first.")
    rows = {row.student_id: row for row in standings(course, lesson)}
    reader = WritingReader(course, lesson)
    entries: dict[object, Authored] = {}
    labels, left_out = {}, []
    for student in students:
        row = rows.get(student)
        label, group = (row.label, row.origin.group) if row else (student, "")
        try:
            writing = reader.read(course.folders.of("submitted", lesson, student))
        except Unreadable as error:
            left_out.append(f"{label}: {error}")
            continue
        labels[student] = label
        # A group's one submission counts once, or its members would make its words look common.
        key = (group, *writing.passages) if group else student
        entries.setdefault(key, Authored([], writing, group)).students.append(student)
    findings = find([each for each in entries.values() if each.writing.strands], reader.published())
    page = course.root / "reports" / f"{lesson}-similar.html"
    shown = {"findings": findings, "labels": labels, "left_out": left_out}
    files.write(page, render("similar.html", lesson=lesson, **shown))
    return Survey(findings, labels, left_out, page)
