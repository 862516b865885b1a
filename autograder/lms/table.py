"""This module reads and writes CSV files. Editing cells changes none of a file's other bytes.

Each worksheet of an Excel workbook is read as the CSV that it would be saved as.
"""

import codecs
import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from charset_normalizer import from_bytes

from autograder.errors import UserError
from autograder.lms.workbooks import read_worksheets

ENCODINGS = ["utf_16", "cp1252", "latin_1"]  # latin_1 carries any other code page intact
USUAL_SEPARATORS = ",;\t"  # those that an LMS may accept
BOMS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}
ZIP, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how an .xlsx and an .xls begin
MAX_MB = 10  # a grade sheet for 5,000 students and 200 assignments has about 6

_INVISIBLE = str.maketrans("", "", "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}")
_Content = TypeVar("_Content")


@dataclass(frozen=True)
class Row:
    """A row holds its cells, and where each lies in the text."""

    cells: list[str]  # unquoted, trimmed and normalised
    spans: list[tuple[int, int]]

    def get(self, column: int | None) -> str:
        """Return the cell in a column, or "" if the row has no such column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class CsvFile:
    """This is a file's text, read with one separator, and what it takes to write it back."""

    text: str
    separator: str
    encoding: str
    bom: bytes
    file_name: str
    worksheet: str = ""  # its title, if the text was made from one

    @property
    def is_usual(self) -> bool:
        """Return whether the file itself is a CSV, with a separator that an LMS may accept."""
        return not self.worksheet and self.separator in USUAL_SEPARATORS

    def rows(self) -> Iterator[Row]:
        """Yield the rows that are not blank. The csv module cannot say where a cell was."""
        plain = f"[^{self.separator}\r\n]*"
        cell = rf'( *"((?:[^"]|"")*+)" *|{plain})([{self.separator}]|\r\n|\r|\n|\Z)'
        row = Row([], [])
        for match in re.finditer(cell, self.text):
            value = match[1] if match[2] is None else match[2].replace('""', '"')
            value = unicodedata.normalize("NFKC", value).translate(_INVISIBLE)
            row.cells.append(" ".join(value.split()))
            row.spans.append(match.span(1))
            if match[3] != self.separator:
                if any(row.cells):
                    yield row
                row = Row([], [])

    def holds_only(self, rows: Sequence[Row]) -> bool:
        """Return whether the text has nothing but line breaks around these rows, given in order."""
        edges = [0, *(at for row in rows for at in (row.spans[0][0], row.spans[-1][1])), None]
        gaps = (self.text[start:end] for start, end in zip(edges[::2], edges[1::2]))
        return not "".join(gaps).strip("\r\n")

    def read_verbatim(self, row: Row, column: int) -> str:
        """Return a cell without its quotes, but with its own spaces and line breaks."""
        text = self.text[slice(*row.spans[column])] if column < len(row.spans) else ""
        quoted = re.fullmatch(r' *"(.*)" *', text, re.DOTALL)
        return quoted[1].replace('""', '"') if quoted else text

    def make_similar(self, rows: Iterable[Sequence[str]]) -> bytes:
        """Return a new CSV with this one's encoding, and its separator if that is a usual one."""
        text = _join_rows(rows, self.separator if self.is_usual else ",")
        return self.bom + text.encode(self.encoding, errors="replace")

    def replace_cells(self, column: int, values: list[tuple[Row, str]]) -> bytes:
        """Return the file's bytes, with new values in one column."""
        pieces, done = [], 0
        for row, value in sorted(values, key=lambda pair: pair[0].spans[0]):
            missing = max(0, column + 1 - len(row.spans))  # Excel may drop trailing blank cells
            start, end = (row.spans[-1][1],) * 2 if missing else row.spans[column]
            if self.separator in value or self.text[start:end].startswith('"'):
                value = f'"{value}"'
            pieces += [self.text[done:start], self.separator * missing, value]
            done = end
        return self.bom + "".join([*pieces, self.text[done:]]).encode(self.encoding)


def read_tables(path: Path) -> list[CsvFile]:
    """Read each worksheet of a workbook, or a CSV once for each separator.

    Only the right one will show a header that we know.
    """
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_MB * 2**20 + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if raw.startswith(OLD_WORKBOOK):
        raise UserError(
            f"{path.name} is an old .xls workbook, or has a password. Pass the sheet, saved as CSV "
            "or as .xlsx with no password."
        )
    if len(raw) > MAX_MB * 2**20:
        raise UserError(
            f"{path.name} is larger than {MAX_MB} MB, the limit for a sheet. Check the path, or "
            "delete the other assignments' columns."
        )
    if raw.startswith(ZIP):
        return [
            CsvFile(_join_rows(rows), ",", "utf_8", b"", path.name, title)
            for title, rows in read_worksheets(path.name, raw).items()
        ]
    text, encoding = _decode(path.name, raw)
    bom = next((bom for bom in BOMS if raw.startswith(bom) and encoding.startswith("utf")), b"")
    encoding = BOMS.get(bom, encoding)
    return [CsvFile(text, each, encoding, bom, path.name) for each in f"{USUAL_SEPARATORS}|"]


def choose_table(found: Sequence[tuple[CsvFile, _Content]]) -> _Content | None:
    """Return what the first of these tables holds. Raise UserError if worksheets compete."""
    worksheets = {table.text: table for table, _ in found if table.worksheet}
    if len(worksheets) > 1:
        titles = " and ".join(f"'{table.worksheet}'" for table in worksheets.values())
        raise UserError(
            f"{found[0][0].file_name} has students in the worksheets {titles}. Delete or hide all "
            "but the right one."
        )
    return found[0][1] if found else None


def make_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """Return a new CSV in UTF-8, with None as a blank cell."""
    escaped = (
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row]
        for row in [header, *rows]
    )
    return _join_rows(escaped).encode(errors="replace")


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that starts like a formula, or a spreadsheet would run it."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _decode(name: str, raw: bytes) -> tuple[str, str]:
    """Return a file's text and its encoding."""
    with contextlib.suppress(UnicodeDecodeError):
        return raw.decode("utf_8_sig"), "utf_8"
    # No threshold for "mess": a list of names looks nothing like prose.
    match = from_bytes(raw, cp_isolation=ENCODINGS, threshold=float("inf")).best()
    if match is None:
        raise UserError(f"{name} is not text. Pass the sheet, saved as CSV or .xlsx.")
    return str(match), match.encoding


def _join_rows(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()
