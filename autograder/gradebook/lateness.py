"""This module works out when each student's submission was due, and what being late costs."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from traitlets.utils.importstring import import_item

from autograder.course.assignment import Assignment
from autograder.course.configuration import importing_from
from autograder.course.course import Course
from autograder.errors import UserError
from autograder.gradebook.accommodations import Accommodation
from autograder.gradebook.queries import StoredSubmission
from autograder.gradebook.student_grade import StudentGrade, Timing

_DAY = timedelta(days=1)


def format_time(time: datetime) -> str:
    """Return a time in the form in which staff are shown it."""
    return f"{time:%Y-%m-%d %H:%M %Z}"


class Lateness(NamedTuple):
    """This says how late some work is, what that costs, and why."""

    days: int = 0
    penalty: float = 0.0
    reason: str = ""


class LatePolicy:
    """A late policy applies the course's rules to one assignment's due date."""

    def __init__(self, assignment: Assignment, due: datetime | None) -> None:
        self._settings, self._parts = assignment.course.settings, assignment.outline.parts
        self._due, self._plugin = self._to_local(due), load_late_plugin(assignment.course)

    def timing(self, stored: StoredSubmission | None, accommodation: Accommodation) -> Timing:
        """Return when a student handed in and when they were due, with their longest extension.

        Days are calendar days in the course's time zone, so a clock change moves no deadline.
        """
        own = self._to_local(accommodation.due)
        due, reasons = own or self._due, []
        if own and own != self._due:
            reasons.append(f"{accommodation.due_reason} {format_time(own)}.")
        days = accommodation.days or (stored.extension / _DAY if stored and stored.extension else 0)
        if longest := max(days, accommodation.standing_days):
            kind = "an" if days == longest else "a standing"
            reasons.append(f"They have {kind} extension of {_in_days(longest)}.")
            due = due and due + longest * _DAY
        return Timing(self._to_local(stored.timestamp) if stored else None, due, tuple(reasons))

    def assess(
        self,
        student: str,
        scores: Mapping[str, float],
        handed_in: datetime | None,
        due: datetime | None,
    ) -> Lateness:
        """Return how late work with these marks by part is, and a penalty of at most their sum."""
        if not (handed_in and due):
            return Lateness()
        seconds = handed_in.timestamp() - due.timestamp()
        if seconds <= 60 * self._settings.grace_minutes:
            return Lateness(reason="It is within the minutes of grace." if seconds > 0 else "")
        days = max(1, math.ceil((handed_in.astimezone(self._settings.zone) - due) / _DAY))
        if self._plugin:
            penalty = self._ask_plugin(student, scores, seconds)
            reason = "nbgrader's late plugin sets the penalty."
        else:
            rate = self._settings.late_penalty_per_day
            penalty = days * rate * sum(part.points for part in self._parts.values())
            cost = f"{100 * rate:g}% of the maximum for each day begun"
            reason = f"It is {_in_days(days)} late, at {cost}."
        return Lateness(days, _cap(penalty, scores), reason)

    def apply_penalty(self, row: StudentGrade, stored: StoredSubmission) -> StudentGrade:
        """Return the grade with its days late, and a penalty that is at most its score."""
        handed_in, due = row.timing.handed_in, row.timing.due
        if handed_in and due:
            row = replace(row, flagged_late=False)  # the times overrule the LMS's flag
        scores = {} if row.score is None else {item.name: item.score or 0 for item in row.items}
        late = self.assess(row.student_id, scores, handed_in, due)
        has_own_rule = self._settings.late_penalty_per_day
        if not stored.record and (stored.penalty is not None or not has_own_rule):
            reason = "nbgrader set the penalty." if stored.penalty else ""
            late = Lateness(late.days, _cap(stored.penalty or 0, scores), reason)
        if late == Lateness():
            return row
        if late.reason:
            row = replace(
                row, timing=replace(row.timing, reasons=(*row.timing.reasons, late.reason))
            )
        if late.penalty and row.origin.flagged_on_time:
            flag = f"{row.origin.lms} does not call this late. If it is not, use `extend`."
            row = replace(row, review_flags=[*row.review_flags, flag])
        return replace(row, days_late=late.days, late_penalty=late.penalty)

    def _ask_plugin(self, student: str, by_part: Mapping[str, float], seconds: float) -> float:
        """Return the plugin's penalty. As in nbgrader, it is asked about each notebook in turn."""
        scores: defaultdict[str, float] = defaultdict(float)
        for name, part in self._parts.items():
            scores[part.notebook] += by_part.get(name, 0)
        ask = self._plugin.late_submission_penalty
        try:
            asked = [(ask(student, each, seconds) or 0, each) for each in scores.values()]
            return float(sum(min(max(penalty, 0), score) for penalty, score in asked))
        except Exception as error:
            raise _plugin_error(error) from error

    def _to_local(self, stored: datetime | None) -> datetime | None:
        return stored and stored.replace(tzinfo=UTC).astimezone(self._settings.zone)


def _cap(penalty: float, scores: Mapping[str, float]) -> float:
    """Return a penalty that is no more than the marks that it comes off."""
    return round(max(0.0, min(penalty, sum(scores.values()))), 2)


def _in_days(count: float) -> str:
    """Return a number of days as words, such as "1 day" or "2.5 days"."""
    return f"{count:g} day{'' if count == 1 else 's'}"


def _plugin_error(error: Exception) -> UserError:
    return UserError(
        "The late plugin failed. Mend it, or take c.AssignLatePenalties.plugin_class out of "
        f"nbgrader_config.py. {type(error).__name__}: {error}"
    )


def load_late_plugin(course: Course) -> Any:
    """Return nbgrader's late plugin, or None if the course sets none."""
    config = course.config
    chosen = config.AssignLatePenalties.get("plugin_class")
    if not chosen and config.LateSubmissionPlugin.get("penalty_method", "none") == "none":
        return None
    if course.settings.late_penalty_per_day:
        raise UserError("Set c.Grader.late_penalty_per_day or nbgrader's late plugin, not both.")
    chosen = chosen or "nbgrader.plugins.LateSubmissionPlugin"
    try:
        with importing_from(course.root):  # where nbgrader's guide puts a plugin's module
            return (import_item(chosen) if isinstance(chosen, str) else chosen)(config=config)
    except Exception as error:
        raise _plugin_error(error) from error
