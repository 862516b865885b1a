"""A class's work, student by student, from an LMS download or a folder. Nothing is extracted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from autograder.errors import UserError
from autograder.integrations.lms.archive import File, SizeLimits, list_inner_zip, open_listing
from autograder.integrations.lms.ids import hashed_id, safe_id
from autograder.integrations.lms.layouts import Claim, place
from autograder.integrations.lms.sheets import Person, Sheet
from autograder.integrations.lms.times import parse_time

__all__ = ["Attempt", "Download", "File", "Submission", "files_in", "open_download"]


@dataclass
class Attempt:
    files: list[File]
    timestamp: datetime | None
    late: bool  # the LMS's flag


@dataclass
class Submission:
    student_id: str
    name: str
    lms_id: str  # empty for a folder's student who is not on a sheet
    attempts: list[Attempt]  # newest first
    notes: list[str]


@dataclass
class Download:
    kind: str
    submissions: list[Submission]
    unplaced: list[str]


@contextmanager
def open_download(
    path: Path,
    lesson: str,
    *,
    sheet: Sheet | None,
    zone: tzinfo,
    max_file_bytes: int,
    max_archive_bytes: int,
) -> Iterator[Download]:
    """Files can be read until the block ends, in the process that opened it."""
    limits = SizeLimits(max_file_bytes, max_archive_bytes)
    with open_listing(path, limits) as listing:
        entries = sorted(listing.entries, key=str)
        kind, placements = place(entries, lesson, sheet, zone)
        if sheet and kind not in (sheet.kind, "folder", "nbgrader"):
            raise UserError(
                f"{path.name} is from {kind} but the sheet is from {sheet.kind}, so their ids "
                "do not match. Pass the right sheet, or none."
            )
        unplaced = list(listing.skipped)
        students: defaultdict[Person | str, list[Claim]] = defaultdict(list)
        for entry, claim in zip(entries, placements):
            if isinstance(claim, str):
                unplaced.append(f"{entry}: {claim}")
            elif claim:
                students[_identify(claim, kind, sheet)].append(claim)
        submissions = [
            _submission(who, claims, kind, sheet, zone, limits) for who, claims in students.items()
        ]
        _keep_apart(submissions, sheet)
        yield Download(kind, sorted(submissions, key=lambda each: each.student_id), unplaced)


def files_in(folder: Path, max_file_bytes: int, max_archive_bytes: int) -> list[File]:
    """One student's files, found as they would be in a download."""
    limits = SizeLimits(max_file_bytes, max_archive_bytes)
    with open_listing(folder, limits) as listing:
        entries = sorted(listing.entries, key=str)
        found = [entry.file for entry in entries if str(entry) != "timestamp.txt"]
        return [file for each in found for file in _unzipped(each, limits, [])]


def _identify(claim: Claim, kind: str, sheet: Sheet | None) -> Person | str:
    """The sheet's row for a file's owner, or else what to call them."""
    if not sheet:
        return claim.owner
    if kind != sheet.kind:
        person = sheet.find(claim.owner)
        # nbgrader's exchange returns feedback by its own ids, so those are never merged.
        return person if person and kind == "folder" else claim.owner
    person = sheet.by_lms_id.get(claim.owner)
    if person and kind == "Moodle" and not _names_agree(claim.name, person.name):
        return f"{claim.name}_{claim.owner}"  # a group's id, or another assignment's sheet
    return person or claim.owner


def _names_agree(one: str, other: str) -> bool:
    """Lenient, because zips and spreadsheets mangle accents and blind marking hides names."""

    def words(name: str) -> set[str]:
        plain = [word for word in name.casefold().split() if word.isascii() and "?" not in word]
        return {re.sub(r"\W", "", word) for word in plain} - {"", "participant"}

    return words(one) <= words(other) or words(other) <= words(one)


def _submission(
    who: Person | str,
    claims: list[Claim],
    kind: str,
    sheet: Sheet | None,
    zone: tzinfo,
    limits: SizeLimits,
) -> Submission:
    notes = list(dict.fromkeys(claim.note for claim in claims if claim.note))
    attempts: dict[float, Attempt] = {}
    for claim in sorted(claims, key=lambda claim: -claim.attempt):
        attempt = attempts.setdefault(claim.attempt, Attempt([], None, claim.late))
        attempt.timestamp = attempt.timestamp or claim.timestamp
        attempt.files += _unzipped(claim.file, limits, notes) if claim.file else []
    newest_first = list(attempts.values())

    if isinstance(who, Person):
        if len(owners := sorted({claim.owner for claim in claims})) > 1:
            notes.append(f"The sheet says that {' and '.join(owners)} are the same student.")
        if kind == "Moodle" and who.submitted is not None:
            attempt.timestamp, attempt.late = parse_time(who.submitted, zone), who.late
            if not attempt.timestamp:
                notes.append(f"The sheet's time '{who.submitted}' is unclear: lateness is unknown.")
        return Submission(
            who.student_id, who.name or claims[0].name, who.lms_id, newest_first, notes
        )
    if sheet and kind == "nbgrader" and (person := sheet.find(who)):
        return Submission(safe_id(who), person.name, person.lms_id, newest_first, notes)

    name, lms_id = claims[0].name, who
    if kind in ("folder", "nbgrader"):
        name, lms_id = ("" if safe_id(who) == who else who), ""
    if sheet and who != claims[0].owner:
        lms_id, other = "", sheet.by_lms_id[claims[0].owner]
        notes.append(f"On the sheet {other.lms_id} is {other.name}. Is it this assignment's sheet?")
    elif sheet:
        notes.append(f"Not on the {sheet.kind} sheet, or not clearly: no one row has the id {who}.")
    return Submission(safe_id(who), name, lms_id, newest_first, notes)


def _unzipped(file: File, limits: SizeLimits, notes: list[str]) -> list[File]:
    if not file.name.lower().endswith(".zip"):
        return [file]
    try:
        listing = list_inner_zip(file, limits)
    except UserError as error:
        notes.append(str(error))
        return [file]
    notes += listing.skipped
    return [entry.file for entry in listing.entries] or [file]


def _keep_apart(submissions: list[Submission], sheet: Sheet | None) -> None:
    """Ann and ann would share a folder on macOS, and a stranger must not take a sheet's id."""
    count = Counter(each.student_id.lower() for each in submissions)
    listed = {person.student_id: person.lms_id for person in sheet.people} if sheet else {}
    for each in submissions:
        id_ = each.student_id
        borrowed = listed.get(id_, each.lms_id) != each.lms_id
        if borrowed or (count[id_.lower()] > 1 and id_ != id_.lower()):
            each.student_id = hashed_id(id_)
            each.notes.append(f"The id {id_} could be another student's, so it has a suffix.")
