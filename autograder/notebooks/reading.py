"""From a file's bytes to its cells."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from autograder.errors import UserError

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")
MAX_CELLS = 5000


class Unreadable(UserError):
    """The file cannot be graded. The message says why."""

    name = ""  # the file's, once known


@dataclass(frozen=True)
class Cell:
    """A cell of a submitted notebook."""

    kind: str
    source: str
    labels: tuple[str, ...] = ()  # nbgrader's id, then Jupyter's
    images: dict[str, tuple[str, str]] = field(default_factory=dict)  # name: type, base 64
    locked: bool = False  # so it came with some release of a lesson
    outputs: list[Any] = field(default_factory=list, compare=False)  # as saved: trust none of it
    is_intact: bool = False  # locked, and as it was in that release


def read_cells(data: bytes) -> list[Cell]:
    """Raises Unreadable if the bytes are not a notebook."""
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Unreadable(_why_not_json(data)) from error
    if isinstance(notebook, dict) and "worksheets" in notebook:
        raise Unreadable("The notebook is in a format from before 2015. Save it again in Jupyter.")
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list):
        raise Unreadable("The file is JSON, but not a notebook: it has no list of cells.")
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"The notebook has more than {MAX_CELLS:,} cells.")
    if not cells:
        raise Unreadable("The notebook has no cells.")
    return [_cell(cell) for cell in cells if isinstance(cell, dict)]


def _why_not_json(data: bytes) -> str:
    text = data.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\0")
    if not text:
        return "The file is empty."
    if b"\n<<<<<<< " in text:
        return "The notebook holds an unresolved merge conflict."
    if text.startswith(b"{"):
        return "The notebook is cut short or damaged: it is not valid JSON in UTF-8."
    kinds = {b"%PDF": "a PDF", b"PK": "a zip or Office file", b"<": "a web page"}
    kind = next((kind for start, kind in kinds.items() if text.startswith(start)), None)
    return f"The file is {kind}, not a notebook." if kind else "The file is not a notebook."


def _cell(data: dict[str, Any]) -> Cell:
    marks = _mapping(_mapping(data.get("metadata")).get("nbgrader"))
    labels = tuple(
        label for label in (marks.get("grade_id"), data.get("id")) if isinstance(label, str)
    )
    images = {
        name: (kind, _text(content))
        for name, forms in _mapping(data.get("attachments")).items()
        for kind, content in _mapping(forms).items()
        if kind in IMAGE_TYPES
    }
    kind, source = str(data.get("cell_type", "code")), _text(data.get("source"))
    outputs = data["outputs"] if isinstance(data.get("outputs"), list) else []
    locked = marks.get("locked") is True
    return Cell(kind, source, labels, images, locked, outputs, _is_intact(kind, source, marks))


def _is_intact(kind: str, source: str, marks: dict[str, Any]) -> bool:
    """Whether a read-only cell still has the checksum that nbgrader gave it."""
    summed = f"{source}{kind}FalseFalseTrue{marks.get('grade_id')}".encode(errors="replace")
    return hashlib.md5(summed, usedforsecurity=False).hexdigest() == marks.get("checksum")


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    text = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
    # JSON can hold half a surrogate pair, which nothing else can store.
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
