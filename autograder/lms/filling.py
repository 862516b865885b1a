"""This module fills in a grade sheet: it finds each mark's row, and scales the mark."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.lms.columns import parse_number
from autograder.lms.grade_sheet import GradeColumn, GradeSheet
from autograder.lms.people import Person, name_key

_NOT_GRADED = {"ex": "is excused", "excused": "is excused", "n/a": "cannot be graded (N/A)"}


@dataclass(frozen=True)
class Mark:
    """A mark holds a student's score, with all that may show which row is theirs."""

    student_id: str
    lms_id: str
    score: float | None
    max_score: float
    name: str = ""
    aliases: tuple[str, ...] = ()
    is_excused: bool = False


def scale_score(score: float, out_of: float, maximum: float | None) -> tuple[float, str]:
    """Return a score as a grade out of `maximum`, and a warning if extra credit had to be cut."""
    maximum = maximum or out_of
    grade = max(0.0, round(score / out_of * maximum, 2))
    cut = f"has {grade:g}, which is cut to the maximum of {maximum:g}." if score > out_of else ""
    return min(grade, maximum), cut


def fill_sheet(
    sheet: GradeSheet, column: GradeColumn, marks: Sequence[Mark]
) -> tuple[bytes, list[str]]:
    """Return the file to upload, and a warning for everything the instructor should check."""
    maximum = column.maximum
    grades, zeros = [], []
    matched, warnings = _match_marks(sheet, marks)
    for person in filter(matched.__contains__, sheet.people):
        old = sheet.rows[person.lms_id].get(column.index)
        grade, about_student = _choose_grade(sheet, person, matched[person], old, maximum)
        if grade:
            grades.append((person, grade))
        who = f"{person.name} ({person.student_id})".strip()
        warnings += [f"{who} {warning}" for warning in about_student if warning]
        if grade == "0" and parse_number(old) != 0:
            zeros.append(who)
    if zeros and sheet.zero_warning:
        warnings.append(f"{sheet.zero_warning}: {'; '.join(zeros)}.")
    if maximum is None:
        warnings.append("The sheet gives no maximum, so scores are written unscaled.")
    return sheet.make_upload(column, grades), warnings


def _choose_grade(
    sheet: GradeSheet, person: Person, marks: list[Mark], old: str, maximum: float | None
) -> tuple[str | None, list[str]]:
    """Return what to write in a student's cell, if anything, and any warnings about them."""
    grades = dict(scale_score(m.score, m.max_score, maximum) for m in marks if m.score is not None)
    if reason := _NOT_GRADED.get(old.casefold()):
        return None, [f"{reason}, so the grade is left alone."] if grades else []
    if not grades and not any(mark.is_excused for mark in marks):
        return None, [f"has no score, so the sheet's {old} stays."] if old else []
    if not grades and not sheet.excused_grade:
        return None, [f"is excused, which a sheet cannot say: do that in {sheet.lms.name} too."]
    if not grades:
        return sheet.excused_grade, [f"had {old} on the sheet, and is now excused."] if old else []
    if sheet.is_locked(person):
        return None, ["has a grade that cannot be changed, so it is left alone."]
    if len(grades) > 1:
        ids = " and ".join(sorted(mark.student_id for mark in marks))
        advice = "Join them with `autograder students merge`."
        return None, [f"has different marks under the ids {ids}, so neither is used. {advice}"]
    grade, cut = grades.popitem()
    new = f"{grade:.5f}".rstrip("0").rstrip(".")
    is_changed = old and parse_number(old) != grade
    return new, [cut, f"had {old} on the sheet, and now has {new}." if is_changed else ""]


def _match_marks(
    sheet: GradeSheet, marks: Sequence[Mark]
) -> tuple[dict[Person, list[Mark]], list[str]]:
    """Return each student's marks, and any warnings. One who was graded under two ids has two."""
    matched: dict[Person, list[Mark]] = {}
    namesakes = Counter(name_key(mark.name) for mark in marks if mark.score is not None)
    warnings = []
    is_renumbered = False
    for mark in marks:
        person = _find_person(sheet, mark, is_name_unique=namesakes[name_key(mark.name)] == 1)
        if mark.score is None:
            if person:
                matched.setdefault(person, []).append(mark)
        elif not person:
            warnings.append(f"{mark.student_id} has a mark but no row of their own on the sheet.")
        elif not (math.isfinite(mark.score) and 0 < mark.max_score < math.inf):
            warnings.append(f"{mark.student_id}: cannot scale {mark.score}/{mark.max_score}.")
        else:
            matched.setdefault(person, []).append(mark)
            is_renumbered |= mark.lms_id not in ("", mark.student_id, person.lms_id)
    if is_renumbered and sheet.lms.renumbers_students:
        warnings.append("The sheet's ids differ from the download's. Is it this assignment's?")
    return matched, warnings


def _find_person(sheet: GradeSheet, mark: Mark, is_name_unique: bool) -> Person | None:
    """Return the student on the sheet whose mark this is, if that is certain."""
    by_alias = next(filter(None, map(sheet.find, mark.aliases)), None)
    if mark.student_id == mark.lms_id and mark.lms_id.isdigit():
        # This is the LMS's own id, so it must not match a student number that happens to equal it.
        return sheet.find_by_download_id(mark.lms_id, mark.name, is_name_unique) or by_alias
    # The LMS's id is enough only if the row has no other, such as an address that is not ours.
    by_number = sheet.by_lms_id.get(mark.lms_id)
    if by_number and by_number.student_id != by_number.lms_id:
        by_number = None
    return sheet.find(mark.student_id) or by_alias or by_number
