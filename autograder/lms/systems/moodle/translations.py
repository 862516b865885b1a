"""This module names the columns of a worksheet that Moodle wrote in another language.

Moodle translates the headers but keeps their order: participant, [name, e-mail, ...], status,
[three dates of the overrides], [group], [marker], grade, maximum, [workflow], whether the grade can
be changed, time of submission, [online text], time of grading.
"""

import re

from autograder.lms.columns import NUMBER
from autograder.lms.table import Row
from autograder.lms.times import SERIAL_TIME

SUBMITTED = "last modified (submission)"
GRADED = "last modified (grade)"
DUE = "due date"
NO = re.compile("no|nein|nee|nej|nei|non|não|nie|ne|ei|hayır|нет|いいえ|否")

_YES = re.compile("yes|ja|oui|sí|sì|si|sim|tak|ano|kyllä|evet|да|はい|是")
_STATUS = re.compile("statu[st]|estado|estat|stato|stav|état|tila|durum|статус|ステータス|状态")
_GROUP = re.compile("gro[ue]pe?|grupp?[aeo]?|skupina|ryhmä|группа|グループ|小组")
_PARTICIPANT = re.compile(r"\D+\d+")
# A status that holds a time is not one, since it has a dash too.
_TIME = re.compile(rf"(?!.* - )(?=.*\d{{4}}).*\d[:.]\d\d.*|{SERIAL_TIME.pattern}")


def find_header(rows: list[Row]) -> tuple[int, list[str]] | None:
    """Return the index of the fullest row above the participants, and its English names."""
    students = {at: row for at, row in enumerate(rows) if _is_participant(row)}
    found = next(filter(None, map(_find_maximum_and_flag, students.values())), None)
    if not (found and (above := range(min(students)))):
        return None
    top = max(above, key=lambda at: sum(map(bool, rows[at].cells)))
    return top, _name_columns(rows[top], list(students.values()), *found)


def _is_participant(row: Row) -> bool:
    """Return whether a row is a student's, and not a title such as "Week 4"."""
    filled = list(filter(None, row.cells))
    return len(filled) > 3 and bool(_PARTICIPANT.fullmatch(filled[0]))


def _name_columns(header: Row, students: list[Row], maximum: int, flag: int) -> list[str]:
    """Return the columns' English names, given those of the maximum and of the yes or no."""
    columns = [[row.get(at) for row in students] for at in range(max(len(header.cells), flag + 2))]
    first = next(at for at, cells in enumerate(columns) if cells[0])
    names = {at: "email address" for at in range(maximum) if "@" in "".join(columns[at])}
    dates = _find_override_dates(columns[: maximum - 1], first)
    before_grade = [at for at in range(first + 1, maximum - 1) if at not in dates]
    if names or len(before_grade) > 1:  # under blind marking the second column is the status
        names.setdefault(first + 1, "full name")
    unknown = [at for at in before_grade if at not in names]
    groups = [at for at in unknown if _GROUP.fullmatch(header.get(at).casefold())]
    statuses = [at for at in unknown if _STATUS.fullmatch(header.get(at).casefold())]
    if dates:
        statuses = [dates[0] - 1]
        names[dates[1]] = DUE
    # In a language that is not listed, the status is the last column before the grade.
    statuses = statuses or [at for at in unknown if at not in groups][-1:]
    names |= dict.fromkeys(groups, "group") | dict.fromkeys(statuses, "status")
    names |= {first: "identifier", maximum - 1: "grade", maximum: "maximum grade"}
    names |= {flag: "grade can be changed", flag + 1: SUBMITTED}
    later = range(flag + 2, len(columns))
    graded = [at for at in later if all(c == "-" or _TIME.fullmatch(c) for c in columns[at])]
    names |= dict.fromkeys(graded[:1], GRADED)
    return [names.get(at, "") for at in range(max(names) + 1)]


def _find_override_dates(columns: list[list[str]], first: int) -> range:
    """Return the three adjacent columns that hold only times or blanks, if there are such."""
    for start in range(first + 2, len(columns) - 2):
        cells = [cell for column in columns[start : start + 3] for cell in column if cell]
        if cells and all(map(_TIME.fullmatch, cells)) and all(columns[start - 1]):
            return range(start, start + 3)
    return range(0)


def _find_maximum_and_flag(row: Row) -> tuple[int, int] | None:
    """Return the columns of the maximum grade, and of the "yes" or "no" that follows it."""
    for flag in range(4, len(row.cells)):
        maximum = flag - 1 if NUMBER.fullmatch(row.get(flag - 1)) else flag - 2
        answer, grade = row.get(flag).casefold(), row.get(maximum - 1)
        is_flag = _YES.fullmatch(answer) or NO.fullmatch(answer)
        is_grade = not grade or NUMBER.fullmatch(grade)
        if is_flag and is_grade and NUMBER.fullmatch(row.get(maximum)):
            return maximum, flag
    return None
