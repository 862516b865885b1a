"""This module shares out an assignment's marking among its team, by question or by student.

A *unit* is what one marker is given whole: a manually marked part, or a submission. A unit stays
with its owner until the lead marker shares out again. One with no owner, because it came in late
or its owner's link was withdrawn, goes to whoever has fewest when the shares are next read.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import sqlalchemy as sql
from nbgrader import api

from autograder.course.assignment import Assignment
from autograder.errors import UserError
from autograder.gradebook.manual_marks import MarkReader, read_marks
from autograder.gradebook.mark_editor import change_marks
from autograder.gradebook.markers import list_markers
from autograder.gradebook.queries import read_records
from autograder.gradebook.tables import SHARES, put, rows_of


@dataclass(frozen=True)
class Shares:
    """The shares say which marker is to mark each answer."""

    by: str = ""  # "question" or "student", or empty if the work is not shared out
    owners: dict[str, str] = field(default_factory=dict)  # by part's name or submission's id

    def owner_of(self, part: str = "", submission: str = "") -> str:
        """Return whose share an answer is in, or an empty string if it is in nobody's."""
        return self.owners.get(part if self.by == "question" else submission, "")


def load_shares(assignment: Assignment) -> Shares:
    """Return the shares, after giving an owner to any unit that needs one."""
    with read_marks(assignment) as marks:
        shares = _read_shares(marks)
        if not (_list_team(marks) and _list_units(marks, shares.by) - shares.owners.keys()):
            return shares
    with change_marks(assignment) as editor:
        return _complete_and_store(editor.marks, _read_shares(editor.marks))


def share_out(assignment: Assignment, by: str, chosen: Mapping[str, str]) -> None:
    """Share out all the work afresh. `chosen` names the owners of any units that the lead picks."""
    with change_marks(assignment) as editor:
        team, units = _list_team(editor.marks), _list_units(editor.marks, by)
        if by and not team:
            raise UserError("Nobody has a link. Run `autograder mark` with --markers first.")
        if not (chosen.keys() <= units and set(chosen.values()) <= set(team)):
            raise UserError("The team or the questions have just changed. Choose again.")
        _complete_and_store(editor.marks, Shares(by, dict(chosen)))


def _list_team(marks: MarkReader) -> list[str]:
    return [each.name for each in list_markers(marks) if each.link_id]


def _list_units(marks: MarkReader, by: str) -> set[str]:
    if by == "question":
        return {name for name, part in marks.outline.parts.items() if part.is_manual}
    if by not in ("student", ""):
        raise UserError("Work is shared out by question or by student.")
    return set(marks.submissions()) if by else set()


def _read_shares(marks: MarkReader) -> Shares:
    """Return the stored shares, without those of markers whose links are withdrawn."""
    if not (rows := rows_of(marks.database, SHARES, lesson=marks.outline.name)):
        return Shares()
    team = set(_list_team(marks))
    owners = {unit: name for unit, name in rows[0].owners.items() if name in team}
    return Shares(rows[0].shared_by, owners)


def _complete_and_store(marks: MarkReader, shares: Shares) -> Shares:
    """Give each unit that has no owner to the marker who has fewest, and store the result."""
    team, units = _list_team(marks), _list_units(marks, shares.by)
    owners = {unit: name for unit, name in shares.owners.items() if unit in units}
    bundles = _bundle_groups(marks) if shares.by == "student" else [[unit] for unit in units]
    waiting = _count_waiting(marks)
    loads = Counter(owners[bundle[0]] for bundle in bundles if bundle[0] in owners)
    # Dealing the largest first makes the work that is left even, and not only the units.
    bundles.sort(key=lambda bundle: (-waiting[bundle[0]], bundle))
    for bundle in bundles if team else []:
        if not (owner := next((owners[unit] for unit in bundle if unit in owners), None)):
            owner = min(team, key=lambda name: loads[name])
            loads[owner] += 1
        for unit in bundle:
            owners.setdefault(unit, owner)
    put(marks.database, SHARES, {"lesson": marks.outline.name}, shared_by=shares.by, owners=owners)
    return Shares(shares.by, owners)


def _bundle_groups(marks: MarkReader) -> list[list[str]]:
    """Return the submissions in bundles, so that a group's work goes to one marker."""
    records = read_records(marks.database, marks.assignment_row.id)
    bundles = defaultdict(list)
    for submission, (student, _) in sorted(marks.submissions().items()):
        group = records[student].origin.group if student in records else ""
        bundles[group or submission].append(submission)
    return list(bundles.values())


def _count_waiting(marks: MarkReader) -> Counter[str]:
    """Return how many answers wait for a marker in each part, and in each submission."""
    parts = {cell: name for name, (cell, _) in marks.cells.items()}
    query = sql.select(api.Grade.cell_id, api.SubmittedNotebook.assignment_id)
    query = query.join(api.SubmittedNotebook.grades).where(api.Grade.needs_manual_grade)
    rows = marks.database.execute(query.where(api.Grade.cell_id.in_(parts)))
    return Counter(unit for cell, submission in rows for unit in (parts[cell], submission))
