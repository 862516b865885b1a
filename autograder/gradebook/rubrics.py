"""This module defines a part's rubric, and the manual mark that is given with or without it."""

import hashlib
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from autograder.errors import UserError

MAX_CRITERIA = 30
MAX_CHARACTERS = 10_000


@dataclass(frozen=True)
class Criterion:
    """A criterion is one item of a rubric. Negative points make it a deduction."""

    id: str  # never reused, so that the ticks of a deleted item count again if it is put back
    points: float
    text: str

    def __post_init__(self) -> None:
        if not (_is_number(self.points) and _is_text(self.id) and _is_text(self.text)):
            raise UserError("A rubric item needs a number of points and a few words.")


@dataclass(frozen=True)
class Rubric:
    """A rubric lists the items that a marker can tick for one part."""

    criteria: tuple[Criterion, ...]
    shows_missed: bool = False  # whether feedback lists the items that a student did not earn
    revision: int = 0
    editor: str = ""  # the marker who made this revision

    def __post_init__(self) -> None:
        ids = {each.id for each in self.criteria}
        if len(ids) != len(self.criteria) or len(ids) > MAX_CRITERIA:
            raise UserError(f"A rubric has at most {MAX_CRITERIA} items, each with its own id.")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Rubric":
        """Build a rubric from what `dataclasses.asdict` made of one."""
        criteria = tuple(Criterion(**each) for each in data["criteria"])
        editor = str(data.get("editor", ""))  # which earlier releases did not store
        return cls(criteria, bool(data["shows_missed"]), int(data["revision"]), editor)

    def score(
        self, ticks: Collection[str], maximum: float, automatic: float | None = None
    ) -> float:
        """Return the points of the ticked items, kept between zero and the maximum.

        On an exercise, they adjust the grader's `automatic` mark. Its gains are added first, up to
        the maximum, so that a deduction always costs its points.
        """
        points = [each.points for each in self.criteria if each.id in ticks]
        total = sum(each for each in points if each > 0)
        if automatic is not None:
            total = min(automatic + total, maximum)
        total = min(max(total + sum(each for each in points if each < 0), 0.0), maximum)
        return total if total == automatic else round(total, 4)  # the grader's has more places

    def missed(
        self, ticks: Collection[str], maximum: float, automatic: float | None = None
    ) -> list[Criterion]:
        """Return the items that an answer lacks for full marks.

        Full marks are made up of the largest items. Any others give partial credit, and do not
        count as missed.
        """
        earning = sorted((c for c in self.criteria if c.points > 0), key=lambda c: -c.points)
        earned = [each.id for each in earning if each.id in ticks]
        if self.score(earned, maximum, automatic) == maximum:
            return []
        needed: list[Criterion] = []
        for each in earning:
            if round(sum(c.points for c in needed) + each.points, 4) <= maximum:
                needed.append(each)
        return [each for each in needed if each.id not in ticks]


@dataclass(frozen=True)
class ManualMark:
    """A manual mark has a rubric's ticks, a freely typed number or neither, and a comment."""

    ticks: tuple[str, ...] | None = None  # empty when nothing in the rubric applies
    free: float | None = None
    comment: str = ""

    def __post_init__(self) -> None:
        if self.free is not None and not (_is_number(self.free) and self.ticks is None):
            raise UserError("A mark is either ticks or one number.")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ManualMark":
        """Build a mark from what `dataclasses.asdict` made of one."""
        ticks = None if data["ticks"] is None else tuple(sorted(map(str, data["ticks"])))
        comment = str(data["comment"]).replace("\0", "")  # which PostgreSQL cannot store
        return cls(ticks, data["free"], comment)

    def score(self, rubric: Rubric, maximum: float, automatic: float | None) -> float | None:
        """Return the number to store as nbgrader's manual score, or None if there is no mark."""
        return self.free if self.ticks is None else rubric.score(self.ticks, maximum, automatic)


def digest_of(answer: str) -> str:
    """Return a short digest of an answer, which ignores its spacing."""
    return hashlib.sha256(" ".join(answer.split()).encode(errors="replace")).hexdigest()[:16]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= MAX_CHARACTERS
