"""This package finds the systems in it, and the one that a download or a grade sheet is from.

Every subclass of `Lms` that a module here defines is a system. There is no list to add it to.
"""

import importlib
import inspect
import pkgutil
from pathlib import Path

from autograder.errors import UserError
from autograder.lms.archive import Entry
from autograder.lms.base import Lms
from autograder.lms.downloads import Context
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.table import CsvFile, choose_table, read_tables


def list_systems() -> list[Lms]:
    """Return one of each system, in the order of their names."""
    systems = []
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        for _, cls in inspect.getmembers(module, inspect.isclass):
            if issubclass(cls, Lms) and cls.__module__ == module.__name__:
                systems.append(cls())
    return sorted(systems, key=lambda lms: lms.name)


def recognise_download(entries: list[Entry], context: Context) -> Lms:
    """Return the first system, by rank and then by name, that recognises a download.

    There always is one, because plain folders come last and recognise anything.
    """
    by_rank = sorted(list_systems(), key=lambda lms: lms.rank)
    return next(lms for lms in by_rank if lms.recognise(entries, context))


def read_sheet(path: Path) -> GradeSheet:
    """Read the grade sheet of whichever system this file is from."""
    sheets = {lms: lms.sheet for lms in list_systems() if lms.sheet}
    found: list[tuple[CsvFile, GradeSheet]] = []
    for table in read_tables(path):
        if (table.worksheet or not found) and (sheet := _recognise_sheet(table, sheets)):
            found.append((table, sheet))
    if chosen := choose_table(found):
        return chosen
    *others, last = (each.description for each in sheets.values())
    raise UserError(
        f"{path.name} is not {', '.join(others)} or {last}. Download it again, if need be with the "
        "LMS set to English, and keep its columns as they are. For any other LMS, leave out "
        "--sheet."
    )


def _recognise_sheet(table: CsvFile, sheets: dict[Lms, type[GradeSheet]]) -> GradeSheet | None:
    """Read a table from the first row that is some system's header, or else as a translation."""
    rows = list(table.rows())
    for index, row in enumerate(rows):
        for lms, sheet in sheets.items():
            if names := sheet.read_header([cell.casefold() for cell in row.cells]):
                return sheet(lms, table, names, rows[index:])
    for lms, sheet in sheets.items():
        if found := sheet.find_translated_header(rows):
            index, names = found
            return sheet(lms, table, names, rows[index:])
    return None
