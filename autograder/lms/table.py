"""This module reads and writes CSV files. Editing cells changes none of a file's other bytes."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from autograder.errors import UserError

ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # latin_1 carries any other code page intact
BOMS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx or .ods, and .xls
MAX_MB = 10  # a grade sheet for 5,000 students and 200 assignments has about 6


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

    def rows(self) -> Iterator[Row]:
        """Yield the rows that are not blank. The csv module cannot say where a cell was."""
        plain = f"[^{self.separator}\r\n]*"
        cell = rf'( *"((?:[^"]|"")*+)" *|{plain})([{self.separator}]|\r\n|\r|\n|\Z)'
        row = Row([], [])
        for match in re.finditer(cell, self.text):
            value = match[1] if match[2] is None else match[2].replace('""', '"')
            row.cells.append(" ".join(unicodedata.normalize("NFKC", value).split()))
            row.spans.append(match.span(1))
            if match[3] != self.separator:
                if any(row.cells):
                    yield row
                row = Row([], [])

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
    """Read a CSV once for each separator. Only the right one will show a header that we know."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_MB * 2**20 + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if raw.startswith(WORKBOOKS):
        raise UserError(f"{path.name} is a workbook or a zip. Pass the sheet, saved as CSV.")
    if len(raw) > MAX_MB * 2**20:
        raise UserError(
            f"{path.name} is larger than {MAX_MB} MB, the limit for a sheet. Check the path, or "
            "delete the other assignments' columns."
        )
    # No threshold for "mess": a list of names looks nothing like prose.
    match = from_bytes(raw, cp_isolation=ENCODINGS, threshold=float("inf")).best()
    if match is None:
        raise UserError(f"{path.name} is not text. Pass the sheet, saved as CSV.")
    bom = next((bom for bom in BOMS if match.bom and raw.startswith(bom)), b"")
    encoding = BOMS.get(bom, match.encoding)
    return [CsvFile(str(match), sep, encoding, bom, path.name) for sep in ",;\t|"]


def make_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """Return a new CSV in UTF-8, with None as a blank cell."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_escape_formula, row) for row in [header, *rows])
    return text.getvalue().encode(errors="replace")


def _escape_formula(cell: str | float | None) -> str | float | None:
    """Put an apostrophe before text that starts like a formula, or a spreadsheet would run it."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + cell
    return cell
