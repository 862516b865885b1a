"""This module reads work from no LMS: a plain folder of students, or nbgrader's submitted/."""

import re
from collections import Counter
from datetime import UTC

from autograder.lms.archive import Entry
from autograder.lms.base import Lms
from autograder.lms.downloads import Context, FilesByOwner, Placement, Submission, SubmittedFile
from autograder.lms.grade_sheet import GradeSheet
from autograder.lms.people import Owner, safe_id
from autograder.lms.times import parse_time

_LOOSE_WORK = re.compile(r"(.+?)\.(ipynb(\.\w+)?|zip|pdf|py|html|docx?)", re.IGNORECASE)


class PlainFolders(Lms):
    """This layout has a file or a folder named after each student's id: jdoe.ipynb or jdoe/."""

    name = "folder"
    rank = 100  # last, because it recognises anything
    is_folder = True

    def recognise(self, entries: list[Entry], context: Context) -> bool:
        """Accept any download."""
        return True

    def place_files(self, entries: list[Entry], context: Context) -> list[Placement]:
        """Take the first name below the folders that wrap the whole class for the student's id."""
        depth = _count_wrappers(entries, context)
        return [_place_plain_file(entry, context, depth) for entry in entries]

    def check_download(self, files: FilesByOwner, is_zip: bool) -> list[str]:
        """Warn if this may be an unknown LMS's download: it is a zip, or its ids look odd."""
        unmatched = sorted(owner for owner in files if isinstance(owner, str))
        odd = [owner for owner in unmatched if safe_id(owner) != owner]
        if not (odd or (is_zip and unmatched)):
            return []
        return [
            "This is not laid out like the download of any LMS that the kit knows. Each folder or "
            f"loose file is taken for one student, such as '{(odd or unmatched)[0]}', and nothing "
            "is late. Check the ids with `autograder students list`."
        ]

    def find_owner(self, file: SubmittedFile, sheet: GradeSheet, is_name_unique: bool) -> Owner:
        """Return the one row that has this id, student number, login or address."""
        return sheet.find(file.owner) or file.owner

    def complete_unmatched(self, found: Submission, file: SubmittedFile, context: Context) -> None:
        """Give the student no LMS id, and their folder's name if it was not safe as an id."""
        found.name = "" if found.student_id == file.owner else file.owner
        found.lms_id = ""
        super().complete_unmatched(found, file, context)


class NbgraderFolders(PlainFolders):
    """nbgrader's layout is <student>/<assignment>/, with the time in timestamp.txt."""

    name = "nbgrader"
    rank = 40
    keeps_ids = True  # nbgrader's exchange returns feedback by them

    def recognise(self, entries: list[Entry], context: Context) -> bool:
        """Return whether the files are in <student>/<assignment>/ folders."""
        return _find_student_depth(entries, context) is not None

    def place_files(self, entries: list[Entry], context: Context) -> list[Placement]:
        """Place this assignment's files, and pass over those of other assignments."""
        depth = _find_student_depth(entries, context) or 0
        name = context.assignment_name

        def place(entry: Entry) -> Placement:
            folders = entry.folders[depth:]
            if folders[1:2] == (name,):
                return place_nbgrader_file(folders[0], entry, depth + 2)
            if len(folders) < 2 or entry.file.name == f"{name}.ipynb":
                return f"not in a <student>/{name}/ folder"
            return None

        return list(map(place, entries))

    def check_download(self, files: FilesByOwner, is_zip: bool) -> list[str]:
        """Return no warning, since this layout is not a guess."""
        return []

    def complete_unmatched(self, found: Submission, file: SubmittedFile, context: Context) -> None:
        """Take the name and the LMS id from the sheet, if it has this student."""
        if context.sheet and (person := context.sheet.find(file.owner)):
            found.name, found.lms_id = person.name, person.lms_id
        else:
            super().complete_unmatched(found, file, context)


def place_nbgrader_file(student: str, entry: Entry, depth: int) -> SubmittedFile:
    """Place a file of one of nbgrader's submissions, whose own folder is `depth` folders deep."""
    if len(entry.folders) > depth or entry.file.name != "timestamp.txt":
        return SubmittedFile(student, entry.file)
    time = parse_time(entry.file.read_text(), UTC)  # as nbgrader reads a time with no zone
    note = "" if time else "timestamp.txt holds no clear time, so lateness is unknown."
    return SubmittedFile(student, None, timestamp=time, note=note)


