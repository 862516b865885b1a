"""Finds and reads the running notebook's file, since a kernel sees only the code that it runs."""

import contextlib
import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECK = re.compile(r"""^check\(\s*["']?(\w+)""", re.MULTILINE)


@dataclass(frozen=True)
class SavedCell:
    """A cell as it was last saved."""

    is_code: bool
    source: str
    marks: dict[str, Any]  # nbgrader's metadata


def opened_as(notebook: Mapping[str, Any]) -> Path | None:
    """The file that VS Code or Jupyter started this kernel for. It may have been renamed since."""
    name = notebook.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    return Path(str(name)).resolve() if name else None


def saved_notebooks(
    exercises: Collection[str], notebook: Mapping[str, Any]
) -> dict[Path, list[SavedCell]]:
    """The files that check any of these exercises, the most recently saved first."""
    found = []
    for path in filter(None, {opened_as(notebook), *Path.cwd().resolve().glob("*.ipynb")}):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            cells = list(map(_cell, json.loads(path.read_bytes())["cells"]))
            if _has_checks(cells, exercises):
                found.append((-path.stat().st_mtime_ns, path, cells))
    return {path: cells for _, path, cells in sorted(found)}


def _cell(data: dict[str, Any]) -> SavedCell:
    marks = dict(data.get("metadata", {}).get("nbgrader", {}))
    return SavedCell(data["cell_type"] == "code", "".join(data["source"]), marks)


def _has_checks(cells: list[SavedCell], exercises: Collection[str]) -> bool:
    code = "\n".join(cell.source for cell in cells if cell.is_code)
    checked = CHECK.findall(code)
    return bool({*checked} & {*exercises}) if exercises else "summary()" in code
