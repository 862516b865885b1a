"""A record is what the gradebook keeps about a submission, beyond nbgrader's own columns."""

import re
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from autograder.errors import UserError
from autograder.grading.results import AnswerDigests, Report

FORMAT = 3


@dataclass(frozen=True)
class Origin:
    """A submission's origin is what the LMS said about it."""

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
    """A record describes the latest grading of the attempt that counts."""

    report: Report
    origin: Origin
    texts: dict[str, str]  # the student's answers, by part
    review_flags: list[str]
    withdrawn: list[str]  # parts that wait for a marker, since only another answer has a mark
    digest: str  # of the file that the texts came from
    points: dict[str, float] = field(default_factory=dict)  # of every part, at the time
    added: list[str] = field(default_factory=list)  # parts that are newer than this submission
    history: list[str] = field(default_factory=list)  # in words, what no `MarkHistory` has
    # The parts whose manual marks nbgrader holds from earlier files, with no answer to compare.
    inherited: list[str] = field(default_factory=list)
    edition: str = ""  # of the handout that the notebooks came from, if that is known
    digests: dict[str, AnswerDigests] = field(default_factory=dict)  # of each part's answer

    def to_json(self) -> dict[str, Any]:
        """Return the record in its stored form."""
        advice = {each.name: each.advice for each in self.report.exercises if each.advice}
        ours = {"report": self.report.to_json(), "advice": advice, "origin": asdict(self.origin)}
        data = {"format": FORMAT} | vars(self) | ours
        data["attention"] = data.pop("review_flags")  # their stored name, in every format
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        """Read a record that was stored in this format or an earlier one."""
        if data["format"] > FORMAT:
            raise UserError("The gradebook was written by a later release. Upgrade this one.")
        if data["format"] < 3:
            data = _migrate_to_format_3(data)
        stored = {each.name: data[each.name] for each in fields(cls) if each.name in data}
        converted = {
            "report": Report.from_json(data["report"], data["advice"]),
            "origin": Origin(**data["origin"]),
            "review_flags": data["attention"],
            "digests": {
                name: AnswerDigests(*each) for name, each in stored.get("digests", {}).items()
            },
        }
        return cls(**stored | converted)


def _migrate_to_format_3(data: dict[str, Any]) -> dict[str, Any]:
    """Recover the two fields that earlier formats held only within messages.

    A message began with a paragraph of advice for each mistake. Format 1 also lacks the other
    fields that have a default.
    """
    advice = {
        each["name"]: dict(zip(each["mistakes"], each["message"].split("\n\n")))
        for each in data["report"]["exercises"]
    }
    flag = re.compile("The manual marks for (.*) were given to earlier work: check them.")
    matches = filter(None, map(flag.fullmatch, data["attention"]))
    inherited = [name for match in matches for name in match[1].split(", ")]
    return data | {"advice": advice, "inherited": inherited}
