"""Which hand-ins are the same attempt, and in what order attempts stand."""

import itertools
import json
from datetime import UTC, datetime, timedelta

import pytest

from autograder.gradebook.attempts import AttemptResult, Attempts, StoredAttempt, StoredFile
from autograder.gradebook.records import Origin

pytestmark = pytest.mark.fast


def hand_in(work, day=0, number=0, zone=0, **more):
    stated = day and datetime(2027, 3, day)
    time = stated.replace(tzinfo=UTC) - timedelta(hours=zone) if day else None
    files = (StoredFile("hw.ipynb", "", work),)
    return StoredAttempt(files, Origin(lms="LMS"), time, number, str(stated or ""), **more)


def after(*hand_ins, may_be_old=True):
    attempts = Attempts()
    for each in hand_ins:
        attempts.add(each, may_be_old)
    return attempts


def works(attempts):
    return "".join(each.files[0].digest for each in attempts)


@pytest.mark.parametrize("dated_by", [["day"], ["number"], ["day", "number"]])
def test_the_order_of_the_downloads_does_not_matter(dated_by):
    dated = [(work, dict.fromkeys(dated_by, at)) for at, work in enumerate("abac", 1)]
    for order in itertools.permutations([*dated, dated[1]]):
        assert works(after(*(hand_in(work, **date) for work, date in order)).in_order) == "abac"


ORDERS = {
    "nothing dates them": ([hand_in("a"), hand_in("b"), hand_in("b"), hand_in("a")], "aba"),
    "an old download without its sheet": ([hand_in("a", 1), hand_in("b", 2), hand_in("a")], "ab"),
    "an old download with a new sheet": ([hand_in("a", 1), hand_in("b", 2), hand_in("a", 2)], "ab"),
    "a stale sheet, then the right one": (
        [hand_in("a", 1), hand_in("b", 1), hand_in("b", 2)],
        "ab",
    ),
    "the sheet comes later": ([hand_in("b", 2), hand_in("a"), hand_in("a", 1)], "ab"),
    "a download, then a pull": ([hand_in("a", number=5), hand_in("a", 1, number=5)], "a"),
    "e-mail after a download": ([hand_in("b", 2), hand_in("c"), hand_in("a", 1)], "abc"),
    "an edit in place is undone": ([hand_in(work, 1, is_in_place=True) for work in "aba"], "aba"),
    "the download after an edit": (
        [hand_in("a", 1), hand_in("b", 1, is_in_place=True), hand_in("a", 1)],
        "ab",
    ),
}


@pytest.mark.parametrize(("hand_ins", "order"), ORDERS.values(), ids=ORDERS)
def test_the_order_where_times_do_not_settle_it(hand_ins, order):
    assert works(after(*hand_ins).in_order) == order


def test_an_older_notebook_that_comes_by_mail_is_a_new_attempt():
    attempts = after(hand_in("a", 1), hand_in("b", 2), hand_in("a"), may_be_old=False)
    assert works(attempts.in_order) == "aba"


def test_a_download_read_in_the_right_zone_corrects_the_time():
    (attempt,) = after(hand_in("a", 1), hand_in("a", 1, zone=5)).arrived
    assert attempt.time == datetime(2027, 2, 28, 19, tzinfo=UTC)


def test_only_attempts_known_to_be_earlier_supply_what_one_lacks():
    attempts = after(hand_in("a", 1), hand_in("b", 2), hand_in("c"))
    chains = [works(attempts.list_with_predecessors(each.key)) for each in attempts.in_order]
    assert chains == ["a", "ba", "c"]


def test_they_come_back_from_the_gradebook_whole():
    attempts = after(hand_in("a", 1, result=AttemptResult("graded", {"x": 1.5})), hand_in("b"))
    assert Attempts.from_json(json.loads(json.dumps(attempts.to_json()))) == attempts
