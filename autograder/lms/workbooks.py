"""This module reads an Excel workbook's worksheets, with each cell as the text that a CSV holds."""

import io
import re
import warnings
import zipfile
from datetime import datetime, timedelta
from typing import Any

from autograder.errors import UserError

MAX_UNPACKED_MB = 100  # a sheet of 10 MB as CSV takes about 60
MAX_CELLS = 5_000_000  # counting the blank ones that lie before a row's last cell

Cells = list[list[str]]


def read_worksheets(name: str, content: bytes) -> dict[str, Cells]:
    """Return the rows of each worksheet that is not hidden, by its title."""
    import openpyxl  # only here, since it takes a while to load

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
                raise _too_large(name)
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            shown = [each for each in book.worksheets if each.sheet_state == "visible"]
            return _read_cells(name, shown)
    except UserError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged file makes its parsers raise
        raise UserError(
            f"{name} cannot be read as an .xlsx workbook. Pass the sheet, saved as CSV or .xlsx."
        ) from error


def _read_cells(name: str, worksheets: list[Any]) -> dict[str, Cells]:
    found: dict[str, Cells] = {}
    count = 0
    for worksheet in worksheets:
        worksheet.reset_dimensions()  # some programs record a size that is too small
        rows = found[worksheet.title] = []
        for row in worksheet.iter_rows():
            if (count := count + len(row) + 1) > MAX_CELLS:
                raise _too_large(name)
            if any(cells := [_format_cell(cell) for cell in row]):
                rows.append(cells)
    return found


def _format_cell(cell: Any) -> str:
    """Return a cell's value as text that can be read in only one way."""
    value = cell.value
    if isinstance(value, datetime):
        return _format_time(value, cell.number_format)
    if isinstance(value, int | float) and not isinstance(value, bool):
        text = f"{value:.15g}"  # a spreadsheet keeps 15 digits, and the rest is noise
        if re.fullmatch("0+", cell.number_format or ""):  # as for an id with leading zeros
            return text.zfill(len(cell.number_format))
        return f"{text}0" if re.search(r"\.\d{3}$", text) else text  # not a thousand, as in 1.250
    return "" if value is None else str(value)


def _format_time(time: datetime, number_format: str) -> str:
    """Return a time to the second, or only its date if the cell never had a time of day."""
    time += timedelta(milliseconds=500)  # it is stored as a fraction of a day
    is_date = f"{time:%H%M%S}" == "000000" and "h" not in number_format.lower()
    return f"{time:%Y-%m-%d}" if is_date else f"{time:%Y-%m-%d %H:%M:%S}"


def _too_large(name: str) -> UserError:
    return UserError(
        f"{name} unpacks to more than {MAX_UNPACKED_MB} MB or {MAX_CELLS:,} cells. Delete the "
        "other worksheets, or save the one with the students as CSV."
    )
