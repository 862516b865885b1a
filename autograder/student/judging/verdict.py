"""What judging an answer gives. It stays structured until it is shown."""

import math
from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "wrong", "not_attempted", "raised", "timed_out", "crashed"]


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong, and the share of the marks that it leaves."""

    id: str
    credit: float
    advice: str


@dataclass(frozen=True)
class Verdict:
    """The share of the points that an answer earns, and why."""

    status: Status
    credit: float = 0.0
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()  # paragraphs to follow the findings' advice
    line: str | None = None  # the student's line at fault
    doubt: str = ""  # why a person should look at this mark
    notice: str = ""  # what the instructor should know about the rule behind it
    budget: int = 0  # the steps that an inquiry into the cause, or just the line, is worth

    @classmethod
    def right(cls, *remarks: str) -> "Verdict":
        """Full marks."""
        return cls("passed", 1.0, remarks=remarks)

    @classmethod
    def wrong(cls, *said: Finding | str) -> "Verdict":
        """Findings, whose shares multiply, and remarks. With no finding, no marks."""
        findings = tuple(each for each in said if isinstance(each, Finding))
        credit = math.prod(finding.credit for finding in findings) if findings else 0
        return cls("wrong", credit, findings, tuple(each for each in said if isinstance(each, str)))

    @property
    def mistakes(self) -> tuple[str, ...]:
        """The findings' ids."""
        return tuple(finding.id for finding in self.findings)

    @property
    def message(self) -> str:
        """All that the student is told, as paragraphs."""
        return "\n\n".join([*(finding.advice for finding in self.findings), *self.remarks])


NOT_ATTEMPTED = Verdict("not_attempted", remarks=("Not attempted yet.",))
