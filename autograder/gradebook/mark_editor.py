"""This module saves markers' changes to marks, comments, rubrics and flags.

A change to a mark or a rubric names what it replaces, and is refused if that has changed since.
"""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace

import sqlalchemy as sql
from nbgrader import api

from autograder.course.assignment import Assignment
from autograder.errors import UserError
from autograder.gradebook.database import connect
from autograder.gradebook.manual_marks import Answer, MarkReader
from autograder.gradebook.mark_history import Given, MarkEntry
from autograder.gradebook.rubrics import MAX_CHARACTERS, ManualMark, Rubric
from autograder.gradebook.tables import FLAGGERS, MARK_HISTORIES, RUBRICS, TICKS, put, replace_rows


class EditConflict(UserError):
    """This is raised when someone else has changed the same thing first. Nothing is saved."""


@contextlib.contextmanager
def change_marks(assignment: Assignment, marker: str = "") -> Iterator["MarkEditor"]:
    """Open an editor in one locked transaction. It does not wait for a whole regrade to end."""
    with connect(assignment.course) as database:
        # A write that changes nothing takes the lock before anything is read, in any database.
        name = assignment.name
        database.query(api.Assignment).filter_by(name=name).update({"name": name})
        yield MarkEditor(MarkReader(database, assignment.outline), marker)
        database.commit()


