"""Works out, from names and folders, which kind of download this is and whose each file is."""

import math
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from os.path import commonprefix

from autograder.errors import UserError
from autograder.integrations.lms.archive import Entry, File
from autograder.integrations.lms.sheets import Sheet
from autograder.integrations.lms.times import parse_time

MOODLE = re.compile(r"(.*?)_(\d+)_assignsubmission_[a-z]+_?(.*)")
BLACKBOARD = re.compile(r"(.+?_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
CANVAS_NAME = re.compile(r"(\S*?)(_LATE|_late)?")
CANVAS_REST = r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))$"
CANVAS_IDS = re.compile(rf"(?=_(?P<id>[1-9]\d*){CANVAS_REST})")  # a lookahead, so matches overlap
CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_|late_)?(?P<id>anon_[A-Za-z0-9]+){CANVAS_REST}")
LOOSE_WORK = re.compile(r"(.+?)\.(ipynb(\.\w+)?|zip|pdf|py|html|docx?)", re.IGNORECASE)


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


# For each entry: whose it is, why that is not known, or None to pass over it in silence.
Placements = list[Claim | str | None]


def place(
    entries: list[Entry], lesson: str, sheet: Sheet | None, zone: tzinfo
) -> tuple[str, Placements]:
    # Only notebooks have a say, so that a folder full of plot_1_2_a.png is not taken for Canvas.
    voters = [entry for entry in entries if _may_hold_code(entry)] or entries

    def fit(count: int) -> bool:
        return count > 0 and 2 * count >= len(voters)

    if fit(sum(isinstance(_moodle(entry), Claim) for entry in voters)):
        return "Moodle", [_moodle(entry) for entry in entries]
    if fit(sum(bool(BLACKBOARD.fullmatch(entry.file.name)) for entry in voters)):
        return "Blackboard", _blackboard(entries, lesson, zone)
    if (depth := _nbgrader_depth(entries, lesson)) is not None:
        return "nbgrader", [_nbgrader(entry, lesson, depth) for entry in entries]
    canvas = [(e.folders, found[0].owner) for e in voters if (found := _canvas_readings(e.file))]
    # One "id" in many folders is a file name that the whole class used.
    if fit(len(canvas)) and len({id_ for _, id_ in canvas}) >= len({at for at, _ in canvas}):
        return "Canvas", _canvas(entries, sheet)
    depth = _wrapper_depth(entries, lesson, sheet)
    return "folder", [_plain(entry, depth) for entry in entries]


def _may_hold_code(entry: Entry) -> bool:
    return entry.file.name.lower().endswith((".ipynb", ".zip"))


def _moodle(entry: Entry) -> Claim | str:
    for folder in entry.folders:
        if match := MOODLE.fullmatch(folder):
            return Claim(match[2], entry.file, match[1])
    if match := MOODLE.fullmatch(entry.file.name):
        return Claim(match[2], replace(entry.file, name=match[3]), match[1])
    return "not named as Moodle names a submission"


def _blackboard(entries: list[Entry], lesson: str, zone: tzinfo) -> Placements:
    """Both halves of <Assignment>_<username> may hold underscores; a receipt tells them apart."""
    matches = [BLACKBOARD.fullmatch(entry.file.name) for entry in entries]
    names, titles = {}, set()
    for entry, match in zip(entries, matches):
        if match and not match[3]:
            line = re.search(r"^Name: *(.*) \((.+)\)\s*$", _text(entry.file), re.MULTILINE)
            if line and match[1].endswith(f"_{line[2]}"):
                names[match[1]] = line[1]
                titles.add(match[1].removesuffix(line[2]))
    shared = commonprefix([match[1][:-1] for match in matches if match])
    shared = shared[: shared.rfind("_") + 1]

    def claim(entry: Entry, match: re.Match[str] | None) -> Claim | str:
        if not match:
            return "not named as Blackboard names a submission"
        try:
            time = datetime.strptime(match[2], "%Y-%m-%d-%H-%M-%S").replace(tzinfo=zone)
        except ValueError:
            return "the time in its name is not a real one"
        sure = [title for title in (*sorted(titles), f"{lesson}_") if match[1].startswith(title)]
        owner = match[1].removeprefix(sure[0] if sure else shared)
        doubt = not sure and shared.count("_") != 1
        note = f"No receipt confirms that the username in {match[1]} is {owner}." if doubt else ""
        file = replace(entry.file, name=match[3]) if match[3] else None
        return Claim(owner, file, names.get(match[1], ""), time.timestamp(), time, note=note)

    return [claim(entry, match) for entry, match in zip(entries, matches)]


def _text(file: File) -> str:
    """A receipt or a timestamp. A damaged one must not stop the class from being graded."""
    try:
        return file.read().decode("utf-8-sig", errors="replace")
    except UserError:
        return ""


def _canvas_readings(file: File) -> list[Claim]:
    """Every way to read <name>[_LATE]_<user>_<attachment>_<file>, shortest name first."""

    def claim(match: re.Match[str], name: str, late: str | None) -> Claim:
        own = replace(file, name=match["file"] or match["entry"])
        return Claim(match["id"], own, name, int(match["attachment"] or 0), late=bool(late))

    if match := CANVAS_ANONYMOUS.match(file.name):
        return [claim(match, "", match["late"])]
    readings = []
    for match in CANVAS_IDS.finditer(file.name):
        if head := CANVAS_NAME.fullmatch(file.name[: match.start()]):
            readings.append(claim(match, head[1], head[2]))
            if head[2] == "_LATE":  # names are in lower case, so the name ends here
                break
    return readings


