"""What a file's name and folders say about whose it is."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

from autograder.errors import UserError
from autograder.integrations.lms.archive import Entry, File


@dataclass(frozen=True)
class Claim:
    """Says whose a file is. Files with the same `attempt` go together; the highest is newest."""

    owner: str
    file: File | None
    name: str = ""
    attempt: float = 0
    timestamp: datetime | None = None
    late: bool = False
    note: str = ""
    group: str = ""


# For each entry: whose it is, why that is not known, or None to pass over it in silence.
Placements = list[Claim | str | None]


def may_hold_code(entry: Entry) -> bool:
    """Whether this is a notebook, or a zip that may have one."""
    return entry.file.name.lower().endswith((".ipynb", ".zip"))


def plain_name(name: str) -> str:
    """A name as it survives in a file's: its letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def text_of(file: File) -> str:
    """A receipt or a timestamp. A damaged one must not stop the class from being graded."""
    try:
        return file.read().decode("utf-8-sig", errors="replace")
    except UserError:
        return ""
