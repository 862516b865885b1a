"""What grading one notebook gives. Everything that shows or stores marks starts from these."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from .student.judging import Status

SCHEMA = 1


@dataclass(frozen=True)
class ExerciseResult:
    name: str
    status: Status
    score: float
    max_score: float
    mistakes: list[str]
    message: str


@dataclass(frozen=True)
class Report:
    path: str
    lesson: str | None
    status: Literal["graded", "unreadable", "grader_error"]
    score: float | None = None
    max_score: float | None = None
    notes: list[str] = field(default_factory=list)
    exercises: list[ExerciseResult] = field(default_factory=list)

    @property
    def has_full_marks(self) -> bool:
        return self.status == "graded" and all(e.status == "passed" for e in self.exercises)

    def to_json(self) -> dict[str, Any]:
        return {"schema": SCHEMA} | asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Report":
        fields = {name: value for name, value in data.items() if name != "schema"}
        fields["exercises"] = [ExerciseResult(**result) for result in data["exercises"]]
        return cls(**fields)


@dataclass(frozen=True)
class Graded:
    """A report, and the work that it is about."""

    report: Report
    notebook: str = ""  # the marking copy
    texts: dict[str, str] = field(default_factory=dict)  # the student's, by exercise or question
    attention: list[str] = field(default_factory=list)  # the notes that a person should act on
    has_unplaced_text: bool = False
    choice: tuple[int, int] | None = None  # the attempt and the file, where there was a choice
    digest: str = ""  # of the file that was graded
