"""This module reads manual marks, with the rubrics and ticks behind them.

nbgrader's columns hold the marks that count. Ticks only explain how a mark was reached.
"""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course.assignment import Assignment
from autograder.gradebook.database import connect
from autograder.gradebook.mark_history import Given, MarkEntry, MarkHistory, read_histories
from autograder.gradebook.queries import cell_ids, find_assignment_row, nothing_graded, read_records
from autograder.gradebook.records import Record
from autograder.gradebook.rubrics import ManualMark, Rubric, digest_of
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.tables import FLAGGERS, RUBRICS, TICKS, exists, rows_of
from autograder.grading.answer_digests import recall_digests
from autograder.grading.results import AnswerDigests
from autograder.notebooks.template import Outline

_UNKNOWN = AnswerDigests("unknown")


@dataclass(frozen=True)
class SeenAnswer:
    """This is what a marker sees of one student's answer to one part."""

    digests: AnswerDigests
    text: str = ""
    text_digest: str = digest_of("")  # of the text or, if there is none, of the files
    automatic: float | None = None  # the grader's mark for an exercise, which ticks adjust

    @classmethod
    def in_record(cls, record: Record | None, outline: Outline, name: str) -> "SeenAnswer":
        """Return the answer to a part. With no record, nbgrader graded it and kept no answer."""
        if not record:
            return cls(_UNKNOWN)
        text = record.texts.get(name, "")
        result = next((each for each in record.report.exercises if each.name == name), None)
        if not (digests := record.digests.get(name)):
            digests = recall_digests(outline, outline.parts[name], text, result)
        automatic = result.score if result else None
        return cls(digests, text, digest_of(text or record.digest), automatic)

    def score_ticks(self, ticks: Collection[str], rubric: Rubric, maximum: float) -> float:
        """Return the mark that these ticks give the answer."""
        return rubric.score(ticks, maximum, self.automatic)

    def read_ticks(
        self, tick_row: Any, rubric: Rubric | None, score: float | None, maximum: float
    ) -> tuple[str, ...] | None:
        """Return the stored ticks if they explain the score, which Formgrader may have changed."""
        if not (rubric and tick_row) or tick_row.ticks is None:
            return None
        # A submission that only nbgrader graded had no text, and keeps its ticks when we grade it.
        is_ours = tick_row.digest in (self.text_digest, digest_of(""))
        adds_up = self.score_ticks(tick_row.ticks, rubric, maximum) == score
        return tuple(tick_row.ticks) if is_ours and adds_up else None

    def make_entry(
        self,
        given: Given,
        points: float,
        ticks: tuple[str, ...] | None,
        rubric: Rubric | None,
        marker: str,
    ) -> MarkEntry:
        """Return the entry that says what this answer was given."""
        ticked = (c.text for c in (rubric.criteria if rubric else ()) if c.id in (ticks or ()))
        return MarkEntry(given, self.digests, self.text, points, ticks, tuple(ticked), marker)


@dataclass(frozen=True)
class Answer:
    """An answer is what one student gave for one part, with its marks."""

    submission: str
    student_id: str
    part: str
    record: Record | None  # stock nbgrader keeps none
    automatic: float | None
    extra_credit: float
    mark: ManualMark
    grade_id: str
    comment_id: str | None
    seen: SeenAnswer
    history: MarkHistory  # which ends with the mark that it has, wherever that was given

    @property
    def text(self) -> str:
        """Return what the student wrote, as it was graded."""
        return self.seen.text

    @property
    def digest(self) -> str:
        """Return a digest that changes whenever the answer, its outputs or its verdict do."""
        return self.seen.digests.answer + self.seen.digests.result

    @property
    def marker(self) -> str:
        """Return who gave it its mark, if that is known."""
        entry = self.history.find(self.seen.digests)
        return entry.marker if entry else ""

    @property
    def scorer(self) -> str:
        """Return who gave it its points, if that is known. Editing the comment does not count."""
        scorer, score, ticks = "", None, None
        for entry in self.history.entries:
            if entry.digests.matches(self.seen.digests):
                if entry.cause != "rubric" and (entry.given.score, entry.ticks) != (score, ticks):
                    scorer = entry.marker
                score, ticks = entry.given.score, entry.ticks
        return "" if score is None else scorer

    @property
    def needs_marker(self) -> bool:
        """Return whether it waits for a marker unless it has a manual mark."""
        return self.automatic is None or self.is_withdrawn

    @property
    def earlier(self) -> list[MarkEntry]:
        """Return what the student's other answers to this part were given, newest first."""
        return self.history.list_others(self.seen.digests)

    @property
    def is_withdrawn(self) -> bool:
        """Return whether this answer has taken the place of one that had a manual mark."""
        return bool(self.record and self.part in self.record.withdrawn)