class MarkEditor:
    """An editor makes one marker's changes to one assignment."""

    def __init__(self, marks: MarkReader, marker: str) -> None:
        self.marks, self.marker, self.database = marks, marker, marks.database

    def set_mark(
        self,
        part: str,
        seen: Mapping[str, str],
        old: ManualMark,
        new: ManualMark,
        default: Rubric,
        continues: bool = False,
    ) -> None:
        """Change a part's manual mark from `old` to `new` in some submissions.

        `seen` maps each submission's id to the digest of the answer that the marker saw. `default`
        is the rubric to use if the part has none yet. A change that `continues` a comment that is
        being typed makes no new entry in the history.
        """
        answers = self.read_unchanged(part, seen)
        if all((each.mark, each.marker) == (new, self.marker) for each in answers):
            return  # the page has sent it again, because our reply was lost
        if other := next((each for each in answers if each.mark != old), None):
            named = f" ({other.marker})" if other.marker else ""
            message = f"Another marker{named} has just changed this mark. Look at theirs first."
            raise EditConflict(message)
        stored = self.marks.read_rubrics().get(part)
        rubric, maximum = stored or default, self.marks.outline.parts[part].points
        if set(new.ticks or ()) - set(old.ticks or ()) - {each.id for each in rubric.criteria}:
            raise EditConflict("That rubric item has been deleted. Tick another.")
        require_valid(old, new, maximum)
        if not stored:
            self._store_rubric(part, rubric)
        self._store_scores([replace(each, mark=new) for each in answers], rubric)
        if new.comment != old.comment:
            self._store_comment(answers, new.comment)
        self._store_ticks(answers, new)
        for each in answers:
            each.history.add(self._make_entry(replace(each, mark=new), rubric), continues)
        self._store_histories(answers)

    def read_unchanged(self, part: str, seen: Mapping[str, str]) -> list[Answer]:
        """Return the answers that a marker saw, or raise EditConflict if any has changed since."""
        answers = self.marks.answers_to([part], seen)
        if {each.submission: each.digest for each in answers} != seen:
            raise EditConflict("The student has handed in another answer, or it has been regraded.")
        return answers

    def revise_rubric(self, part: str, rubric: Rubric, keeps_used: bool = False) -> Rubric:
        """Replace the rubric of the same revision, and rescore the answers marked with it.

        With `keeps_used`, an item that the new rubric lacks stays if any answer has it ticked.
        """
        stored = self.marks.read_rubrics().get(part)
        if rubric.revision != (stored.revision if stored else 0):
            message = "Another marker has just changed this rubric. Cancel, and edit theirs."
            raise EditConflict(message)
        answers = [each for each in self.marks.answers_to([part]) if each.mark.ticks is not None]
        revised = replace(rubric, revision=rubric.revision + 1, editor=self.marker)
        if stored and keeps_used:
            used = {id_ for each in answers for id_ in each.mark.ticks or ()}
            spared = used - {each.id for each in rubric.criteria}
            kept = tuple(each for each in stored.criteria if each.id in spared)
            revised = replace(revised, criteria=revised.criteria + kept)
        self._store_rubric(part, revised)
        self._store_scores(answers, revised)
        for each in answers:
            entry, last = self._make_entry(each, revised), each.history.find(each.seen.digests)
            if last and last.given != entry.given:  # the ticks are still those of the same marker
                rescored = replace(entry, marker=last.marker, former_id=last.former_id)
                each.history.add(replace(rescored, cause="rubric"))
        self._store_histories(answers)
        return revised

    def set_flag(self, submission: str, is_flagged: bool) -> None:
        """Set or clear Formgrader's flag, and record who has set it."""
        notebooks = self.database.query(api.SubmittedNotebook).filter_by(assignment_id=submission)
        notebooks.update({"flagged": is_flagged})
        self.database.execute(FLAGGERS.delete().filter_by(submission_id=submission))
        if is_flagged:
            put(self.database, FLAGGERS, {"submission_id": submission}, marker=self.marker)

    def _make_entry(self, answer: Answer, rubric: Rubric) -> MarkEntry:
        """Return the entry for an answer's mark, as given by this marker now."""
        mark, points = answer.mark, self.marks.outline.parts[answer.part].points
        score = mark.score(rubric, points, answer.seen.automatic)
        given = Given(score, answer.extra_credit, mark.comment)
        return answer.seen.make_entry(given, points, mark.ticks, rubric, self.marker)

    def _store_histories(self, answers: Sequence[Answer]) -> None:
        cells = self.marks.cells
        rows = [each.history.to_row(each.submission, cells[each.part][0]) for each in answers]
        replace_rows(self.database, MARK_HISTORIES, rows)

    def _store_rubric(self, part: str, rubric: Rubric) -> None:
        row = {"cell_id": self.marks.cells[part][0], "rubric": asdict(rubric)}
        replace_rows(self.database, RUBRICS, [row])

    def _store_scores(self, answers: Sequence[Answer], rubric: Rubric) -> None:
        rows = []
        for each in answers:
            points = self.marks.outline.parts[each.part].points
            score = each.mark.score(rubric, points, each.seen.automatic)
            waits = score is None and each.needs_marker
            rows.append({"id": each.grade_id, "manual_score": score, "needs_manual_grade": waits})
        if rows:
            self.database.execute(sql.update(api.Grade), rows)

    def _store_comment(self, answers: Sequence[Answer], text: str) -> None:
        if not all(each.comment_id for each in answers):
            raise UserError("nbgrader keeps no comment for this cell. Comment on another.")
        rows = [{"id": each.comment_id, "manual_comment": text or None} for each in answers]
        self.database.execute(sql.update(api.Comment), rows)

    def _store_ticks(self, answers: Sequence[Answer], mark: ManualMark) -> None:
        """Store the ticks and who gave them, under a new serial number for other pages to find."""
        serial = self.marks.latest_serial() + 1
        shared = {"ticks": mark.ticks, "marker": self.marker, "serial": serial}
        rows = []
        for each in answers:
            key = {"submission_id": each.submission, "cell_id": self.marks.cells[each.part][0]}
            rows.append({**key, "digest": each.seen.text_digest, **shared})
        replace_rows(self.database, TICKS, rows)


def require_valid(old: ManualMark, new: ManualMark, maximum: float) -> None:
    """Raise UserError if a changed mark is out of range, or a changed comment is too long."""
    if new.free not in (None, old.free) and not 0 <= (new.free or 0) <= maximum:
        raise UserError(f"Give a mark from 0 to {maximum:g}.")
    if new.comment != old.comment and len(new.comment) > MAX_CHARACTERS:
        raise UserError(f"A comment has at most {MAX_CHARACTERS:,} characters. Shorten it.")
