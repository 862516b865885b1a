"""Which due dates and excusals count, when sheets come in any order."""

import itertools
from datetime import UTC, datetime

import pytest
from nbgrader import api
from support import LESSON

from autograder.gradebook.accommodations import excuse, read_accommodations
from autograder.gradebook.database import connect
from autograder.gradebook.lms_accommodations import (
    NEVER,
    LmsAccommodations,
    LmsEntry,
    drop_due_date,
    import_accommodations,
)
from autograder.gradebook.tables import ACCOMMODATIONS, LMS_ENTRIES, put


def march(day):
    return datetime(2027, 3, day, tzinfo=UTC) if day else None


def row(changed, due=None, row_id="1", **more):
    """An entry, with its times given as days of March. 0 is a row that has never changed."""
    changed_at = NEVER if changed == 0 else march(changed)
    return LmsEntry(row_id, changed_at, gives_due=True, due=march(due), **more)


class Book:
    """A gradebook in which the class is due on 10 March."""

    def __init__(self, database, assignment):
        self.database, self.assignment = database, assignment

    def give(self, is_live=False, class_due=10, **entries):
        given = LmsAccommodations("Toy", entries, is_live)
        warnings = import_accommodations(self.database, self.assignment, given, march(class_due))
        return " ".join(warnings)

    def due(self, student="ann"):
        found = read_accommodations(self.database, LESSON).get(student)
        return found and found.due and found.due.day

    def is_excused(self, student="ann"):
        found = read_accommodations(self.database, LESSON).get(student)
        return bool(found and found.excused_by)

    def clear(self):
        for table in (ACCOMMODATIONS, LMS_ENTRIES):
            self.database.execute(table.delete())


@pytest.fixture
def book(new_course):
    with connect(new_course) as database:
        yield Book(database, new_course.assignment(LESSON))


SHEETS = {
    "granted": ([{"ann": row(1)}, {"ann": row(2, 12)}], 12),
    "withdrawn": ([{"ann": row(1, 12)}, {"ann": row(2)}], None),
    "shortened": ([{"ann": row(0, 20)}, {"ann": row(1, 15)}, {"ann": row(2, 12)}], 12),
    "dated by a classmate": (
        [{"ann": row(1, 12), "bob": row(0)}, {"ann": row(1), "bob": row(2)}],
        None,
    ),
    "equally new": ([{"ann": row(1, 20)}, {"ann": row(2)}, {"ann": row(2, 12)}], 12),
    "undated": ([{"ann": row(None, 12)}, {"ann": row(None)}, {"ann": row(None, 11)}], 12),
    "earlier than the class": ([{"ann": row(1, 5)}, {"ann": row(1)}], None),
    "one section": ([{"ann": row(1), "bob": row(9)}, {"ann": row(1, 12)}], 12),
}


def test_the_order_of_the_sheets_never_matters(book):
    for name, (sheets, due) in SHEETS.items():
        for order in itertools.permutations(sheets):
            book.clear()
            for sheet in order:
                book.give(**sheet)
            assert book.due() == due, (name, order)


def test_each_loss_and_each_doubt_is_told(book):
    assert book.give(ann=row(2, 12)) == book.give(ann=row(2, 12)) == ""
    assert "is older" in book.give(ann=row(1))
    assert f"extend {LESSON} ann --drop-lms-date" in book.give(ann=row(2))
    assert "no longer due at 2027-03-12" in book.give(ann=row(3))


def test_a_dropped_date_gives_way_to_its_rival_until_a_newer_sheet_has_it(book):
    book.give(ann=row(1, 15))
    book.give(ann=row(1, 12))
    assert drop_due_date(book.database, LESSON, "ann") and book.due() == 12
    assert "you dropped that date" in book.give(ann=row(1, 15)) and book.due() == 12
    book.give(ann=row(2, 15))
    assert book.due() == 15


def test_a_date_that_an_earlier_release_stored_is_of_unknown_age(book):
    key = {"student_id": "ann", "lesson": LESSON}
    put(book.database, ACCOMMODATIONS, key, due=datetime(2027, 3, 12))
    book.give(bob=row(1))
    assert "--drop-lms-date" in book.give(ann=row(2), bob=row(2)) and book.due() == 12


def test_the_right_sheet_replaces_a_later_assignments(book):
    book.give(ann=row(20, 25, row_id="77"))
    book.give(ann=row(1, 12))
    assert book.due() == 12
    book.give(ann=row(2))
    assert book.due() is None


def test_an_api_is_always_right_but_for_the_instructors_excusal(book):
    book.give(ann=row(9, 12, is_excused=True))
    excuse(book.database, LESSON, "bob", True)
    said = book.give(is_live=True, ann=row(1, is_excused=False), bob=row(1, is_excused=False))
    assert "ann is no longer excused" in said
    assert (book.due(), book.is_excused(), book.is_excused("bob")) == (None, False, True)


@pytest.mark.parametrize(
    ("listed", "class_due", "expected"),
    [
        ([10, 10, 12], 10, [None, None, 12]),
        ([10, 5, 5], 10, [None, 5, 5]),  # most of the class has an earlier override
        ([9, 9, 12], 10, [None, None, 12]),  # --due gives the class a day more than the LMS does
        ([12, 12, 12], 10, [12, 12, 12]),
        ([10, 10, 12], None, [10, 10, 12]),
        ([10, None, 12], 10, [None, None, 12]),  # an override that leaves the due date alone
    ],
)
def test_which_listed_dates_are_a_students_own(book, listed, class_due, expected):
    book.database.add(api.Assignment(name=LESSON, duedate=march(class_due)))
    book.database.commit()
    names = ["ann", "bob", "cy"]
    book.give(class_due=None, **{n: row(1, listed_due=march(d)) for n, d in zip(names, listed)})
    assert list(map(book.due, names)) == expected
