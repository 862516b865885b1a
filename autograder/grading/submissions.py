"""Turns whatever a student handed in into exactly one report, whatever goes wrong."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autograder.course.catalogue import Course
from autograder.errors import UserError
from autograder.grading.choosing import Selection, Upload, lesson_of, select
from autograder.grading.marking_copy import marking_copy
from autograder.grading.notebook import Marked, marked
from autograder.grading.preparing import prepared
from autograder.grading.results import Graded, Report
from autograder.grading.running import Run
from autograder.notebooks.outline import Outline
from autograder.notebooks.reading import Unreadable
from autograder.notebooks.repair import Work

__all__ = ["Upload", "grade_file", "grade_uploads", "grader_error", "lesson_of"]

Attempts = Sequence[Sequence[Upload]]


def grade_file(course: Course, path: Path, lesson: str | None = None) -> Report:
    """Grade one notebook on its own."""
    return grade_uploads(course, [[Upload.read(path, course)]], lesson).report


def grade_uploads(course: Course, attempts: Attempts, lesson: str | None) -> Graded:
    """Grade a student's files, given newest attempt first."""
    path = next((upload.name for uploads in attempts for upload in uploads), "")
    try:
        selection = select(course, attempts, lesson)
        lesson = selection.lesson
        path = next(iter(selection.notebooks.values())).upload.name
        return _graded(course, selection, attempts, path)
    except Unreadable as error:
        return _not_graded(
            course, Report(error.name or path, lesson, "unreadable", notes=[str(error)])
        )
    except UserError:
        raise  # about the course, so it would be the same for everyone
    except Exception as error:
        return grader_error(course, path, lesson, error)


def grader_error(course: Course, path: str, lesson: str | None, error: BaseException) -> Graded:
    """Our own failure, which is never a zero."""
    note = f"The grader failed, through no fault of the student. {type(error).__name__}: {error}"
    return _not_graded(course, Report(path, lesson, "grader_error", notes=[note]))


def _not_graded(course: Course, report: Report) -> Graded:
    if not report.lesson:
        return Graded(report)
    outline = course.outline(report.lesson)
    report = replace(report, max_score=float(sum(outline.automatic.values())))
    copies = {
        n: marking_copy(each, Work(), [], report.notes) for n, each in outline.templates.items()
    }
    return Graded(report, copies, attention=report.notes)


def _graded(course: Course, selection: Selection, attempts: Attempts, path: str) -> Graded:
    ready, outline = prepared(course, selection.lesson), course.outline(selection.lesson)
    given = ready.runner.materials.sizes
    places = {
        name: place for name, place in sorted(selection.companions.items()) if name not in given
    }
    uploads = {name: attempts[age][index] for name, (age, index) in places.items()}
    own = {name: upload.content for name, upload in uploads.items() if not upload.problem}
    works, sheets = {}, {}
    for name, paper in ready.papers.items():
        found = selection.notebooks.get(name)
        works[name] = found.work if found else Work()
        run = ready.runner.run(paper, found.work, own) if found else Run({})
        sheets[name] = marked(paper.template, works[name], run)
    graded = _joined(outline, sheets, works, selection.doubts, path)
    strangers = [name for name in uploads if name not in ready.runner.editable]
    chosen = {f"{name}.ipynb": each.place for name, each in selection.notebooks.items()} | places
    contents = [
        attempts[age][index].content
        for name, (age, index) in chosen.items()
        if name not in strangers
    ]
    return replace(
        _with_strangers(
            graded, outline, strangers, any(c.effort for c in selection.notebooks.values())
        ),
        chosen=chosen,
        digest=hashlib.sha256(b"".join(contents)).hexdigest(),
        warnings=[*ready.warnings, *graded.warnings],
    )


def _joined(
    outline: Outline,
    sheets: dict[str, Marked],
    works: dict[str, Work],
    doubts: list[str],
    path: str,
) -> Graded:
    """The notebooks' marks as one report."""
    results, notes, attention = [], list(doubts), list(doubts)
    texts, copies = dict[str, str](), {}
    for name, sheet in sheets.items():
        prefix = f"{name}: " if len(sheets) > 1 else ""
        results += [replace(r, name=outline.full_name(name, r.name)) for r in sheet.results]
        notes += [prefix + note for note in sheet.notes]
        attention += [prefix + reason for reason in sheet.attention]
        texts |= {outline.full_name(name, part): text for part, text in sheet.texts.items()}
        said = [*doubts, *sheet.notes, *sheet.attention]
        copies[name] = marking_copy(outline.templates[name], works[name], sheet.results, said)
    score, maximum = round(sum(r.score for r in results), 6), float(sum(outline.automatic.values()))
    report = Report(
        path,
        outline.name,
        "graded",
        float(score),
        maximum,
        notes + attention[len(doubts) :],
        results,
    )
    notices = list(dict.fromkeys(notice for sheet in sheets.values() for notice in sheet.notices))
    is_unplaced = any(work.unplaced for work in works.values())
    return Graded(report, copies, texts, attention, is_unplaced, warnings=notices)


def _with_strangers(graded: Graded, outline: Outline, names: list[str], has_work: bool) -> Graded:
    """Where answers are missing, they may be in another file that came with the notebook."""
    skipped = [each for each in graded.report.exercises if each.status == "not_attempted"]
    blank = [
        name for name, part in outline.parts.items() if part.by_hand and name not in graded.texts
    ]
    if not (names and (skipped or blank)):
        return graded
    listed = ", ".join(names[:5])
    if not (has_work or graded.report.score):
        note = f"The notebook is blank, and the work may be in {listed}, which cannot be graded."
        report = replace(graded.report, status="unreadable", score=None, notes=[note], exercises=[])
        return Graded(report, graded.notebooks, attention=[note])
    note = f"Some answers are blank, and may be in {listed}."
    report = replace(graded.report, notes=[*graded.report.notes, note])
    return replace(
        graded, report=report, attention=[*graded.attention, note], has_unplaced_text=True
    )
