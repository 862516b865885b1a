"""What the gradebook keeps about a submission, beyond nbgrader's own columns."""

from dataclasses import asdict, dataclass, field
from typing import Any

from autograder.errors import UserError
from autograder.grading.results import Report

FORMAT = 1


@dataclass(frozen=True)
class Origin:
    """What the LMS said about a submission."""

    name: str = ""
    lms_id: str = ""
    flagged_late: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Record:
    report: Report
    origin: Origin
    texts: dict[str, str]  # the last readable answers, to which the manual marks belong
    attention: list[str]
    withdrawn: list[str]  # items whose manual mark was for an earlier answer
    digest: str  # of the file that the texts came from

    def to_json(self) -> dict[str, Any]:
        ours = {"report": self.report.to_json(), "origin": asdict(self.origin)}
        return {"format": FORMAT} | vars(self) | ours

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        if data["format"] > FORMAT:
            raise UserError("gradebook.db was written by a later release. Upgrade this one.")
        report, origin = Report.from_json(data["report"]), Origin(**data["origin"])
        return cls(
            report, origin, *(data[n] for n in ("texts", "attention", "withdrawn", "digest"))
        )
