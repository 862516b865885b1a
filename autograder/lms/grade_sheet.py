"""This module defines what every grade sheet has: a row for each student, and a column to fill."""

import abc
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from autograder.errors import UserError
from autograder.gradebook.lms_accommodations import LmsAccommodations
from autograder.lms.columns import Column, ColumnSearch, parse_number
from autograder.lms.people import Person, Roster
from autograder.lms.table import CsvFile, Row

if TYPE_CHECKING:
    from autograder.lms.base import Lms


@dataclass(frozen=True)
class GradeColumn:
    """This is the column that an assignment's grades go in."""

    index: int
    maxima: list[str]  # the cells that give its maximum
    name: Column

    @property
    def maximum(self) -> float | None:
        """Return the number that scores are scaled to, if the sheet gives one."""
        found = {parse_number(cell): cell for cell in self.maxima if cell}
        if len(found) > 1 or not all(found):
            written = " or ".join(f"'{cell}'" for cell in found.values())
            raise UserError(
                f"Cannot scale to a maximum of {written}. Make it one number, like 100."
            )
        return next(iter(found), None)


class GradeSheet(Roster, abc.ABC):
    """This is a grade sheet as it was downloaded. An LMS names its own subclass in `Lms.sheet`."""

    description: str  # completes "sheet.csv is not ..."
    upload_steps: Sequence[str] = ()  # where the instructor clicks to upload the grades
    login_columns: Sequence[str] = ("email address", "email", "id number", "username")
    excused_grade: str | None = None  # the grade that excuses a student, if there is one
    late_policy_warning = ""  # shown with late penalties, if the LMS could deduct them again
    zero_warning = ""  # comes before the names of those who get 0, if the LMS may drop that grade

    def __init__(self, lms: "Lms", table: CsvFile, names: list[str], rows: list[Row]) -> None:
        """Read the students from `rows`, which begin with the header that gave the `names`."""
        super().__init__()
        self.lms, self.table = lms, table
        self.columns = {name: at for at, name in reversed(list(enumerate(names)))}
        self.header, *self.body = rows
        self.rows: dict[str, Row] = {}  # by LMS id
        for row in self.body:
            if person := self.read_person(row):
                self.add(person, [self.cell(row, c).removeprefix("#") for c in self.login_columns])
                self.rows[person.lms_id] = row

    @staticmethod
    @abc.abstractmethod
    def read_header(cells: list[str]) -> list[str] | None:
        """Return the columns' names if these cells, in lower case, are this sheet's header."""

    @abc.abstractmethod
    def read_person(self, row: Row) -> Person | None:
        """Return the student in a row, or None for another row, such as a total."""

    @abc.abstractmethod
    def find_column(self, search: ColumnSearch) -> GradeColumn:
        """Return the assignment's column. Raise UserError if it is in doubt."""

    @abc.abstractmethod
    def make_upload(self, column: GradeColumn, grades: Sequence[tuple[Person, str]]) -> bytes:
        """Return the file that gives these students these grades."""

    @staticmethod
    def find_translated_header(rows: list[Row]) -> tuple[int, list[str]] | None:
        """Return the header's index and the columns' English names, in a translated sheet."""
        return None

    def find_by_download_id(self, lms_id: str, name: str, is_name_unique: bool) -> Person | None:
        """Return the student whose work was graded with no sheet, under the download's own id."""
        return self.by_lms_id.get(lms_id)

    def is_locked(self, person: Person) -> bool:
        """Return whether the LMS will refuse a new grade for this student."""
        return False

    def find_test_students(self) -> set[str]:
        """Return the ids of any users on the sheet who exist only for teachers to try the LMS."""
        return set()

    def read_accommodations(self, search: ColumnSearch, zone: tzinfo) -> LmsAccommodations:
        """Return the students' own due dates and excusals, if the sheet gives any."""
        return LmsAccommodations()

    def read_hand_in_times(self, zone: tzinfo) -> dict[str, datetime]:
        """Return when each student last handed in, by the LMS's id, if the sheet says."""
        return {}

    def cell(self, row: Row | Person, column: str) -> str:
        """Return a row's or a student's cell in a column, or "" if the sheet has no such column."""
        row = self.rows[row.lms_id] if isinstance(row, Person) else row
        return row.get(self.columns.get(column))


def parse_numeric_id(row: Row, cell: str) -> str:
    """Return the id in a student's row, however a spreadsheet left it, or "" for another row."""
    if sum(map(bool, row.cells)) < 2 or not re.search(r"\d", cell):
        return ""
    if match := re.fullmatch(r'\D*?0*(\d+)(?:[.,]0{1,2})?"?', cell):
        return match[1]
    raise UserError(f"The sheet's id '{cell}' is not a whole number. Download the sheet again.")
