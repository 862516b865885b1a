"""This module works out which marks and feedback Canvas can take, and does not have yet."""

import hashlib
from dataclasses import dataclass, field, replace

from autograder.gradebook.student_grade import StudentGrade
from autograder.lms.systems.canvas.api import Json
from autograder.lms.systems.canvas.roster import Groups

Warnings = list[tuple[StudentGrade, str]]

# Rewording the comment would send every page again, since a push looks for it in Canvas.
_COMMENT_START = "Your feedback on {} is attached "
_UNEQUAL = (
    "Not sent: Canvas gives one mark to the group that they are in today, whose members are due "
    "different marks. In Canvas, tick 'Assign grades to each student individually'."
)


@dataclass(frozen=True)
class Change:
    """A change holds what one student is to be sent: a grade, a feedback page or an excusal."""

    row: StudentGrade
    entry: Json  # their submission, as Canvas has it
    grade: float | None = None
    page: str = ""
    excuses: bool = False

    @property
    def user(self) -> int:
        """Return the student's id in Canvas."""
        return int(self.entry["user_id"])

    def make_comment(self, assignment_name: str) -> str:
        """Return the comment that goes with the page. Its digest tells a later push what was sent.

        Canvas shows a comment under one attempt, so a new attempt needs even the same page again.
        """
        attempt = self.entry.get("attempt") or 1
        content = self.page if attempt == 1 else f"{self.page}{attempt}"
        version = hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]
        start = _COMMENT_START.format(assignment_name)
        return f"{start}(version {version}). Open it in a browser."

    def __str__(self) -> str:
        parts = []
        if self.grade is not None:
            old = read_entered_score(self.entry)
            again = " for the new attempt" if old == self.grade else ""
            parts.append(f"{show_score(old)} -> {self.grade:g}{again}")
        if self.page:
            parts.append("feedback")
        if self.excuses:
            parts.append("excused")
        return f"{self.row.label}: {', '.join(parts)}"


@dataclass
class PushPlan:
    """A plan lists all that a push would do."""

    title: str
    is_hidden: bool  # until the instructor posts the grades
    entries: dict[int, Json]  # every submission before the push, by user id
    wanted: dict[int, Change] = field(default_factory=dict)  # including what Canvas already has
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    are_groups_guessed: bool = False


def read_entered_score(entry: Json) -> float | None:
    """Return the score before Canvas's own late penalty."""
    score: float | None = entry.get("entered_score", entry.get("score"))
    return None if score is None else round(score, 2)


def show_score(score: float | None) -> str:
    """Return a score as messages give it."""
    return "nothing" if score is None else f"{score:g}"


def find_last_comment(entry: Json, assignment_name: str) -> str | None:
    """Return the last of our comments on a submission, or None if it came without comments."""
    if "submission_comments" not in entry:
        return None
    texts = [each.get("comment") or "" for each in entry["submission_comments"] or ()]
    ours = [text for text in texts if text.startswith(_COMMENT_START.format(assignment_name))]
    return ours[-1] if ours else ""


def apply_group_rule(plan: PushPlan, groups: Groups) -> Warnings:
    """Take out of the plan each group whose members are due different grades, and name them.

    Canvas gives one member's grade to all the others who are not excused.
    """
    warnings = []
    excused = {user for user, entry in plan.entries.items() if entry.get("excused")}
    excused |= {user for user, change in plan.wanted.items() if change.excuses}
    for group in groups:
        members = sorted((group & plan.entries.keys()) - excused)
        if len({plan.wanted[m].grade if m in plan.wanted else None for m in members}) > 1:
            warnings += [(plan.wanted.pop(m).row, _UNEQUAL) for m in members if m in plan.wanted]
    return warnings


def drop_already_sent(change: Change, assignment_name: str, remembered: str) -> Change | None:
    """Return the parts of a change that Canvas does not have yet, or None if it has them all.

    `remembered` is the comment that we last sent, for a token that cannot list comments.
    """
    entry = change.entry
    # After a resubmission the work needs grading until a grade is sent, even the same one.
    is_stale = entry.get("grade_matches_current_submission") is False
    has_grade = change.grade == read_entered_score(entry) and not is_stale
    last = find_last_comment(entry, assignment_name)
    has_page = change.make_comment(assignment_name) == (remembered if last is None else last)
    new = replace(
        change, grade=None if has_grade else change.grade, page="" if has_page else change.page
    )
    return new if new.grade is not None or new.page or new.excuses else None
