"""Reads the written answers from a notebook's saved file, since its kernel cannot see them."""

import contextlib
import itertools
import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Cell = dict[str, Any]

_STUBS = re.compile(r"YOUR ANSWER HERE|# YOUR CODE HERE|raise NotImplementedError\(\)")


@dataclass(frozen=True)
class SavedCopy:
    """One file of the lesson, and how far its written answers have got."""

    path: Path
    questions: int
    blank: list[str]  # as the notebook calls them


def opened_as(notebook: Mapping[str, Any]) -> Path | None:
    """The file that VS Code or Jupyter started this kernel for. It may have been renamed since."""
    name = notebook.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    return Path(str(name)) if name else None


def saved_copies(exercises: Sequence[str], notebook: Mapping[str, Any]) -> list[SavedCopy]:
    """The file that was opened, and the one saved last, which differs after Save As."""
    if "google.colab" in sys.modules:  # any file here is the blank one from the zip
        return []
    opened = opened_as(notebook)
    found: dict[Path, tuple[int, SavedCopy]] = {}
    for path in [*([opened] if opened else []), *sorted(Path().glob("*.ipynb"))]:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            cells = json.loads(path.read_bytes())["cells"]
            if _has_checks(cells, exercises):
                found[path.resolve()] = path.stat().st_mtime_ns, _saved_copy(path, cells)
    newest = max(found, key=lambda path: found[path][0], default=None)
    chosen = dict.fromkeys([opened and opened.resolve(), newest])
    return [found[path][1] for path in chosen if path in found]


def _has_checks(cells: list[Cell], exercises: Sequence[str]) -> bool:
    code = "\n".join(_source(cell) for cell in cells if cell["cell_type"] == "code")
    checked = re.findall(r"""^check\(["']?(\w+)""", code, re.MULTILINE)
    return bool({*checked} & {*exercises}) if exercises else "summary()" in code


def _saved_copy(path: Path, cells: list[Cell]) -> SavedCopy:
    places = [place for place, cell in enumerate(cells) if _is_written_answer(cell)]
    blank = [_title(cells[:p], n) for n, p in enumerate(places, 1) if _is_blank(cells, p)]
    return SavedCopy(path, len(places), blank)


def _is_written_answer(cell: Cell) -> bool:
    if marks := _marks(cell):
        return bool(marks.get("grade") and marks.get("solution"))
    return _source(cell).strip() == "YOUR ANSWER HERE"  # some editors drop the metadata


def _is_blank(cells: list[Cell], place: int) -> bool:
    """Text that was added next to an answer's cell counts, as it does in the grader."""
    added = []
    for side in (cells[place + 1 :], cells[:place][::-1]) if _marks(cells[place]) else ():
        added += [*itertools.takewhile(lambda cell: not _marks(cell), side)]
    texts = [cells[place], *(cell for cell in added if cell["cell_type"] != "code")]
    return not any(_STUBS.sub("", _source(cell)).strip() for cell in texts)


def _title(above: list[Cell], number: int) -> str:
    asked = re.search(r"\*\*(\w+ \d[\w.]*\b)", _source(above[-1])) if above else None
    return asked[1] if asked else f"Written answer {number}"


def _marks(cell: Cell) -> dict[str, Any]:
    return dict(cell.get("metadata", {}).get("nbgrader", {}))


def _source(cell: Cell) -> str:
    return "".join(cell["source"])
