"""This module defines the records that a download is read into: files, attempts and submissions."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from autograder.gradebook.lms_accommodations import LmsAccommodations
from autograder.lms.archive import File
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.people import Owner, safe_id

if TYPE_CHECKING:
    from autograder.lms.base import Lms


@dataclass(frozen=True)
class Context:
    """The context is what is known about a download before it is read."""

    assignment_name: str
    notebooks: Collection[str]  # the assignment's, without .ipynb
    assignments: Collection[str]  # all that the course has
    zone: tzinfo  # for times that name none
    sheet: GradeSheet | None = None
    students: Collection[str] = ()  # the gradebook's ids, made safe and in lower case

    def is_student(self, name: str) -> bool:
        """Return whether a name is that of a student in the gradebook or on the sheet."""
        is_listed = self.sheet and self.sheet.find(name)
        return bool(is_listed) or safe_id(name).lower() in self.students


@dataclass(frozen=True)
class SubmittedFile:
    """This is a file of a download, with what its name and folders say about it."""

    owner: str  # the id that the download gives its student
    file: File | None  # None for a receipt, which only gives the details below
    name: str = ""  # the student's or group's
    attempt: float = 0  # files with the same number were handed in together; the highest is newest
    timestamp: datetime | None = None
    late: bool = False
    note: str = ""  # for the instructor
    group: str = ""


# What becomes of a file: it is a student's, or is listed with this reason, or (None) is ignored.
Placement = SubmittedFile | str | None
FilesByOwner = dict[Owner, list[SubmittedFile]]


@dataclass
class Attempt:
    """An attempt holds the files that were handed in together."""

    files: list[File]
    timestamp: datetime | None
    late: bool  # the LMS says that it is late
    on_time: bool = False  # the LMS says that it is not


@dataclass
class Submission:
    """A submission holds all that one student has in a download."""

    student_id: str
    name: str
    lms_id: str  # empty for a folder's student who is not on a sheet
    attempts: list[Attempt]  # newest first
    notes: list[str]
    group: str = ""
    alias: str = ""  # the id that they get when graded without a sheet, if it is always the same


@dataclass
class Download:
    """A download holds a class's work, and what the LMS says about the class."""

    lms: "Lms"
    source: str  # as the instructor would call it
    submissions: list[Submission]
    unplaced: list[str] = field(default_factory=list)  # files that are nobody's, with the reason
    warnings: list[str] = field(default_factory=list)
    roster: dict[str, str] = field(default_factory=dict)  # everyone's name, by student id
    logins: dict[str, list[str]] = field(default_factory=dict)  # and addresses, by student id
    accommodations: LmsAccommodations = field(default_factory=LmsAccommodations)
    is_in_place: bool = False  # it is the course's own submitted/

    def leave_out_test_students(self, ids: set[str]) -> None:
        """Take out the users with whom teachers try an LMS, unless only they have handed in."""
        theirs = [each for each in self.submissions if each.student_id in ids]
        if theirs and len(theirs) == len(self.submissions):
            self.warnings += [
                f"Only {self.lms.name}'s test student has handed in, so it is graded as a trial. "
                f"Afterwards, run `autograder students remove {each.student_id}`."
                for each in theirs
            ]
            return
        self.submissions = [each for each in self.submissions if each.student_id not in ids]
        self.roster = {id_: name for id_, name in self.roster.items() if id_ not in ids}
        if theirs:
            self.warnings.append(f"The work of {self.lms.name}'s test student is left out.")
