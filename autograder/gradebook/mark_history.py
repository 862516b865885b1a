"""A part's history lists every manual mark that it was given, with the answer that it was for.

No entry is ever removed. The mark that counts is the latest one that was given to the answer as it
now stands, and nbgrader's rows hold a copy of it.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy.orm import Session

from autograder.gradebook.tables import MARK_HISTORIES, exists
from autograder.grading.results import AnswerDigests

# A mark is "found" if it was given outside the marking page, and "inherited" if besides it was
# given to files that are gone. "rubric" is for one that followed from an edit of the rubric.
Cause = Literal["page", "rubric", "found", "inherited"]


class Given(NamedTuple):
    """This is all that a marker can give one answer."""

    score: float | None = None
    extra_credit: float = 0.0
    comment: str = ""

    @property
    def has_points(self) -> bool:
        """Return whether it changes the student's total."""
        return self.score is not None or bool(self.extra_credit)

    def describe(self) -> str:
        """Return it in words, or an empty string if nothing was given."""
        phrases = []
        if self.score is not None:
            phrases.append(f"a mark of {self.score:g}")
        if self.extra_credit:
            phrases.append(f"{self.extra_credit:g} extra credit")
        if self.comment:
            phrases.append(f'the comment "{self.comment}"')
        return " and ".join(phrases)


def now() -> datetime:
    """Return the time to record for a change."""
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class MarkEntry:
    """An entry says what one answer was given, by whom and when."""

    given: Given
    digests: AnswerDigests  # of what the marker saw
    text: str  # of the answer
    points: float  # that the part was worth
    ticks: tuple[str, ...] | None = None
    ticked_texts: tuple[str, ...] = ()  # as the rubric's items were worded then
    marker: str = ""
    time: datetime = field(default_factory=now)  # for a found mark, when it was noticed
    cause: Cause = "page"
    former_id: str = ""  # that the student had then, if their other id's work was kept

    def to_json(self) -> dict[str, Any]:
        """Return the entry in its stored form."""
        return vars(self) | {"time": self.time.isoformat()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "MarkEntry":
        """Read a stored entry."""
        converted: dict[str, Any] = {
            "given": Given(*data["given"]),
            "digests": AnswerDigests(*data["digests"]),
            "ticks": None if data["ticks"] is None else tuple(data["ticks"]),
            "ticked_texts": tuple(data["ticked_texts"]),
            "time": datetime.fromisoformat(data["time"]),
        }
        return cls(**data | converted)


@dataclass
class MarkHistory:
    """A history holds the entries of one part of one submission, oldest first."""

    entries: list[MarkEntry] = field(default_factory=list)

    def find(self, digests: AnswerDigests) -> MarkEntry | None:
        """Return the entry that counts for an answer, if any does."""
        return next((e for e in reversed(self.entries) if e.digests.matches(digests)), None)

    def list_others(self, digests: AnswerDigests) -> list[MarkEntry]:
        """Return what each of the student's other answers was given last, newest first."""
        others = (e for e in reversed(self.entries) if not e.digests.matches(digests))
        return [e for e in others if self.find(e.digests) is e and e.given != Given()]

    def add_if_found(self, held: MarkEntry) -> None:
        """Add what nbgrader's rows hold, if it was changed outside the marking page."""
        entry = self.find(held.digests)
        if held.given != (entry.given if entry else Given()):
            # Before there was a history, the page kept only its last marker's name.
            marker = "" if self.entries else held.marker
            self.entries.append(replace(held, marker=marker, cause="found"))

    def add(self, entry: MarkEntry, continues: bool = False) -> None:
        """Add an entry. If it `continues` a comment that is being typed, it replaces the draft."""
        last = self.entries[-1] if self.entries else None
        if continues and last:
            draft = last.given._replace(comment=entry.given.comment)
            if replace(last, given=draft, time=entry.time) == entry:
                self.entries.pop()
        self.entries.append(entry)

    def revise(self, digests: AnswerDigests, /, **changes: Any) -> None:
        """Fill in details of the entries with exactly these digests, which were not known then."""
        self.entries = [replace(e, **changes) if e.digests == digests else e for e in self.entries]

    def to_row(self, submission: str, cell: str) -> dict[str, Any]:
        """Return the history as a row of its table."""
        entries = [entry.to_json() for entry in self.entries]
        return {"submission_id": submission, "cell_id": cell, "entries": entries}


def read_histories(
    database: Session, cells: Collection[str], submissions: Collection[str] | None = None
) -> dict[tuple[str, str], MarkHistory]:
    """Return the stored histories of these grade cells, by the ids of submission and cell."""
    if not exists(database, MARK_HISTORIES):
        return {}
    query = MARK_HISTORIES.select().where(MARK_HISTORIES.c.cell_id.in_(cells))
    if submissions is not None:
        query = query.where(MARK_HISTORIES.c.submission_id.in_(submissions))
    return {
        (row.submission_id, row.cell_id): MarkHistory(list(map(MarkEntry.from_json, row.entries)))
        for row in database.execute(query)
    }
