"""Groups: who is in each, and giving a group's work to all of its members."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from autograder.errors import UserError
from autograder.integrations.lms.claims import Claim, plain_name
from autograder.integrations.lms.roll import Person, Sheet
from autograder.integrations.lms.table import Row, read_tables

Owner = Person | str  # a row of the sheet, or else an id
Groups = Mapping[str, list[Owner]]

_GROUP_COLUMNS = ("groupname", "group", "team")
_ID_COLUMNS = ("canvasuserid", "studentid", "id", "username", "emailaddress", "email")


def read_groups(path: Path, sheet: Sheet | None) -> Groups:
    """The members of each group, from a CSV with a row for each student."""
    for table in read_tables(path):
        rows = list(table.rows())
        for index, row in enumerate(rows):
            header = list(map(plain_name, row.cells))
            ids = [header.index(name) for name in _ID_COLUMNS if name in header]
            names = [header.index(name) for name in _GROUP_COLUMNS if name in header]
            if ids and names:
                return _members(rows[index + 1 :], ids[0], names[0], sheet)
    raise UserError(
        f"{path.name} is not a list of groups. Give it the columns student_id and group, or pass "
        "Canvas's export of a group set."
    )


def _members(rows: list[Row], id_column: int, name_column: int, sheet: Sheet | None) -> Groups:
    group_of: dict[Owner, str] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        id_, name = row.get(id_column).removeprefix("#").removesuffix(".0"), row.get(name_column)
        if not (id_ and name):
            continue
        name = spellings.setdefault(name.casefold(), name)
        member = (sheet.by_lms_id.get(id_) or sheet.find(id_)) if sheet else id_
        if not member:
            raise UserError(f"{id_}, of {name}, is not on the sheet. Correct the list of groups.")
        if group_of.setdefault(member, name) != name:
            raise UserError(f"{id_} is in both {group_of[member]} and {name}. Delete one row.")
    if not group_of:
        raise UserError("The list of groups puts nobody in a group. Export it again.")
    return _grouped(group_of.items())


def groups_on(sheet: Sheet | None) -> Groups:
    """Moodle's worksheet names the groups of an assignment that is handed in by groups."""
    return _grouped((person, person.group) for person in sheet.people) if sheet else {}


def _grouped(pairs: Iterable[tuple[Owner, str]]) -> Groups:
    groups: dict[str, list[Owner]] = {}
    for member, name in pairs:
        if name:
            groups.setdefault(name, []).append(member)
    return groups


def group_named(claim: Claim, groups: Groups) -> str | None:
    """The one group whose name a file or its folder bears."""
    wanted = claim.name or claim.owner
    named = [name for name in groups if plain_name(name) == plain_name(wanted)]
    return wanted if wanted in groups else named[0] if len(named) == 1 else None


def as_members(claims: Iterable[Claim], member: Owner, group: str) -> list[Claim]:
    """A group's files, as one member's own."""
    owner = member if isinstance(member, str) else member.lms_id
    return [replace(claim, owner=owner, name="", group=group) for claim in claims]


def spread(work: dict[Owner, list[Claim]], groups: Groups, each_has_a_copy: bool) -> None:
    """Give what one member has handed in to the members who have handed in nothing."""
    for name, members in groups.items():
        handed_in = [work[member] for member in members if member in work]
        if not handed_in:
            continue
        note = ""
        if len(handed_in) > 1 and not (each_has_a_copy or all(c[0].group for c in handed_in)):
            note = f"Several members of {name} handed in work, and each is graded on their own."
        for member in members:
            claims = work.get(member) or as_members(handed_in[0], member, name)
            work[member] = [replace(claim, group=name, note=claim.note or note) for claim in claims]
