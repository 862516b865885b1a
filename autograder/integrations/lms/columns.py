"""Numbers in a sheet, and the column that a lesson's grades go in."""

import re
from collections.abc import Mapping, Sequence

from autograder.errors import UserError

NUMBER = re.compile(r"\d+([.,]\d+)?(E[+-]\d\d)?")


def number(cell: str) -> float | None:
    """None for anything else, and for 1,000 or 1.000, which may be one or a thousand."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
        return None
    if grouped := re.fullmatch(r"\d{1,3}([., ])\d{3}(?!\1)[.,]\d+", cell):
        cell = cell.replace(grouped[1], "")
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def choose_column(
    columns: Mapping[int, Sequence[str]], lesson: str, wanted: str | None
) -> tuple[int, str]:
    """The column for a lesson, and a warning if it looks like another lesson's.

    Each column has its title, its name in messages, and any other that `wanted` may be.
    """
    titles = {at: _terms(names[0]) for at, names in columns.items()}
    if wanted is not None:
        key = " ".join(wanted.split()).casefold()
        found = [at for at, names in columns.items() if key in map(str.casefold, names)]
    else:
        found = _likeliest(titles, _terms(lesson))
    if len(found) != 1:
        listed = ", ".join(f"'{names[1]}'" for names in columns.values())
        raise UserError(
            f"Cannot tell which column is '{wanted or lesson}'. Pass --column with one of {listed}."
        )
    numbers = set(filter(str.isdigit, titles[found[0]]))
    if wanted is None and numbers and not numbers & _terms(lesson):
        return found[0], f"Check that '{columns[found[0]][1]}' is the column for {lesson}."
    return found[0], ""


def _likeliest(titles: Mapping[int, set[str]], terms: set[str]) -> list[int]:
    words = {term for term in terms if not term.isdigit()}
    return (
        [at for at, title in titles.items() if terms <= title]
        or [at for at, title in titles.items() if title in (words, terms - words | {"lesson"})]
        or list(titles)
    )


def _terms(title: str) -> set[str]:
    """Both 04_ridge and "4: Ridge" give 4 and ridge."""
    return {term.lstrip("0") or "0" for term in re.findall(r"\d+|[^\W\d_]+", title.casefold())}
