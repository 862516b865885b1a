"""Works out, from names and folders, which kind of download this is and whose each file is."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, tzinfo

from autograder.integrations.lms import blackboard, brightspace, canvas, moodle
from autograder.integrations.lms.archive import Entry
from autograder.integrations.lms.claims import Claim, Placements, may_hold_code, text_of
from autograder.integrations.lms.roll import Sheet
from autograder.integrations.lms.times import parse_time

LOOSE_WORK = re.compile(r"(.+?)\.(ipynb(\.\w+)?|zip|pdf|py|html|docx?)", re.IGNORECASE)


@dataclass(frozen=True)
class CourseNames:
    """The course's own names, none of which is a student's."""

    lesson: str
    notebooks: Collection[str] = ()  # the lesson's, without .ipynb
    lessons: Collection[str] = ()

    def is_notebook(self, entry: Entry) -> bool:
        """Whether a file is called as one of the lesson's notebooks is."""
        return entry.file.name.removesuffix(".ipynb") in self.notebooks


def place(
    entries: list[Entry], names: CourseNames, sheet: Sheet | None, zone: tzinfo
) -> tuple[str, Placements]:
    """The kind of download, and whose each entry is."""
    lms: list[tuple[str, Callable[[list[Entry]], Placements]]] = [
        ("Moodle", lambda some: list(map(moodle.place, some))),
        ("Brightspace", lambda some: [brightspace.place(entry, zone) for entry in some]),
        ("Blackboard", lambda some: blackboard.place(some, names.lesson, zone)),
    ]
    # Only notebooks have a say, so that a folder full of plot_1_2_a.png is not taken for Canvas.
    voters = list(filter(may_hold_code, entries)) or entries
    for kind, placed in lms:
        if _are_most(sum(isinstance(each, Claim) for each in placed(voters)), voters):
            return kind, placed(entries)
    if _is_canvas(voters) and _nbgrader_depth(entries, names) is None:
        return "Canvas", canvas.place(entries, sheet, len(names.notebooks) > 1)
    return _in_folders(entries, names, sheet)


def _are_most(count: int, voters: list[Entry]) -> bool:
    return count > 0 and 2 * count >= len(voters)


def _is_canvas(voters: list[Entry]) -> bool:
    ids = [(e.folders, found[0].owner) for e in voters if (found := canvas.readings(e.file, {}))]
    # One "id" in many folders is a file name that the whole class used.
    return _are_most(len(ids), voters) and len({id_ for _, id_ in ids}) >= len(dict(ids))


def _in_folders(
    entries: list[Entry], names: CourseNames, sheet: Sheet | None
) -> tuple[str, Placements]:
    if (depth := _nbgrader_depth(entries, names)) is not None:
        return "nbgrader", [_nbgrader(entry, names.lesson, depth) for entry in entries]
    depth = _wrapper_depth(entries, names, sheet)
    return "folder", [_plain(entry, names, depth) for entry in entries]


def in_own_folder(student: str, entry: Entry, depth: int) -> Claim:
    """A file in one of nbgrader's submissions, whose own folder is `depth` folders deep."""
    if len(entry.folders) > depth or entry.file.name != "timestamp.txt":
        return Claim(student, entry.file)
    time = parse_time(text_of(entry.file), UTC)  # as nbgrader reads a time with no zone
    note = "" if time else "timestamp.txt holds no clear time, so lateness is unknown."
    return Claim(student, None, timestamp=time, note=note)


def _nbgrader_depth(entries: list[Entry], names: CourseNames) -> int | None:
    """How many folders lie above <student>/<lesson>/, or None if that is not the layout."""
    nested = [entry for entry in entries if len(entry.folders) >= 2]
    stamped = [entry for entry in nested if entry.file.name == "timestamp.txt"]
    # Other lessons count too, or a lesson that nobody has handed in would be graded on them.
    others = [entry for entry in nested if _is_in_a_lesson(entry, names)]
    found = stamped or _in_this_lesson(nested, names) or others
    depths = Counter(len(entry.folders) - 2 for entry in found)
    if not depths:
        return None
    depth = min(depths, key=lambda depth: (-depths[depth], depth))
    loose = any(len(entry.folders) <= depth + 1 and may_hold_code(entry) for entry in entries)
    return None if loose and not stamped else depth


def _in_this_lesson(nested: list[Entry], names: CourseNames) -> list[Entry]:
    ours = [entry for entry in nested if entry.folders[-1] == names.lesson]
    unknown = [entry for entry in ours if may_hold_code(entry) and not names.is_notebook(entry)]
    # That may be one folder, named after the lesson, with the whole class in it.
    return [] if len({entry.folders for entry in ours}) == 1 < len(unknown) else ours


def _is_in_a_lesson(entry: Entry, names: CourseNames) -> bool:
    folder = entry.folders[-1]
    is_ours = entry.file.name == f"{folder}.ipynb" and re.match(r"\d\d_", folder)
    return bool(is_ours) or (folder != names.lesson and folder in names.lessons)


def _nbgrader(entry: Entry, lesson: str, depth: int) -> Claim | str | None:
    folders = entry.folders[depth:]
    if folders[1:2] != (lesson,):
        astray = len(folders) < 2 or entry.file.name == f"{lesson}.ipynb"
        return f"not in a <student>/{lesson}/ folder" if astray else None
    return in_own_folder(folders[0], entry, depth + 2)


def _wrapper_depth(entries: list[Entry], names: CourseNames, sheet: Sheet | None) -> int:
    """How many folders only wrap the class."""
    code = [entry for entry in entries if may_hold_code(entry)]
    deepest = min((len(entry.folders) for entry in code or entries), default=0)
    deepest -= _is_a_class_of_one(code, names, sheet)
    depth = 0
    while depth < deepest and len({e.folders[depth] for e in entries if e.folders[depth:]}) == 1:
        depth += 1
    return depth


def _is_a_class_of_one(code: list[Entry], names: CourseNames, sheet: Sheet | None) -> bool:
    """Then the folder names the student, and the files do not."""
    if len({entry.folders for entry in code}) != 1 or not code[0].folders:
        return False
    topic = names.lesson.lstrip("0123456789_")
    is_listed = sheet and sheet.find(code[0].folders[-1])
    is_on_topic = len(code) == 1 and topic in code[0].file.name.lower()
    return bool(is_listed) or is_on_topic or all(map(names.is_notebook, code))


def _plain(entry: Entry, names: CourseNames, depth: int) -> Claim | str:
    if len(entry.folders) > depth:
        return Claim(entry.folders[depth], entry.file)
    if names.is_notebook(entry) and entry.file.name != f"{names.lesson}.ipynb":
        return "nothing says whose it is: name it, or a folder around it, after the student's id"
    if len(entry.folders) == depth and (match := LOOSE_WORK.fullmatch(entry.file.name)):
        return Claim(match[1], entry.file)
    return "neither a notebook nor in a student's folder"
