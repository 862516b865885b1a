"""This module reads who is in which group, and gives a group's work to all of its members."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from autograder.errors import UserError
from autograder.lms.downloads import FilesByOwner, SubmittedFile
from autograder.lms.people import Owner, Roster, plain_name
from autograder.lms.systems import list_systems
from autograder.lms.table import Row, choose_table, read_tables

Groups = Mapping[str, list[Owner]]

_GROUP_COLUMNS = ("groupname", "group", "team")
_ID_COLUMNS = ("studentid", "id", "username", "emailaddress", "email")


def read_groups(path: Path, roster: Roster | None) -> Groups:
    """Read the members of each group from a sheet with a row for each student."""
    exporters = [lms for lms in list_systems() if lms.groups_file]
    id_columns = [*(lms.groups_id_column for lms in exporters), *_ID_COLUMNS]
    found = []
    for table in read_tables(path):
        rows = list(table.rows())
        for index, row in enumerate(rows):
            header = list(map(plain_name, row.cells))
            ids = [header.index(name) for name in id_columns if name and name in header]
            names = [header.index(name) for name in _GROUP_COLUMNS if name in header]
            if ids and names:
                found.append((table, (rows[index + 1 :], ids[0], names[0])))
                break
    if chosen := choose_table(found):
        return _read_members(*chosen, roster)
    exports = "".join(f", or pass {lms.groups_file}" for lms in exporters)
    raise UserError(
        f"{path.name} is not a list of groups. Give it the columns student_id and group{exports}."
    )


def _read_members(rows: list[Row], id_at: int, name_at: int, roster: Roster | None) -> Groups:
    """Read the rows below the header. Group names that differ only in case are one group."""
    group_of: dict[Owner, str] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        id_, name = row.get(id_at).removeprefix("#").removesuffix(".0"), row.get(name_at)
        if not (id_ and name):
            continue
        name = spellings.setdefault(name.casefold(), name)
        member = (roster.by_lms_id.get(id_) or roster.find(id_)) if roster else id_
        if not member:
            raise UserError(f"{id_}, of {name}, is not on the sheet. Correct the list of groups.")
        if group_of.setdefault(member, name) != name:
            raise UserError(f"{id_} is in both {group_of[member]} and {name}. Delete one row.")
    if not group_of:
        raise UserError("The list of groups puts nobody in a group. Export it again.")
    return collect_groups(group_of.items())


def collect_groups(memberships: Iterable[tuple[Owner, str]]) -> Groups:
    """Return the members of each group, given each student with their group's name or ""."""
    groups: dict[str, list[Owner]] = {}
    for member, name in memberships:
        if name:
            groups.setdefault(name, []).append(member)
    return groups


def find_group(file: SubmittedFile, groups: Groups) -> str | None:
    """Return the group whose name a file or its folder bears, if there is exactly one."""
    wanted = file.name or file.owner
    if wanted in groups:
        return wanted
    named = [name for name in groups if plain_name(name) == plain_name(wanted)]
    return named[0] if len(named) == 1 else None


def copy_for_member(files: list[SubmittedFile], member: Owner, group: str) -> list[SubmittedFile]:
    """Return a group's files as one member's own."""
    owner = member if isinstance(member, str) else member.lms_id
    return [replace(file, owner=owner, name="", group=group) for file in files]


def share_group_work(work: FilesByOwner, groups: Groups, each_has_a_copy: bool) -> None:
    """Give what one member has handed in to the members who have handed in nothing."""
    for name, members in groups.items():
        handed_in = [work[member] for member in members if member in work]
        if not handed_in:
            continue
        note = ""
        if len(handed_in) > 1 and not (each_has_a_copy or all(f[0].group for f in handed_in)):
            note = f"Several members of {name} handed in work, and each is graded on their own."
        for member in members:
            files = work.get(member) or copy_for_member(handed_in[0], member, name)
            work[member] = [replace(file, group=name, note=file.note or note) for file in files]
