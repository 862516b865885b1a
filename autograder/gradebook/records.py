"""What the gradebook keeps about a submission, beyond nbgrader's own columns."""

from dataclasses import asdict, dataclass, field
from typing import Any

from autograder.errors import UserError
from autograder.grading.results import Report

FORMAT = 2  # 1 lacks the fields that have a default


@dataclass(frozen=True)
class Origin:
    """What the LMS said about a submission."""

    name: str = ""
    lms_id: str = ""
    flagged_late: bool = False
    notes: list[str] = field(default_factory=list)
    lms: str = ""  # the kind of download
    source: str = ""  # the download's name
    address: str = ""  # what the LMS needs in a file's name to return it to the student
    group: str = ""
    flagged_on_time: bool = False


@dataclass(frozen=True)
class Record:
    """The last grading of one submission."""

    report: Report
    origin: Origin
    texts: dict[str, str]  # the last readable answers, to which the manual marks belong
    attention: list[str]
    withdrawn: list[str]  # items whose manual mark was for an earlier answer
    digest: str  # of the file that the texts came from
    points: dict[str, float] = field(default_factory=dict)  # of every part, at the time
    added: list[str] = field(default_factory=list)  # parts that are newer than this work
    history: list[str] = field(default_factory=list)  # marks and comments that no longer count

    def to_json(self) -> dict[str, Any]:
        """As it is stored."""
        ours = {"report": self.report.to_json(), "origin": asdict(self.origin)}
        return {"format": FORMAT} | vars(self) | ours

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        """From this format or an earlier one."""
        if data["format"] > FORMAT:
            raise UserError("The gradebook was written by a later release. Upgrade this one.")
        fields = {name: value for name, value in data.items() if name != "format"}
        fields.update(report=Report.from_json(data["report"]), origin=Origin(**data["origin"]))
        return cls(**fields)
