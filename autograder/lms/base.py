"""This module defines `Lms`, which holds all that differs between one LMS and another."""

import abc
from collections.abc import Mapping, Sequence

from autograder.gradebook.records import Origin
from autograder.lms.archive import Entry
from autograder.lms.downloads import (
    Context,
    Download,
    FilesByOwner,
    Placement,
    Submission,
    SubmittedFile,
)
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.people import Owner


class Lms(abc.ABC):
    """An LMS is a system that work comes from, and that grades and feedback go back to.

    To add one, put a module with a subclass into `systems/`. Only `name` and `place_files` are
    required. Set `sheet` to fill in its grade sheet, and write `name_feedback` to return feedback.
    """

    name: str  # shown in messages and stored in the gradebook, so it must never change
    rank = 0  # of the systems that recognise a download, the lowest rank reads it
    sheet: type[GradeSheet] | None = None
    feedback_steps: Sequence[str] = ()  # where the instructor clicks to upload the feedback zip
    groups_file = ""  # what messages call its own list of groups, if it exports one
    groups_id_column = ""  # that list's column of student ids, as lower-case letters

    is_folder = False  # it is only a layout of folders: any sheet fits it, and nothing goes back
    keeps_ids = False  # a student keeps the download's id, even if the sheet gives another
    renumbers_students = False  # a student has another id in each assignment
    copies_group_work = False  # a group's files are in the download once for each member
    lateness_needs_sheet = False  # the download alone does not say who is late

    @property
    def has_typed_ids(self) -> bool:
        """Return whether its ids are names that a person gave to files, and so may be mistyped."""
        return self.is_folder and not self.keeps_ids

    # Reading a download

    @abc.abstractmethod
    def place_files(self, entries: list[Entry], context: Context) -> list[Placement]:
        """Say whose each entry is, from its name and its folders."""

    def recognise(self, entries: list[Entry], context: Context) -> bool:
        """Return whether a download is this system's: by default, if it places half of the work."""
        work = select_work(entries)
        placed = sum(isinstance(each, SubmittedFile) for each in self.place_files(work, context))
        return placed > 0 and 2 * placed >= len(work)

    def check_download(self, files: FilesByOwner, is_zip: bool) -> list[str]:
        """Return warnings that the download as a whole may have been misread."""
        return []

    # Matching it to the roster

    def find_owner(self, file: SubmittedFile, sheet: GradeSheet, is_name_unique: bool) -> Owner:
        """Return the student on the sheet whose file this is, or else the id to grade it under."""
        return sheet.by_lms_id.get(file.owner) or file.owner

    def complete_matched(self, found: Submission, file: SubmittedFile, context: Context) -> None:  # noqa: B027
        """Add details to the submission of a student on the sheet. `file` is their first."""

    def complete_unmatched(self, found: Submission, file: SubmittedFile, context: Context) -> None:
        """Add details to a submission that matches no row of the sheet: by default, a note."""
        if context.sheet:
            opening = f"Not on the {context.sheet.lms.name} sheet, or not clearly"
            found.notes.append(f"{opening}: no one row has the id {file.owner}.")

    # Comparing it with work that was graded before

    def find_stored_ids(self, download: Download, stored: Mapping[str, Origin]) -> dict[str, str]:
        """Map ids in the download to the other ids under which those students' work is stored."""
        return {}

    def parse_upload_number(self, address: str) -> int:
        """Return a number in a file's address that rises with each upload, or 0 if none does."""
        return 0

    # Returning feedback

    def name_feedback(self, assignment_name: str, origin: Origin) -> str | None:
        """Return the path in the zip that takes feedback to this student, or None if none does.

        The members of a group may share one path.
        """
        return None

    def pack_feedback(self, assignment_name: str, path: str, page: str) -> bytes:
        """Return the content of the file at `path`: by default, the HTML page itself."""
        return page.encode(errors="replace")


def select_work(entries: list[Entry]) -> list[Entry]:
    """Return the notebooks and zips, or every entry if there are none.

    Only these tell which system a download is from. A plot_1_2_a.png could pass for an LMS's name.
    """
    return [entry for entry in entries if entry.file.may_hold_code] or entries