def _find_student_depth(entries: list[Entry], context: Context) -> int | None:
    """Return how many folders lie above <student>/<assignment>/, or None in another layout."""
    nested = [entry for entry in entries if len(entry.folders) >= 2]
    stamped = [entry for entry in nested if entry.file.name == "timestamp.txt"]
    # Other assignments show the layout too. Otherwise their files would be graded as this one's,
    # when nobody has handed this one in.
    others = [entry for entry in nested if _is_in_an_assignment(entry, context)]
    found = stamped or _select_this_assignment(nested, context) or others
    depths = Counter(len(entry.folders) - 2 for entry in found)
    if not depths:
        return None
    depth = min(depths, key=lambda depth: (-depths[depth], depth))
    if not stamped:
        depth = _find_outer_depth(found, depth, context.assignment_name)
    has_loose_work = any(len(e.folders) <= depth + 1 and e.file.may_hold_code for e in entries)
    return None if has_loose_work and not stamped else depth


def _find_outer_depth(entries: list[Entry], depth: int, name: str) -> int:
    """Return the students' true depth, if `depth` is that of their own sub-folders: ann/hw/hw/."""
    inner = {folder for entry in entries for folder in entry.folders[depth : depth + 1]} - {name}
    for outer in range(depth):
        owners = {e.folders[outer] for e in entries if e.folders[outer + 1 : outer + 2] == (name,)}
        if len(owners) > len(inner) or len(owners) == len(inner) > 1:
            return outer
    return depth


def _select_this_assignment(nested: list[Entry], context: Context) -> list[Entry]:
    """Return the entries in folders that are named after the assignment.

    One such folder with several unknown notebooks holds a whole class, so it does not count.
    """
    ours = [entry for entry in nested if entry.folders[-1] == context.assignment_name]
    unknown = [e for e in ours if e.file.may_hold_code and not _has_notebook_name(e, context)]
    return [] if len({entry.folders for entry in ours}) == 1 and len(unknown) > 1 else ours


def _is_in_an_assignment(entry: Entry, context: Context) -> bool:
    """Return whether an entry is like 03_bias/03_bias.ipynb, or in another assignment's folder."""
    folder = entry.folders[-1]
    is_numbered = entry.file.name == f"{folder}.ipynb" and re.match(r"\d\d_", folder)
    is_other = folder != context.assignment_name and folder in context.assignments
    return bool(is_numbered) or is_other


def _has_notebook_name(entry: Entry, context: Context) -> bool:
    return entry.file.name.removesuffix(".ipynb") in context.notebooks


def _count_wrappers(entries: list[Entry], context: Context) -> int:
    """Return how many folders only wrap the whole class."""
    code = [entry for entry in entries if entry.file.may_hold_code]
    deepest = min((len(entry.folders) for entry in code or entries), default=0)
    if _is_one_students_folder(code, context):
        deepest -= 1
    for depth in range(deepest):
        names = {entry.folders[depth] for entry in entries if entry.folders[depth:]}
        if len(names) > 1:
            return depth
        # A folder with a student's name is theirs, unless it holds the work of several others.
        if context.is_student(*names):
            inside = {(*e.folders, e.file.name.rpartition(".")[0])[depth + 1] for e in code}
            if sum(map(context.is_student, inside - names)) < 2:
                return depth
    return deepest


def _is_one_students_folder(code: list[Entry], context: Context) -> bool:
    """Return whether all the work is in one folder, and is named after the assignment."""
    if len({entry.folders for entry in code}) != 1 or not code[0].folders:
        return False
    topic = context.assignment_name.lstrip("0123456789_")
    is_on_topic = len(code) == 1 and topic in code[0].file.name.lower()
    return is_on_topic or all(_has_notebook_name(e, context) for e in code)


def _place_plain_file(entry: Entry, context: Context, depth: int) -> Placement:
    """Take the student's id from the entry's folder at `depth`, or else from its own name."""
    if len(entry.folders) > depth:
        return SubmittedFile(entry.folders[depth], entry.file)
    if _has_notebook_name(entry, context) and entry.file.name != f"{context.assignment_name}.ipynb":
        return "nothing says whose it is: name it, or a folder around it, after the student's id"
    if len(entry.folders) == depth and (match := _LOOSE_WORK.fullmatch(entry.file.name)):
        return SubmittedFile(match[1], entry.file)
    return "neither a notebook nor in a student's folder"
