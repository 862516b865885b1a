"""This module keeps the team of named markers that each assignment may have."""

import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from autograder.course.assignment import Assignment
from autograder.errors import UserError
from autograder.gradebook.manual_marks import MarkReader, read_marks
from autograder.gradebook.mark_editor import change_marks
from autograder.gradebook.tables import MARKERS, put, rows_of

LEAD = "Lead marker"  # the name of whoever logs in with the server's own token
MAX_NAME = 60


@dataclass(frozen=True)
class Marker:
    """A marker is a member of the team, or a former one."""

    name: str
    link_id: str | None  # None once the link is withdrawn. Alone, it lets nobody in.


def parse_names(lists: Iterable[str]) -> list[str]:
    """Return the distinct names in some comma-separated lists, each as it is first spelt."""
    names: dict[str, str] = {}
    for typed in ",".join(lists).split(","):
        spaced = " ".join(unicodedata.normalize("NFC", typed).split())
        if name := " ".join("".join(filter(str.isprintable, spaced)).split()):
            names.setdefault(name.casefold(), name)
    if not names:
        raise UserError("Give the markers' names with commas between them, as in ann,bob.")
    if LEAD.casefold() in names:
        raise UserError(f"'{LEAD}' stands for you in the gradebook. Choose another name.")
    if any(len(name) > MAX_NAME for name in names.values()):
        raise UserError(f"A name has at most {MAX_NAME} characters. Put commas between names.")
    return list(names.values())


def list_markers(marks: MarkReader) -> list[Marker]:
    """Return everyone who has been given a link to the assignment, in order of name."""
    rows = rows_of(marks.database, MARKERS, lesson=marks.outline.name)
    markers = (Marker(row.name, row.link_id) for row in rows)
    return sorted(markers, key=lambda each: each.name.casefold())


def read_team(assignment: Assignment) -> list[Marker]:
    """Return the markers whose links work."""
    with read_marks(assignment) as marks:
        return [each for each in list_markers(marks) if each.link_id]


def change_team(
    assignment: Assignment, joining: Iterable[str] = (), leaving: Iterable[str] = ()
) -> None:
    """Withdraw some links, and then give a link to each of those joining who has none."""
    with change_marks(assignment) as editor:
        team = {each.name.casefold(): each for each in list_markers(editor.marks)}
        for name in leaving:
            if not (known := team.get(name.casefold())):
                names = ", ".join(each.name for each in team.values() if each.link_id) or "none"
                raise UserError(f"{name} has no link to {assignment.name}. Its markers: {names}.")
            team[name.casefold()] = Marker(known.name, None)
        for name in joining:
            known = team.get(name.casefold(), Marker(name, None))
            team[name.casefold()] = Marker(known.name, known.link_id or secrets.token_hex(8))
        for each in team.values():
            key = {"lesson": assignment.name, "name": each.name}
            put(editor.database, MARKERS, key, link_id=each.link_id)
