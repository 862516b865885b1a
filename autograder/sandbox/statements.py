"""What a session is given to run, and what it notes about the running."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Statement:
    """One top-level statement of a cell, compiled."""

    cell: int
    line: int
    cell_source: str  # for tracebacks, so without any hidden test
    compiled: bytes
    text: str = ""
    supplied: bool = False  # so its errors are not news
    defines: bool = False  # a function, a class or an import
    stub_of: str | None = None
    test: str | None = None  # the id of the test cell that it belongs to
    is_hidden: bool = False


@dataclass(frozen=True)
class Mishap:
    """A statement that did not run as it may have on the student's own machine."""

    statement: Statement
    cause: Literal["error", "surroundings", "magic", "timed_out", "crashed"]
    said: str = ""
