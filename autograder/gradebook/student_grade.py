"""A student's grade in one assignment combines automatic marks, manual marks and lateness."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from autograder.gradebook.attempts import Attempts
from autograder.gradebook.records import Origin
from autograder.grading.results import Report

GradeStatus = Literal[
    "graded", "needs_marking", "missing", "excused", "ungraded", "unreadable", "grader_error"
]


@dataclass(frozen=True)
class PartGrade:
    """A part's grade is the mark that counts for one exercise or written question."""

    name: str
    max_score: float
    score: float | None = None
    by_marker: bool = False  # whether it has a manual mark
    awaits_marker: bool = False
    is_over_maximum: bool = False  # a manual mark, not counting extra credit
    comment: str = ""
    text: str = ""  # what the student wrote
    auto_score: float | None = None
    extra_credit: float = 0.0  # included in the score
    marked_as: str = ""  # the member of the student's group who was given the manual mark


@dataclass(frozen=True)
class Timing:
    """The timing says when a submission came in and when it was due, in the course's time zone."""

    handed_in: datetime | None = None
    due: datetime | None = None  # for this student
    reasons: tuple[str, ...] = ()  # for that due date, and for any penalty
    class_due: datetime | None = None
    extension_days: float = 0.0
    slip_days_used: int = 0
    slip_days_left: int | None = None  # after this assignment, if the course gives any


@dataclass(frozen=True)
class StudentGrade:
    """A student's grade holds all that reports and exports show for one assignment.

    A submission that only nbgrader has graded has a score, but no report.
    """

    student_id: str
    name: str
    status: GradeStatus
    items: list[PartGrade]
    lms_id: str = ""
    report: Report | None = None
    review_flags: list[str] = field(default_factory=list)  # for staff only
    days_late: int = 0
    flagged_late: bool = False  # by the LMS
    late_penalty: float = 0.0
    origin: Origin = field(default_factory=Origin)
    timing: Timing = Timing()
    history: list[str] = field(default_factory=list)  # for staff only
    aliases: tuple[str, ...] = ()  # ids that were merged into this one
    digest: str = ""  # of the files that were graded
    edition: str = ""  # of the handout that the work came from, if that is known
    attempts: Attempts = field(default_factory=Attempts)  # none if an earlier release graded it
    has_wrong_attempt: bool = False  # it is ungraded only because another attempt should count

    @property
    def score(self) -> float | None:
        """Return the total of the marks so far, less the late penalty, or None if not graded."""
        if self.status not in ("graded", "needs_marking"):
            return None
        return round(sum(item.score or 0 for item in self.items) - self.late_penalty, 2)

    @property
    def share(self) -> float | None:
        """Return the score as a share of the points, or None if there is no score or no points."""
        score, maximum = self.score, self.max_score
        return None if score is None or not maximum else score / maximum

    @property
    def is_due(self) -> bool:
        """Return whether the student's due date has passed, or they have none."""
        return not self.timing.due or self.timing.due <= datetime.now(UTC)

    @property
    def is_awaited(self) -> bool:
        """Return whether they have handed nothing in, but still have time to."""
        return self.status == "missing" and not self.is_due

    @property
    def has_work(self) -> bool:
        """Return whether the gradebook holds a submission from this student."""
        return bool(self.report or self.score is not None or self.timing.handed_in)

    @property
    def max_score(self) -> float:
        """Return the points that the assignment is worth."""
        return float(sum(item.max_score for item in self.items))

    @property
    def label(self) -> str:
        """Return the student's name and id, as staff see them."""
        return label_of(self.student_id, self.name)


def label_of(student_id: str, name: str) -> str:
    """Return "name (id)", or only the id if there is no name."""
    return f"{name} ({student_id})" if name else student_id
