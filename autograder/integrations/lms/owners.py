"""Joins the files of a download to the rows of a sheet, where that is certain."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from autograder.integrations.lms import canvas, moodle
from autograder.integrations.lms.claims import Claim
from autograder.integrations.lms.groups import Groups, Owner, as_members, group_named, spread
from autograder.integrations.lms.ids import safe_id
from autograder.integrations.lms.roll import Person, Sheet, name_key


def by_owner(
    claims: list[Claim], kind: str, sheet: Sheet | None, groups: Groups, merged: Mapping[str, str]
) -> dict[Owner, list[Claim]]:
    """Each student's files. `merged` gives the id that an old one stands for."""
    work: defaultdict[Owner, list[Claim]] = defaultdict(list)
    namesakes = Counter(name for name, _ in {(name_key(c.name), c.owner) for c in claims})
    for claim in claims:
        if group := group_named(claim, groups):
            for member in groups[group]:
                work[member] += as_members([claim], member, group)
        elif not sheet:
            work[claim.owner].append(claim)
        else:
            owner = _on_sheet(claim, kind, sheet, namesakes[name_key(claim.name)] == 1)
            if isinstance(owner, str) and kind != "nbgrader" and safe_id(owner) in merged:
                owner = sheet.find(merged[safe_id(owner)]) or owner
            work[owner].append(claim)
    spread(work, groups, each_has_a_copy=kind == "Moodle")
    return work


def _on_sheet(claim: Claim, kind: str, sheet: Sheet, is_named_alone: bool) -> Owner:
    """The sheet's row for a file's owner, or else what to call them."""
    if kind == "Brightspace":
        numbered = sheet.find(claim.owner)
        if numbered and name_key(numbered.name) == name_key(claim.name):
            return numbered
        return (is_named_alone and sheet.find_named(claim.name)) or claim.owner
    if kind != sheet.kind:
        # nbgrader's exchange returns feedback by its own ids, so those are never merged.
        return (kind == "folder" and sheet.find(claim.owner)) or claim.owner
    person = sheet.by_lms_id.get(claim.owner)
    if person and kind == "Moodle" and not moodle.is_named(claim, person):
        return f"{claim.name}_{claim.owner}"  # a group's id, or another assignment's sheet
    return person or claim.owner


def doubts(work: Mapping[Owner, list[Claim]], kind: str, is_zip: bool) -> list[str]:
    """What suggests that a download has been misread as a whole."""
    if kind == "Canvas":
        return _doubt_about_groups(work)
    strangers = sorted(owner for owner in work if isinstance(owner, str))
    odd = [owner for owner in strangers if safe_id(owner) != owner] or strangers * is_zip
    if kind != "folder" or not odd:
        return []
    return [
        "This is not laid out like the download of any LMS that the kit knows. Each folder or "
        f"loose file is taken for one student, such as '{odd[0]}', and nothing is late. Check the "
        "ids with `autograder students list`."
    ]


def _doubt_about_groups(work: Mapping[Owner, list[Claim]]) -> list[str]:
    """Canvas puts a group's name, with one member's id, on a group's file."""
    for owner, (claim, *_) in work.items():
        if isinstance(owner, Person) and not (claim.group or canvas.is_named(claim, owner)):
            advice = "If it is a group's, pass --groups, or its other members get no mark."
            return [f"'{claim.name}' is not the name on the sheet. {advice}"]
    return []
