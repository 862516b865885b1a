"""The grade sheet from Canvas or Moodle: who is on it, and the same file with grades filled in."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from autograder.errors import UserError
from autograder.integrations.lms.columns import NO, NUMBER, canvas_column, find_header
from autograder.integrations.lms.ids import safe_id
from autograder.integrations.lms.table import Row, Table, read_tables

LOGINS = ("sis user id", "sis login id", "email address", "id number", "username")
NOT_GRADED = {"ex": "is excused", "excused": "is excused", "n/a": "cannot be graded (N/A)"}


@dataclass(frozen=True)
class Person:
    student_id: str
    name: str
    lms_id: str
    submitted: str | None = None  # Moodle's time, as written
    late: bool = False


@dataclass(frozen=True)
class Mark:
    student_id: str
    lms_id: str
    score: float | None
    max_score: float


def read_sheet(path: Path) -> "Sheet":
    for table in read_tables(path):
        rows = list(table.rows())
        if found := find_header(rows):
            kind, index, header = found
            return Sheet(kind, table, header, rows[index:])
    raise UserError(
        f"{path.name} is not a Canvas gradebook export (columns Student, ID) or a Moodle grading "
        "worksheet (Identifier, Grade). Download it again, if need be with Moodle set to English."
    )


class Sheet:
    def __init__(self, kind: str, table: Table, header: list[str], rows: list[Row]) -> None:
        self.kind = kind
        self._table = table
        self._columns = {name: at for at, name in reversed(list(enumerate(header)))}
        self._header, *self._body = rows
        self._rows: dict[str, Row] = {}
        for row in self._body:
            if lms_id := self._lms_id(row):
                if lms_id in self._rows:
                    raise UserError(f"The sheet has two rows for the id {lms_id}. Delete one.")
                self._rows[lms_id] = row
        emails = Counter(self._cell(row, "email address").lower() for row in self._rows.values())
        self.by_lms_id = {id_: self._person(id_, row, emails) for id_, row in self._rows.items()}
        self.people = list(self.by_lms_id.values())
        self._known_as: defaultdict[str, set[Person]] = defaultdict(set)
        for person in self.people:
            logins = [self._cell(self._rows[person.lms_id], column) for column in LOGINS]
            for alias in filter(None, [person.student_id, person.lms_id, *logins]):
                for spelling in (alias, safe_id(alias)):
                    self._known_as[_plain_id(spelling)].add(person)

    def find(self, alias: str) -> Person | None:
        """The one person with this id, login or address."""
        people = self._known_as.get(_plain_id(alias), set())
        return next(iter(people)) if len(people) == 1 else None

    def fill(
        self, lesson: str, marks: Sequence[Mark], column: str | None = None
    ) -> tuple[bytes, list[str]]:
        """The file with grades in it, and a warning for everything the instructor should check."""
        target, maxima, warnings = self._target(lesson, column)
        maximum, decimal = _maximum(maxima), self._decimal_mark(maxima)
        values = []
        for person, scored in self._match(marks, warnings).items():
            row, who = self._rows[person.lms_id], f"{person.name} ({person.student_id})".strip()
            old = row.get(target)
            grades = {_scaled(score, out_of, maximum) for score, out_of in scored}
            if not grades:
                if old and old.casefold() not in NOT_GRADED:
                    warnings.append(f"{who} has no score, so the sheet's {old} stays.")
            elif reason := NOT_GRADED.get(old.casefold()):
                warnings.append(f"{who} {reason}, so the grade is left alone.")
            elif self._cell(row, "grade can be changed").casefold() in NO:
                warnings.append(f"{who} has a grade that cannot be changed, so it is left alone.")
            elif len(grades) > 1:
                warnings.append(f"{who} has different marks under two ids, so neither is used.")
            else:
                grade = grades.pop()
                new = f"{grade:.5f}".rstrip("0").rstrip(".").replace(".", decimal)
                values.append((row, new))
                if old and _number(old) != grade:
                    warnings.append(f"{who} had {old} on the sheet, and now has {new}.")
        if maximum is None:
            warnings.append("The sheet gives no maximum, so scores are written unscaled.")
        return self._table.edited(target, values), warnings

    def _cell(self, row: Row, column: str) -> str:
        return row.get(self._columns.get(column))

    def _lms_id(self, row: Row) -> str:
        """Empty for rows that are not students: points possible, totals, footers."""
        cell = self._cell(row, "id" if self.kind == "Canvas" else "identifier")
        if sum(map(bool, row.cells)) < 2 or not re.search(r"\d", cell):
            return ""
        if match := re.fullmatch(r'\D*?0*(\d+)(?:[.,]0{1,2})?"?', cell):
            return match[1]
        raise UserError(f"The sheet's id '{cell}' is not a whole number. Download the sheet again.")

    def _person(self, lms_id: str, row: Row, emails: Counter[str]) -> Person:
        parts = [self._cell(row, part) for part in ("lastname", "firstname")]
        name = self._cell(row, "student" if self.kind == "Canvas" else "full name")
        name = name or ", ".join(filter(None, parts))
        if self.kind == "Canvas":
            return Person(lms_id, name, lms_id)
        # A participant id changes with each assignment; an address does not.
        email = self._cell(row, "email address").lower()
        student_id = safe_id(email) if "@" in email and emails[email] == 1 else lms_id
        time = "last modified (submission)"
        submitted = self._cell(row, time) if time in self._columns else None
        late = "late" in self._cell(row, "status").casefold().split()
        return Person(student_id, name, lms_id, submitted, late)

    def _target(self, lesson: str, column: str | None) -> tuple[int, list[str], list[str]]:
        """The column to fill, the cells that give its maximum, and any doubt about the column."""
        if self.kind == "Moodle":
            if "scale" in self._columns:
                raise UserError(
                    "The assignment uses a scale. Set its grade type to Point in Moodle."
                )
            maxima = [self._cell(row, "maximum grade") for row in self._rows.values()]
            return self._columns["grade"], maxima, []
        # Points Possible is found by its place, above the students, if its label was changed.
        above = takewhile(lambda row: not self._lms_id(row), self._body)
        rows = [row for row in self._body if "points possible" in map(str.casefold, row.cells)]
        rows += [row for row in above if any(map(NUMBER.fullmatch, row.cells))]
        points = rows[0] if rows else Row([], [])
        target, doubt = canvas_column(self._header, points, lesson, column)
        return target, [points.get(target)], [doubt] if doubt else []

    def _match(
        self, marks: Sequence[Mark], warnings: list[str]
    ) -> dict[Person, list[tuple[float, float]]]:
        """Each person's scores and what they are out of. One graded under two ids has two."""
        scores: dict[Person, list[tuple[float, float]]] = {}
        renumbered = False
        for mark in marks:
            person = self._owner(mark)
            scored = scores.setdefault(person, []) if person else []
            if mark.score is None:
                continue
            if person is None:
                warnings.append(
                    f"{mark.student_id} has a mark but no row of their own on the sheet."
                )
            elif not (math.isfinite(mark.score) and 0 < mark.max_score < math.inf):
                warnings.append(f"{mark.student_id}: cannot scale {mark.score}/{mark.max_score}.")
            else:
                scored.append((mark.score, mark.max_score))
                renumbered |= mark.lms_id not in ("", mark.student_id, person.lms_id)
        if renumbered:
            warnings.append("The sheet's ids differ from the download's. Is it this assignment's?")
        return scores

    def _owner(self, mark: Mark) -> Person | None:
        numbered = self.by_lms_id.get(mark.lms_id)
        if mark.student_id == mark.lms_id and mark.lms_id.isdigit():
            return numbered  # the LMS's own id, which may happen to be somebody's student number
        # A number alone is not enough when the mark and the row have different addresses.
        anonymous = numbered if numbered and numbered.student_id == numbered.lms_id else None
        return self.find(mark.student_id) or anonymous

    def _decimal_mark(self, maxima: list[str]) -> str:
        for cell in [*maxima, *(cell for row in self._body for cell in row.cells)]:
            if _number(cell) is not None and (marks := re.findall("[.,]", cell)):
                return str(marks[-1])
        return "," if self._table.separator == ";" else "."


def _plain_id(alias: str) -> str:
    """Logins ignore case, and Excel drops leading zeros."""
    return alias.lstrip("0") if alias.isdigit() else alias.casefold()


def _number(cell: str) -> float | None:
    """None for anything else, and for 1,000 or 1.000, which may be one or a thousand."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
        return None
    if grouped := re.fullmatch(r"\d{1,3}([., ])\d{3}(?!\1)[.,]\d+", cell):
        cell = cell.replace(grouped[1], "")
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def _maximum(cells: list[str]) -> float | None:
    found = {_number(cell): cell for cell in cells if cell}
    if len(found) > 1 or not all(found):
        written = " or ".join(f"'{cell}'" for cell in found.values())
        raise UserError(f"Cannot scale to a maximum of {written}. Make it one number, like 100.")
    return next(iter(found), None)


def _scaled(score: float, out_of: float, maximum: float | None) -> float:
    maximum = maximum or out_of
    return min(max(0.0, round(score / out_of * maximum, 2)), maximum)
