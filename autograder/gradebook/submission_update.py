"""A submission update decides what a new grading does to what the gradebook already holds.

A *part* is anything that carries points. A *task* is a part that students may answer in any cells.

Each grading leaves a `Record`, with each part's answer and a digest of the graded files. The next
grading of that student is a *resubmission* if it could grade the files and their digest differs.
Otherwise it is a *regrade*. Files that cannot be graded therefore change no answer: the record
keeps the earlier answers, and later files are compared with those.

Automatic marks and automatic comments
    Every grading replaces them all. Files that cannot be graded leave none. A manually marked part
    gets 0 and "No response." if it is blank and no stray text could be its answer. Otherwise it has
    no automatic mark and waits for a marker, unless it is worth no points.

Manual marks, extra credit and markers' comments
    A regrade keeps them all. A resubmission keeps them for each part whose answer is the same,
    spacing aside. It withdraws them from each part whose answer has changed, and from every task,
    whose answer may be anywhere in the notebook. Withdrawn means cleared from nbgrader's rows,
    written into the record's history and reported to the instructor. A picture's file can change
    while the notebooks do not, so even a regrade withdraws them from an answer with a new picture.

    A part that loses a manual mark or extra credit waits for a marker, even if it has an automatic
    mark, and goes on waiting through later gradings until it is given a manual mark. A part that
    loses only a comment does not wait on that account.

    A submission that only nbgrader has graded has no record, and so no answers to compare. All its
    manual marks and comments are kept. If the new files are later, a review flag names those parts.

Flags
    Every grading replaces the record's review flags, which are sentences for a marker. Formgrader's
    flag is a yes or no on each notebook, and only a marker clears it. A grading sets it when there
    is a new reason: something was withdrawn just now, or there is a review flag or a note from the
    LMS that the previous record lacks. So a regrade that finds nothing new leaves it cleared.

Time of submission
    A new time replaces the stored one. Without a new time the stored one stays, unless the files
    differ from those in the record: then it is cleared, and the submission is not late.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from autograder.gradebook.database import to_naive_utc
from autograder.gradebook.records import Origin, Record
from autograder.grading.results import GradedSubmission, Report
from autograder.notebooks.template import Outline

PartRows = dict[str, tuple[Any, Any]]  # nbgrader's Grade and Comment, by the part's name


@dataclass(frozen=True)
class IncomingSubmission:
    """An incoming submission has just been graded, and is not yet in the gradebook."""

    student_id: str
    graded: GradedSubmission
    origin: Origin  # what the LMS said about it
    timestamp: datetime | None  # when it was handed in, if that is known


@dataclass
class SubmissionUpdate:
    """An update applies the rules above to one submission, and lists what it changed."""

    outline: Outline
    incoming: IncomingSubmission
    previous: Record | None  # None if it is new, or if only nbgrader has graded it
    changes: list[str] = field(default_factory=list)  # in words, for the instructor
    changed_answers: list[str] = field(default_factory=list)  # the names of those parts
    _new_history: list[str] = field(default_factory=list)  # what this update has withdrawn
    _to_mark_again: list[str] = field(default_factory=list)  # parts that have lost a manual mark

    def enter(self, submission: Any, rows: PartRows) -> Record:
        """Change nbgrader's rows for the submission in place, and return its new record."""
        graded, previous = self.incoming.graded, self.previous
        points = {name: part.points for name, part in self.outline.parts.items()}

        # These look at the stored marks and time, so they come before anything is overwritten.
        self._note_score_change(rows)
        self._note_points_change(points)
        review_flags = list(graded.review_flags)
        if inherited := self._find_inherited_marks(submission, rows):
            marks = f"The manual marks for {', '.join(inherited)}"
            review_flags.append(f"{marks} were given to earlier work: check them.")

        for name, (grade, comment) in rows.items():
            self._update_part(name, grade, comment)
        self._update_timestamp(submission)
        has_new_reason = self._has_new_reason_to_flag(review_flags)
        for notebook in submission.notebooks:
            notebook.flagged = bool(notebook.flagged) or has_new_reason

        return Record(
            report=graded.report,
            origin=self.incoming.origin,
            texts=self._latest_answers.texts,
            review_flags=review_flags,
            withdrawn=sorted(self._to_mark_again),
            digest=self._latest_answers.digest,
            points=points,
            added=self._find_added_parts(),
            history=(previous.history if previous else []) + self._new_history,
            inherited=inherited,
            edition=graded.edition,
            picture_sums=self._latest_answers.picture_sums,
        )

    @property
    def _latest_answers(self) -> GradedSubmission | Record:
        """Return the incoming submission or, if it could not be graded, the previous record."""
        graded = self.incoming.graded
        return self.previous if self.previous and graded.report.status != "graded" else graded

    @property
    def _is_resubmission(self) -> bool:
        """Return whether the answers now come from other files than in the previous record.

        This compares files and not answers, because the same file can be read differently after
        the assignment is edited.
        """
        return self.previous is not None and self.previous.digest != self._latest_answers.digest

    def _update_part(self, name: str, grade: Any, comment: Any) -> None:
        """Replace a part's automatic mark, and withdraw its manual work if its answer changed."""
        grade.auto_score, comment.auto_comment = self._automatic_mark_and_comment(name)

        was_withdrawn = self.previous is not None and name in self.previous.withdrawn
        must_mark_again = was_withdrawn and grade.manual_score is None
        if self._has_new_answer(name):
            self.changed_answers.append(name)
            if grade.manual_score is not None or grade.extra_credit:
                must_mark_again = True
            self._withdraw_manual_work(name, grade, comment)
        if must_mark_again:
            self._to_mark_again.append(name)

        has_no_mark = grade.auto_score is None and grade.manual_score is None
        grade.needs_manual_grade = has_no_mark or must_mark_again

    def _automatic_mark_and_comment(self, name: str) -> tuple[float | None, str | None]:
        """Return what the grader gives a part. A mark of None leaves the part to a marker."""
        graded, part = self.incoming.graded, self.outline.parts[name]
        for result in graded.report.exercises:
            if result.name == name:
                return result.score, result.message or None
        if graded.report.status != "graded" or not part.is_manual:
            return None, None
        # An answer may be in a cell that could not be matched to a part, and a task's is anywhere.
        may_be_answered = name in graded.texts or graded.has_unplaced_text or part.is_task
        if not may_be_answered:
            return 0.0, "No response."
        return (None if part.points else 0.0), None  # a part worth nothing needs no marker

    def _has_new_answer(self, name: str) -> bool:
        """Return whether a part's answer has changed, as a task's has in any resubmission."""
        if not self.previous:
            return False
        old_sum = self.previous.picture_sums.get(name)
        new_sum = self._latest_answers.picture_sums.get(name)
        if old_sum and new_sum and old_sum != new_sum:
            return True
        if not self._is_resubmission:
            return False
        old_words = self.previous.texts.get(name, "").split()
        new_words = self._latest_answers.texts.get(name, "").split()
        return old_words != new_words or self.outline.parts[name].is_task

    def _withdraw_manual_work(self, name: str, grade: Any, comment: Any) -> None:
        """Move a part's manual mark, extra credit and comment into the record's history."""
        if given := describe_manual_work(grade, comment):
            self._new_history.append(f"An earlier answer to {name} was given {given}.")
            self.changes.append(f"{name} has a new answer, so it has lost {given}")
        grade.manual_score = grade.extra_credit = comment.manual_comment = None

    def _update_timestamp(self, submission: Any) -> None:
        """Store the new time, or clear a stored time that belongs to other files."""
        # Unlike `_is_resubmission`, this is also true of files that could not be graded.
        has_other_files = self.previous and self.previous.digest != self.incoming.graded.digest
        if self.incoming.timestamp:
            submission.timestamp = to_naive_utc(self.incoming.timestamp)
        elif submission.timestamp and has_other_files:
            submission.timestamp = None
            self.changes.append("the new file has no time, so it is not late")

    def _has_new_reason_to_flag(self, review_flags: list[str]) -> bool:
        """Return whether a marker has something to look at that the previous record lacked."""
        reasons = {*review_flags, *self.incoming.origin.notes}
        if self.previous:
            reasons -= {*self.previous.review_flags, *self.previous.origin.notes}
        return bool(reasons or self._new_history)

    def _find_inherited_marks(self, submission: Any, rows: PartRows) -> list[str]:
        """Return the parts whose manual work was given to earlier files that nbgrader graded.

        nbgrader kept no answers, so there is no telling which of them have changed. Later gradings
        return the same parts for as long as those, and no others, have manual work.
        """
        marked = [name for name in rows if describe_manual_work(*rows[name])]
        if self.previous:
            return marked if marked == self.previous.inherited else []
        time = self.incoming.timestamp
        is_later = time and submission.timestamp and to_naive_utc(time) > submission.timestamp
        return marked if is_later else []

    def _find_added_parts(self) -> list[str]:
        """Return the parts that the assignment has gained since these files were first graded."""
        if not self.previous or self._is_resubmission:
            return []
        known = self.previous.points or self.outline.parts  # the oldest records have no points
        added_before = self.previous.added
        return [name for name in self.outline.parts if name not in known or name in added_before]

    def _note_score_change(self, rows: PartRows) -> None:
        """Add a change such as "7 -> 9 (predict)" if the automatic marks have moved."""
        if self.previous:
            old_marks = {result.name: result.score for result in self.previous.report.exercises}
            old_total = _describe_total(self.previous.report)
        else:  # nbgrader may have graded it
            stored = {name: rows[name][0].auto_score for name in self.outline.automatic}
            old_marks = {name: mark for name, mark in stored.items() if mark is not None}
            if not old_marks:
                return
            old_total = f"{sum(old_marks.values()):g}"
        report = self.incoming.graded.report
        moved = [each.name for each in report.exercises if old_marks.get(each.name) != each.score]
        if moved or old_total != _describe_total(report):
            parts = f" ({', '.join(moved)})" if old_marks and moved else ""
            self.changes.append(f"{old_total} -> {_describe_total(report)}{parts}")

    def _note_points_change(self, points: dict[str, float]) -> None:
        """Add a change such as "out of 10 -> 12 (predict)" if the parts' points have moved."""
        old = self.previous.points if self.previous else {}
        moved = [name for name in old | points if old.get(name) != points.get(name)]
        if old and moved:
            totals = f"{sum(old.values()):g} -> {sum(points.values()):g}"
            self.changes.append(f"out of {totals} ({', '.join(moved)})")


def _describe_total(report: Report) -> str:
    """Return the automatic score as text or, if there is none, the status that says why."""
    return report.status if report.score is None else f"{report.score:g}"


def describe_manual_work(grade: Any, comment: Any) -> str:
    """Return in words the mark, extra credit and comment that a marker gave a part, if any."""
    given = []
    if grade.manual_score is not None:
        given.append(f"a mark of {grade.manual_score:g}")
    if grade.extra_credit:
        given.append(f"{grade.extra_credit:g} extra credit")
    if comment.manual_comment:
        given.append(f'the comment "{comment.manual_comment}"')
    return " and ".join(given)
