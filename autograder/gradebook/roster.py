"""The roster lists the course's students, with their names and the ids that they have had."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from nbgrader import api
from sqlalchemy.orm import Session

from autograder.course.course import Course
from autograder.gradebook.tables import LOGINS, STUDENTS, put, replace_rows, rows_of

# Formgrader writes names into its pages unescaped.
_HARMLESS_CHARACTERS = str.maketrans('<>"', "‹›”", "\0")
_LONGEST_NAME = 128  # the width of nbgrader's columns, which PostgreSQL enforces


@dataclass(frozen=True)
class Student:
    """A student is one person in the gradebook, with any ids that were merged into theirs."""

    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()

    def display_name(self, lms_name: str) -> str:
        """Return the name as the LMS spelt it, unless it has been corrected since."""
        return lms_name if self.name in ("", _make_storable(lms_name)) else self.name


def excluded_ids(course: Course) -> set[str]:
    """Return the ids that the course tells nbgrader to pass over."""
    ids = course.config.CourseDirectory.get("student_id_exclude", "")
    return {each.strip() for each in ids.split(",")} - {""}


def read_roster(database: Session, only: str | None = None) -> dict[str, Student]:
    """Return everyone in the gradebook, or only one of them, by id."""
    aliases = {row.student_id: row.aliases for row in rows_of(database, STUDENTS)}
    query = database.query(api.Student.id, api.Student.last_name, api.Student.first_name)
    return {
        id_: Student(id_, _join_name(last, first), tuple(aliases.get(id_) or ()))
        for id_, last, first in (query.filter_by(id=only) if only else query)
    }


def current_ids(database: Session) -> dict[str, str]:
    """Map each id that has been merged to the id that it now stands for."""
    rows = rows_of(database, STUDENTS)
    return {alias: row.student_id for row in rows for alias in row.aliases or ()}


def add_aliases(database: Session, student: str, aliases: Iterable[str]) -> None:
    """Record other ids for a student, so that submissions under them will be theirs."""
    known = [row.aliases or () for row in rows_of(database, STUDENTS, student_id=student)]
    joined = sorted(set(aliases).union(*known) - {student})
    put(database, STUDENTS, {"student_id": student}, aliases=joined)


def read_logins(database: Session) -> dict[str, set[str]]:
    """Return the logins and e-mail addresses of each student who is known to have any."""
    logins = {row.student_id: set(row.logins) for row in rows_of(database, LOGINS)}
    for id_, *others in database.query(api.Student.id, api.Student.email, api.Student.lms_user_id):
        if any(others):
            logins.setdefault(id_, set()).update(filter(None, others))
    return logins


def warn_of_double_ids(database: Session) -> list[str]:
    """Return a warning for each id that is another student's login, and so may be theirs too."""
    logins = read_logins(database)
    owners = {login.casefold(): student for student, each in logins.items() for login in each}
    return [
        f"{id_} is a login of {owner}'s, so one student may have two ids. If so, run "
        f"`autograder students merge {id_} {owner}`."
        for id_ in sorted(read_roster(database))
        if not logins.get(id_) and (owner := owners.get(id_.casefold()))
    ]


def add_logins(database: Session, logins: Mapping[str, Iterable[str]]) -> None:
    """Record more of the students' logins, by their ids. Work is never filed under these."""
    known = {row.student_id: row.logins for row in rows_of(database, LOGINS)}
    joined = {id_: sorted({*known.get(id_, ()), *more}) for id_, more in logins.items()}
    changed = {id_: each for id_, each in joined.items() if each != known.get(id_, [])}
    replace_rows(database, LOGINS, [{"student_id": k, "logins": v} for k, v in changed.items()])


def enrol(database: Session, people: Iterable[tuple[str, str]], may_rename: bool) -> None:
    """Add students by id and name. A name that a person has typed is never replaced."""
    known = {student.id: student for student in database.query(api.Student)}
    from_lms = {row.student_id: row.lms_name for row in rows_of(database, STUDENTS)}
    for student_id, name in people:
        student = known.setdefault(student_id, api.Student(id=student_id))
        database.add(student)
        old, new = _join_name(student.last_name, student.first_name), _make_storable(name)
        is_ours = old in ("", new) or (may_rename and old == from_lms.get(student_id))
        is_stored = old == new == from_lms.get(student_id)
        if new and is_ours and not is_stored:
            if old != new:
                student.last_name, _, student.first_name = new.partition(", ")
            put(database, STUDENTS, {"student_id": student_id}, lms_name=new)
    database.commit()


def _make_storable(name: str) -> str:
    return name.translate(_HARMLESS_CHARACTERS)[:_LONGEST_NAME]


def _join_name(last: str | None, first: str | None) -> str:
    return ", ".join(filter(None, [last, first]))