@dataclass(frozen=True)
class RubricTicks:
    """This holds an assignment's rubrics by part, and the valid ticks by student id and part."""

    rubrics: dict[str, Rubric]
    ticks: dict[tuple[str, str], tuple[str, ...]]


class MarkReader:
    """A reader gives access to one assignment's manual marks, in one database session."""

    def __init__(self, database: Session, outline: Outline) -> None:
        self.database, self.outline = database, outline
        self.assignment_row = find_assignment_row(database, outline.name)
        if not self.assignment_row:
            raise nothing_graded(outline.name)
        self.cells = cell_ids(self.assignment_row, outline)

    def read_rubrics(self) -> dict[str, Rubric]:
        """Return the stored rubrics, by part. One is stored when it is first used or edited."""
        stored = {row.cell_id: row.rubric for row in rows_of(self.database, RUBRICS)}
        cells = {part: cell for part, (cell, _) in self.cells.items() if cell in stored}
        return {part: Rubric.from_json(stored[cell]) for part, cell in cells.items()}

    def latest_serial(self) -> int:
        """Return the serial number of the latest change that a marker has made to a mark."""
        latest = sql.select(sql.func.max(TICKS.c.serial))
        return (self.database.scalar(latest) or 0) if exists(self.database, TICKS) else 0

    def changed_since(self, serial: int) -> dict[str, list[str]]:
        """Return the ids of the submissions that have changed since a serial number, by part."""
        parts = {cell: name for name, (cell, _) in self.cells.items()}
        query = sql.select(TICKS.c.cell_id, TICKS.c.submission_id).where(TICKS.c.serial > serial)
        changed: dict[str, list[str]] = {}
        rows = self.database.execute(query).all() if exists(self.database, TICKS) else []
        for cell, submission in rows:
            if cell in parts:
                changed.setdefault(parts[cell], []).append(submission)
        return changed

    def read_flaggers(self) -> dict[str, str]:
        """Return who flagged each submission that a marker has flagged, by the submission's id."""
        return {row.submission_id: row.marker for row in rows_of(self.database, FLAGGERS)}

    def submissions(self, only: Collection[str] | None = None) -> dict[str, tuple[str, bool]]:
        """Return each submission's student and whether it is flagged, by the submission's id."""
        flagged = sql.func.max(sql.case((api.SubmittedNotebook.flagged, 1), else_=0))
        query = self._select(only, flagged).group_by(api.SubmittedAssignment.id)
        return {id_: (who, bool(flag)) for id_, who, flag in self.database.execute(query)}

    def answers_to(
        self, parts: Collection[str], only: Collection[str] | None = None
    ) -> list[Answer]:
        """Return the answers to these parts, in every submission or only in those given."""
        students = None if only is None else [who for who, _ in self.submissions(only).values()]
        records = read_records(self.database, self.assignment_row.id, students)
        rubrics = self.read_rubrics()
        answers = []
        for part in parts:
            cell, tick_rows = self.cells[part][0], self._read_tick_rows(part, only)
            histories = read_histories(self.database, [cell], only)
            for row in self._read_grade_rows(part, only):
                record, history = records.get(row.student_id), histories.get((row.id, cell))
                stored = tick_rows.get(row.id), rubrics.get(part), history or MarkHistory()
                answers.append(self._build_answer(part, row, record, *stored))
        return answers

    def _build_answer(
        self,
        part: str,
        row: Any,
        record: Record | None,
        tick_row: Any,
        rubric: Rubric | None,
        history: MarkHistory,
    ) -> Answer:
        """Return an answer, with its ticks in place of a free mark if they still explain it."""
        seen = SeenAnswer.in_record(record, self.outline, part)
        points = self.outline.parts[part].points
        if not (record or self.outline.parts[part].is_manual):
            seen = replace(seen, automatic=row.auto_score)
        given = Given(row.manual_score, row.extra_credit or 0.0, row.manual_comment or "")
        ticks = seen.read_ticks(tick_row, rubric, given.score, points)
        # The mark of a part that is worth nothing may be shelved, which is not the same as removed.
        if given != Given() or (history.entries and points):
            marker = tick_row.marker if tick_row else ""
            history.add_if_found(seen.make_entry(given, points, ticks, rubric, marker))
        return Answer(
            submission=row.id,
            student_id=row.student_id,
            part=part,
            record=record,
            automatic=row.auto_score,
            extra_credit=given.extra_credit,
            mark=ManualMark(ticks, given.score if ticks is None else None, given.comment),
            grade_id=row.grade_id,
            comment_id=row.comment_id,
            seen=seen,
            history=history,
        )

    def _select(self, only: Collection[str] | None, *columns: Any) -> Any:
        """Return a query for these columns, after each submission's id and student."""
        submission = api.SubmittedAssignment
        query = sql.select(submission.id, submission.student_id, *columns)
        query = query.join(submission.notebooks)
        query = query.filter(submission.assignment_id == self.assignment_row.id)
        return query if only is None else query.where(submission.id.in_(only))

    def _read_grade_rows(self, part: str, only: Collection[str] | None) -> Any:
        grade, comment, notebook = api.Grade, api.Comment, api.SubmittedNotebook
        grade_cell, comment_cell = self.cells[part]
        scores = grade.id.label("grade_id"), grade.auto_score, grade.manual_score
        comments = comment.id.label("comment_id"), comment.manual_comment
        query = self._select(only, *scores, grade.extra_credit, *comments)
        on_grade = (grade.notebook_id == notebook.id) & (grade.cell_id == grade_cell)
        on_comment = (comment.notebook_id == notebook.id) & (comment.cell_id == comment_cell)
        query = query.join(grade, on_grade).outerjoin(comment, on_comment)
        return self.database.execute(query).all()

    def _read_tick_rows(self, part: str, only: Collection[str] | None) -> dict[str, Any]:
        query = TICKS.select().where(TICKS.c.cell_id == self.cells[part][0])
        query = query if only is None else query.where(TICKS.c.submission_id.in_(only))
        rows = self.database.execute(query).all() if exists(self.database, TICKS) else []
        return {row.submission_id: row for row in rows}


