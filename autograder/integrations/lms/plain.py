"""A CSV for spreadsheets and scripts."""

import csv
import io
from collections.abc import Iterable, Sequence


def plain_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """UTF-8, with None as a blank cell."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in [header, *rows])
    return text.getvalue().encode(errors="replace")


def _inert(cell: str | float | None) -> str | float | None:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + cell
    return cell
