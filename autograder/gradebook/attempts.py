"""An attempt is one hand-in. This module tells a student's attempts apart, and puts them in order.

The same attempt may come in many downloads, in any order, so nothing here depends on that order
wherever a time or an LMS's upload number is known.
"""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from autograder.gradebook.records import Origin

SECRET = "submission_secret.txt"  # by which nbgrader's exchange returns feedback


class StoredFile(NamedTuple):
    """A stored file is one file of an attempt. Its content is kept under its digest."""

    name: str
    folder: str  # from the top of the attempt, with slashes
    digest: str  # empty if it could not be read
    problem: str = ""  # why not
    address: str = ""  # what the LMS needs in a file's name to return it to the student


def identify_files(files: Sequence[StoredFile]) -> str:
    """Return a digest that is the same for the same work, whatever its notebooks are called."""
    named = sorted(
        ("" if each.name.lower().endswith(".ipynb") else f"{each.folder}/{each.name}", each.digest)
        for each in files
        if each.name != SECRET
    )
    return hashlib.sha256(ascii(named).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class AttemptResult:
    """A result says what the grader last made of an attempt."""

    status: str
    scores: dict[str, float]  # the automatic marks, by part
    edition: str = ""  # of the handout
    # If it was blank or unreadable, the key of the earlier attempt that was graded in its place.
    replaced_by: str = ""
    is_flagged: bool = False  # whether its marks may be wrong through no fault of the student's
    early_scores: dict[str, float] = field(default_factory=dict)  # those that are not held back


@dataclass(frozen=True)
class StoredAttempt:
    """A stored attempt's files never change. A later download may tell more about it."""

    files: tuple[StoredFile, ...]
    origin: Origin = field(default_factory=Origin)
    time: datetime | None = None  # when it was handed in
    upload_number: int = 0  # the LMS's, which rises with each upload
    stated_time: str = ""  # as the download had it, whichever zone that was taken to be in
    is_time_corrected: bool = False  # by the instructor, in timestamp.txt
    is_in_place: bool = False  # it was put straight into submitted/
    has_predecessor: bool = False  # its download had an older attempt too
    is_partial: bool = False  # an earlier release kept only some of its files
    set_aside_as: str = ""  # the id that it came in under, if a merge kept the other id's work
    receipt: str = ""  # the digest that the hand-in service gave the student, if it came that way
    follows_disclosure: bool = False  # the student could see an earlier one's held-back marks
    result: AttemptResult | None = None
    key: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def identity(self) -> str:
        """Return the digest of its files."""
        return identify_files(self.files)

    @property
    def is_dated(self) -> bool:
        """Return whether it has a time or an upload number."""
        return bool(self.time or self.upload_number)

    def compare(self, other: "StoredAttempt") -> int | None:
        """Return -1, 0 or 1 as it is older than another, as old, or newer. None is for unknown."""
        signs = []
        if self.time and other.time:
            signs.append((self.time > other.time) - (self.time < other.time))
        if self.upload_number and other.upload_number and self.origin.lms == other.origin.lms:
            ours, theirs = self.upload_number, other.upload_number
            signs.append((ours > theirs) - (ours < theirs))
        return next(filter(None, signs), 0) if signs else None

    def has_files_of(self, other: "StoredAttempt") -> bool:
        """Return whether another attempt is the same work, as far as this one's is known."""
        if self.is_partial:
            ours = {each.digest for each in self.files if each.name != SECRET}
            return bool(ours) and ours <= {each.digest for each in other.files}
        return self.identity == other.identity

    def to_json(self) -> dict[str, Any]:
        """Return the attempt in its stored form."""
        return asdict(self) | {"time": self.time and self.time.isoformat()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "StoredAttempt":
        """Read a stored attempt."""
        converted: dict[str, Any] = {
            "files": tuple(StoredFile(*each) for each in data["files"]),
            "origin": Origin(**data["origin"]),
            "time": data["time"] and datetime.fromisoformat(data["time"]),
            "result": data["result"] and AttemptResult(**data["result"]),
        }
        return cls(**data | converted)


@dataclass
class Attempts:
    """These are all of one student's attempts at one assignment."""

    arrived: list[StoredAttempt] = field(default_factory=list)  # in the order of their arrival
    counted: str = ""  # the key of the one whose marks are in nbgrader's rows
    chosen: str = ""  # the key of the one that the instructor has said should count
    chosen_among: int = 0  # how many there were then
    filed: str = ""  # the identity of the files in submitted/ when those marks were stored
    in_folder: str = ""  # and when that folder was last read

    def __getitem__(self, key: str) -> StoredAttempt:
        return next(each for each in self.arrived if each.key == key)

    @property
    def in_order(self) -> list[StoredAttempt]:
        """Return them oldest first. Where nothing tells, the later to arrive is the newer."""
        ordered: list[StoredAttempt] = []
        for attempt in self.arrived:
            newer = (at for at, each in enumerate(ordered) if attempt.compare(each) == -1)
            ordered.insert(next(newer, len(ordered)), attempt)
        return ordered

    @property
    def eligible(self) -> list[StoredAttempt]:
        """Return, oldest first, those that can count without the instructor's choosing them."""
        ordered = self.in_order
        return [each for each in ordered if not each.set_aside_as] or ordered

    @property
    def latest(self) -> StoredAttempt:
        """Return the newest of those that are eligible."""
        return self.eligible[-1]

    def number(self, key: str) -> int:
        """Return an attempt's number, which is 1 for the oldest."""
        return [each.key for each in self.in_order].index(key) + 1

    def graded_as(self, key: str) -> StoredAttempt:
        """Return the attempt whose work was graded for this one, and whose time therefore holds."""
        result = self[key].result
        return self[result.replaced_by if result and result.replaced_by else key]

    def list_with_predecessors(self, key: str) -> list[StoredAttempt]:
        """Return an attempt, and then the earlier ones that may supply what it lacks, newest first.

        A student who hands in one changed file to an LMS means it to go with the rest. But an
        attempt of unknown age, such as one that came by e-mail, stands alone.
        """
        chain = [self[key]]
        for each in reversed(self.in_order[: self.number(key) - 1]):
            if each.set_aside_as == chain[0].set_aside_as:
                if not (chain[-1].has_predecessor or chain[-1].compare(each) == 1):
                    break
                chain.append(each)
        return chain

    def list_rivals(self, key: str) -> list[StoredAttempt]:
        """Return the others from an LMS that have the very same time as an attempt from one.

        That happens when a download takes its times from the sheet of another day.
        """
        attempt = self[key]
        same = [e for e in self.eligible if e.time == attempt.time and e.compare(attempt) == 0]
        if any(each.is_in_place or not each.origin.lms for each in same):
            return []
        return [each for each in same if each.key != key]

    def find_repeat(self, new: StoredAttempt, may_be_old: bool) -> StoredAttempt | None:
        """Return the stored attempt that a hand-in is a repeat of, or None if it is a new one.

        If nothing dates it, earlier work that comes again is taken to have been handed in again.
        `may_be_old` says that it is from an LMS's download, which may just lack its sheet.
        """
        same = [each for each in reversed(self.in_order) if each.has_files_of(new)]
        same_time = [each for each in self.in_order if new.time and each.time == new.time]
        if new.is_in_place and same_time and same_time[-1] not in same:
            return None  # the instructor has edited the files, or undone such an edit
        for each in same:
            if new.compare(each) == 0 or (new.time and new.stated_time == each.stated_time):
                return each
        if may_be_old and new.time and (doubtful := [e for e in same if self.list_rivals(e.key)]):
            return doubtful[0]  # it had another day's sheet before, and now has its own
        if may_be_old and same_time and same and same[0].time:
            return same[0]  # an old download has taken its times from a newer sheet
        is_outdated = any(new.compare(each) == -1 for each in self.arrived)
        for each in (each for each in same if new.compare(each) is None):
            # One of the two is from a download without its sheet, or from before there were times.
            is_same_source = may_be_old and (each.is_partial or each.origin.lms == new.origin.lms)
            is_dated = new.is_dated or each.is_dated
            if each is self.latest or is_outdated or (is_dated and is_same_source):
                return each
        return None

    def update(self, key: str, **changes: Any) -> StoredAttempt:
        """Change what is known about an attempt, and return it."""
        self.arrived = [replace(e, **changes) if e.key == key else e for e in self.arrived]
        return self[key]

    def add(self, new: StoredAttempt, may_be_old: bool = False) -> StoredAttempt:
        """Add a hand-in or, if it is a repeat, add what it tells. Return the stored attempt."""
        if not (known := self.find_repeat(new, may_be_old)):
            self.arrived.append(new)
            return new
        is_in_doubt = may_be_old and bool(self.list_rivals(known.key))
        if is_in_doubt and new.time == known.time:
            # Nothing tells which of them the time belongs to, so the one graded last is the newer.
            self.arrived.remove(known)
            self.arrived.append(known)
        changes: dict[str, Any] = {"upload_number": new.upload_number or known.upload_number}
        # The same download may be read again with the time zone set right.
        may_move = new.is_in_place or not known.is_time_corrected
        is_reread = may_move and new.stated_time == known.stated_time
        if new.time and (is_reread or is_in_doubt or not known.time):
            changes |= {"time": new.time, "stated_time": new.stated_time}
        # Only a download has the files' addresses, and all the files of a partial attempt.
        if known.is_partial or any(each.address for each in new.files):
            secrets = [e for e in known.files if e.name == SECRET and e not in new.files]
            changes |= {"files": (*new.files, *secrets), "is_partial": False, "result": None}
        return self.update(known.key, **changes)

    def add_received(self, received: Sequence[StoredAttempt]) -> None:
        """Add those of the hand-in service's attempts that are not here yet."""
        known = {each.key for each in self.arrived}
        self.arrived += [each for each in received if each.key not in known]

    def join(self, other: "Attempts", other_id: str) -> None:
        """Take in the attempts of the student's other id, which count only if they are chosen."""
        ours = {(each.identity, each.time) for each in self.arrived}
        new = (each for each in other.arrived if (each.identity, each.time) not in ours)
        moved = [replace(each, set_aside_as=each.set_aside_as or other_id) for each in new]
        # A result that rests on another attempt waits for a regrade, since that one may have gone.
        moved = [replace(e, result=None) if e.result and e.result.replaced_by else e for e in moved]
        self.arrived[:0] = moved
        self.chosen_among += len(moved)

    def to_json(self) -> dict[str, Any]:
        """Return the attempts in their stored form."""
        return vars(self) | {"arrived": [each.to_json() for each in self.arrived]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Attempts":
        """Read stored attempts."""
        return replace(cls(**data), arrived=list(map(StoredAttempt.from_json, data["arrived"])))