@contextlib.contextmanager
def read_marks(assignment: Assignment) -> Iterator[MarkReader]:
    """Open a consistent snapshot of an assignment's manual marks. Nothing is written."""
    with connect(assignment.course, only_reading=True) as database:
        if database.get_bind().dialect.name == "sqlite":  # its driver opens no transaction to read
            database.execute(sql.text("BEGIN"))
        else:
            database.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        yield MarkReader(database, assignment.outline)


def read_ticks(assignment: Assignment, rows: Sequence[StudentGrade]) -> RubricTicks:
    """Return the ticks that add up to the marks in these grades.

    A marker may have changed a mark since the grades were read. Its ticks are then left out.
    """
    marked = [(row.student_id, item) for row in rows for item in row.items if item.by_marker]
    if not marked:
        return RubricTicks({}, {})
    with read_marks(assignment) as marks:
        rubrics = marks.read_rubrics()
        students = {item.marked_as or who for who, item in marked}
        wanted = [id_ for id_, (who, _) in marks.submissions().items() if who in students]
        answers = marks.answers_to(rubrics, wanted) if rubrics else []
    given = {(each.student_id, each.part): each for each in answers}
    valid = {}
    for who, item in marked:
        answer = given.get((item.marked_as or who, item.name))
        if answer and (ticks := answer.mark.ticks) is not None:
            score = answer.seen.score_ticks(ticks, rubrics[item.name], item.max_score)
            if score + item.extra_credit == item.score:
                valid[who, item.name] = ticks
    return RubricTicks(rubrics, valid)