def _canvas(entries: list[Entry], sheet: Sheet | None) -> Placements:
    """team_2_345_6789_x is user 345 called team_2, or user 2 with a file called 6789_x."""
    readings = [_canvas_readings(entry.file) for entry in entries]
    roster = {person.lms_id: person.name for person in sheet.people} if sheet else {}
    clear = [found[0] for found in readings if len(found) == 1]
    seen = {(claim.owner, claim.name) for claim in clear}
    attachments = [claim.attempt for claim in clear if claim.attempt]
    typical = statistics.median(attachments) if attachments else None

    def on_roster(claim: Claim) -> bool:
        return claim.owner in roster and _letters(roster[claim.owner]) == _letters(claim.name)

    def confirmed(claim: Claim) -> bool:
        return on_roster(claim) or (claim.owner, claim.name) in seen

    def doubt(claim: Claim) -> tuple[float, ...]:
        # One assignment's attachment ids are close together, and few users have a tiny id.
        distance = abs(math.log(claim.attempt / typical)) if claim.attempt and typical else 0
        return not confirmed(claim), claim.owner not in roster, distance, len(claim.owner) < 3

    chosen = [min(found, key=doubt, default=None) for found in readings]
    names = defaultdict(set)
    for claim in filter(None, chosen):
        names[claim.owner].add(claim.name)

    def checked(entry: Entry, claim: Claim | None) -> Claim | str:
        if claim is None:
            return "not named as Canvas names a submission"
        if len(names[claim.owner]) > 1 and not on_roster(claim):
            return f"files with different names claim Canvas id {claim.owner}; pass --sheet"
        if confirmed(claim):
            return claim
        note = f"{entry.file.name} can be read more than one way: check the id {claim.owner}."
        return replace(claim, note=note)

    return [checked(entry, claim) for entry, claim in zip(entries, chosen)]


def _letters(name: str) -> list[str]:
    return sorted(filter(str.isalpha, name.casefold()))


def _nbgrader_depth(entries: list[Entry], lesson: str) -> int | None:
    """How many folders lie above <student>/<lesson>/, or None if that is not the layout."""
    nested = [entry for entry in entries if len(entry.folders) >= 2]
    stamped = [entry for entry in nested if entry.file.name == "timestamp.txt"]
    # Other lessons count too, or a lesson that nobody has handed in would be graded on them.
    named = [
        entry
        for entry in nested
        if entry.file.name == f"{entry.folders[-1]}.ipynb" and re.match(r"\d\d_", entry.file.name)
    ]
    ours = [entry for entry in nested if entry.folders[-1] == lesson]
    if len({entry.folders for entry in ours}) == 1 < sum(map(_may_hold_code, ours)):
        ours = []  # may be one folder, named after the lesson, with the whole class in it
    depths = Counter(len(entry.folders) - 2 for entry in stamped or ours or named)
    if not depths:
        return None
    depth = min(depths, key=lambda depth: (-depths[depth], depth))
    loose = any(len(entry.folders) <= depth + 1 and _may_hold_code(entry) for entry in entries)
    return None if loose and not stamped else depth


def _nbgrader(entry: Entry, lesson: str, depth: int) -> Claim | str | None:
    folders = entry.folders[depth:]
    if folders[1:2] != (lesson,):
        astray = len(folders) < 2 or entry.file.name == f"{lesson}.ipynb"
        return f"not in a <student>/{lesson}/ folder" if astray else None
    if len(folders) > 2 or entry.file.name != "timestamp.txt":
        return Claim(folders[0], entry.file)
    time = parse_time(_text(entry.file), UTC)  # as nbgrader reads a time with no zone
    note = "" if time else "timestamp.txt holds no clear time, so lateness is unknown."
    return Claim(folders[0], None, timestamp=time, note=note)


def _wrapper_depth(entries: list[Entry], lesson: str, sheet: Sheet | None) -> int:
    """How many folders only wrap the class."""
    code = [entry for entry in entries if _may_hold_code(entry)]
    deepest = min((len(entry.folders) for entry in code or entries), default=0)
    if len({entry.folders for entry in code}) == 1 and code[0].folders:
        topic = lesson.lstrip("0123456789_")
        is_listed = sheet and sheet.find(code[0].folders[-1])
        if is_listed or (len(code) == 1 and topic in code[0].file.name.lower()):
            deepest -= 1  # a class of one, named by the folder and not by the file
    depth = 0
    while depth < deepest and len({e.folders[depth] for e in entries if e.folders[depth:]}) == 1:
        depth += 1
    return depth


def _plain(entry: Entry, depth: int) -> Claim | str:
    if len(entry.folders) > depth:
        return Claim(entry.folders[depth], entry.file)
    if len(entry.folders) == depth and (match := LOOSE_WORK.fullmatch(entry.file.name)):
        return Claim(match[1], entry.file)
    return "neither a notebook nor in a student's folder"
