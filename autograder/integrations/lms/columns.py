"""Finds the header of a Canvas or Moodle sheet, and the column that a lesson's grades go in."""

import re

from autograder.errors import UserError
from autograder.integrations.lms.table import Row

ASSIGNMENT = re.compile(r"(.*?) ?\((\d+)\)")
NUMBER = re.compile(r"\d+([.,]\d+)?(E[+-]\d\d)?")
YES = {
    "yes",
    "ja",
    "oui",
    "sí",
    "sì",
    "si",
    "sim",
    "tak",
    "ano",
    "kyllä",
    "evet",
    "да",
    "はい",
    "是",
}
NO = {
    "no",
    "nein",
    "nee",
    "nej",
    "nei",
    "non",
    "não",
    "nie",
    "ne",
    "ei",
    "hayır",
    "нет",
    "いいえ",
    "否",
}


def find_header(rows: list[Row]) -> tuple[str, int, list[str]] | None:
    """The LMS, the header's place among the rows, and its cells in lower-case English."""
    for index, row in enumerate(rows):
        header = [cell.casefold() for cell in row.cells]
        if "id" in header and ("student" in header or "lastname" in header):
            return "Canvas", index, header
        if "identifier" in header and "grade" in header:
            return "Moodle", index, header
    for index, row in enumerate(rows[1:]):
        if header := _moodle_header_from(row):
            return "Moodle", index, header
    return None


def _moodle_header_from(row: Row) -> list[str]:
    """Moodle translates its headers but keeps their order, so a student's row shows which is which.

    It runs: participant, [name, e-mail, ...], status, ..., grade, maximum, [workflow], yes or no.
    """
    if not re.fullmatch(r"\D+\d+", row.get(0)):
        return []
    for flag in range(4, len(row.cells)):
        top = flag - 1 if NUMBER.fullmatch(row.get(flag - 1)) else flag - 2
        grade_fits = not row.get(top - 1) or NUMBER.fullmatch(row.get(top - 1))
        if row.get(flag).casefold() in YES | NO and NUMBER.fullmatch(row.get(top)) and grade_fits:
            names = {at: "email address" for at in range(top) if "@" in row.get(at)}
            if names or top > 3:  # under blind marking the second column is the status
                names[1] = "full name"
            names |= {0: "identifier", top - 1: "grade", top: "maximum grade"}
            names |= {flag: "grade can be changed", flag + 1: "last modified (submission)"}
            return [names.get(at, "") for at in range(flag + 2)]
    return []


def canvas_column(header: Row, points: Row, lesson: str, wanted: str | None) -> tuple[int, str]:
    """The column for a lesson, and a warning if it looks like another lesson's."""
    columns = {
        at: match
        for at, cell in enumerate(header.cells)
        # Totals can end in a number too, as in "Final Score (2026)", but are "(read only)".
        if (match := ASSIGNMENT.fullmatch(cell)) and not points.get(at).startswith("(")
    }
    if not columns:
        raise UserError("The sheet has no assignment. Publish it in Canvas and export again.")
    terms = _terms(lesson)
    words = {term for term in terms if not term.isdigit()}
    titles = {at: _terms(match[1]) for at, match in columns.items()}
    if wanted is not None:
        key = " ".join(wanted.split()).casefold()
        found = [at for at, m in columns.items() if key in (m[0].casefold(), m[1].casefold(), m[2])]
    else:
        found = (
            [at for at, title in titles.items() if terms <= title]
            or [at for at, title in titles.items() if title in (words, terms - words | {"lesson"})]
            or list(columns)
        )
    if len(found) != 1:
        listed = ", ".join(f"'{match[0]}'" for match in columns.values())
        raise UserError(
            f"Cannot tell which column is '{wanted or lesson}'. Pass --column with one of {listed}."
        )
    numbers = set(filter(str.isdigit, titles[found[0]]))
    if wanted is None and numbers and not numbers & terms:
        return found[0], f"Check that '{header.get(found[0])}' is the column for {lesson}."
    return found[0], ""


def _terms(title: str) -> set[str]:
    """Both 04_ridge and "4: Ridge" give 4 and ridge."""
    return {term.lstrip("0") or "0" for term in re.findall(r"\d+|[^\W\d_]+", title.casefold())}
