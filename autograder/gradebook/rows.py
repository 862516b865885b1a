"""One student's standing in one lesson, with automatic and manual marks together."""

from dataclasses import dataclass, field
from typing import Literal

from autograder.grading.results import Report

Stage = Literal["graded", "needs_marking", "missing", "ungraded", "unreadable", "grader_error"]


@dataclass(frozen=True)
class Item:
    """An exercise or a written question."""

    name: str
    max_score: float
    score: float | None = None
    by_marker: bool = False
    awaits_marker: bool = False
    is_over_maximum: bool = False  # a manual mark, not counting extra credit
    comment: str = ""
    text: str = ""  # what the student wrote


@dataclass(frozen=True)
class Standing:
    student_id: str
    name: str
    status: Stage
    items: list[Item]
    lms_id: str = ""
    report: Report | None = None
    attention: list[str] = field(default_factory=list)  # for staff only
    days_late: int = 0
    flagged_late: bool = False  # by the LMS
    late_penalty: float = 0.0

    @property
    def score(self) -> float | None:
        if self.status not in ("graded", "needs_marking"):
            return None
        return round(sum(item.score or 0 for item in self.items) - self.late_penalty, 2)

    @property
    def max_score(self) -> float:
        return float(sum(item.max_score for item in self.items))

    @property
    def label(self) -> str:
        return f"{self.name} ({self.student_id})" if self.name else self.student_id
