"""The term's percentage, by the rules in docs/term.md."""

import itertools
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from small_lesson import marked_work, record_of, small_assignment

from autograder.course.settings import Settings
from autograder.errors import UserError
from autograder.gradebook.accommodations import Accommodation
from autograder.gradebook.lateness import LatePolicy
from autograder.gradebook.queries import StoredSubmission
from autograder.gradebook.slip_days import LateWork, SlipDays
from autograder.gradebook.student_grade import PartGrade, StudentGrade, Timing
from autograder.gradebook.term_grade import TermGrade
from autograder.reports.term import find_falling_behind

pytestmark = pytest.mark.fast

RECORD = record_of(marked_work())


def row(score, points=10, status="graded"):
    if isinstance(score, str):
        score, status = None, score
    return StudentGrade("ann", "", status, [PartGrade("total", points, score)])


def term(*rows, **settings):
    rows = [each if isinstance(each, StudentGrade) else row(each) for each in rows]
    return TermGrade(dict(zip("abcdefgh", rows)), Settings(**settings))


NOT_DUE = replace(row(7), timing=Timing(due=datetime(2999, 1, 1, tzinfo=UTC)))
RESIT = {"resits": {"b": "a"}}
TERMS = {
    "each weighs its points": (term(5, row(30, 30)), 87.5, 35, 40),
    "one is named": (term(5, row(30, 30), weights={"b": 10}), 75, 35, 40),
    "no weight": (term(5, 10, weights={"a": 0}), 100, 15, 20),
    "missing": (term("missing", 10), 50, 10, 20),
    "excused": (term("excused", 8), 80, 8, 10),
    "all excused": (term("excused"), None, None, 0),
    "unreadable": (term("unreadable", 8, drop_lowest=1), None, 8, 20),
    "the lowest is not the one to drop": (
        term(row(0, 1), row(50, 100), 10, drop_lowest=1),
        90.91,
        60,
        111,
    ),
    "one always stays": (term(4, 6, drop_lowest=5), 60, 10, 20),
    "extra credit": (term(12), 100, 12, 10),
    "no resit": (term(4, "missing", **RESIT), 40, 4, 10),
    "a better resit": (term(4, row(12, 20), **RESIT), 60, 6, 10),
    "a worse resit": (term(4, row(2, 20), **RESIT), 40, 4, 10),
    "a resit for an absence": (term("excused", 7, **RESIT), 70, 7, 10),
    "a resit before its lesson is due": (term(NOT_DUE, 3, 8, **RESIT), 80, 15, 20),
    "a second resit": (term(2, 4, 6, resits={"b": "a", "c": "b"}), 60, 6, 10),
}


@pytest.mark.parametrize(("grade", "percent", "total", "out_of"), TERMS.values(), ids=TERMS)
def test_the_percentage_and_the_plain_sums(grade, percent, total, out_of):
    assert (grade.percent, grade.total, grade.out_of) == (percent, total, out_of)


def test_a_resit_is_never_missing_and_makes_up_for_its_lesson():
    assert term(4, "missing", **RESIT).lessons("missing") == []
    assert term("missing", 4, **RESIT).lessons("missing") == []
    assert term("missing", "missing", **RESIT).lessons("missing") == ["a"]


def test_no_other_choice_of_lessons_to_drop_is_better():
    chance = random.Random(0)
    for _ in range(300):
        points = [chance.choice([1, 10, 100]) for _ in range(6)]
        pairs, count = [(chance.randint(0, each), each) for each in points], chance.randint(1, 4)
        choices = itertools.combinations(pairs, 6 - count)
        best = max(sum(s for s, _ in kept) / sum(p for _, p in kept) for kept in choices)
        grade = term(*itertools.starmap(row, pairs), drop_lowest=count)
        assert grade.percent == pytest.approx(100 * best, abs=0.0051)


def test_better_or_earlier_work_never_lowers_the_percentage(tmp_path):
    chance, lessons = random.Random(0), "abcde"
    assignment = small_assignment(tmp_path, late_penalty_per_day=0.15)
    dues = [datetime(2020, 1, 1 + 5 * week) for week in range(4)] + [datetime(2999, 1, 1)]

    def percent(work, dues, budget, **settings):
        rows, late_work = {}, []
        for due, name in sorted(zip(dues, lessons)):
            score, hours = work[name]
            policy = LatePolicy(assignment, due, SlipDays(budget, {"ann": late_work}))
            stored = StoredSubmission(due + timedelta(hours=hours), None, None, RECORD)
            timing = policy.timing(stored, Accommodation())
            rows[name] = policy.apply_penalty(replace(row(score), timing=timing), stored)
            late_work.append(LateWork(timing.due, name, rows[name].days_late))
        grade = term(*map(rows.get, lessons), **settings)
        assert grade.slip_days_used == min(budget, sum(each.days for each in late_work))
        return grade.percent

    for _ in range(400):
        work = {name: (chance.randint(0, 10), chance.randint(-30, 100)) for name in lessons}
        policy = {
            "dues": chance.sample(dues, 5),
            "budget": chance.randint(0, 5),
            "weights": {name: chance.randint(1, 30) for name in "ab"},
            "drop_lowest": chance.randint(0, 2),
            "resits": chance.choice([{}, {"d": "a"}]),
        }
        score, hours = work[name := chance.choice(lessons)]
        improved = work | {name: (chance.randint(score, 10), chance.randint(-30, hours))}
        assert percent(improved, **policy) >= percent(work, **policy)


@pytest.mark.parametrize(
    ("scores", "listed"),
    [([7, 9, 9, 10], [70]), ([9.5, 9.75, 10, 10], []), ([5.5, 5.5, 5.75, 9], [55, 55, 57.5])],
)
def test_the_lowest_are_listed_as_falling_behind_unless_all_do_well(scores, listed):
    behind = find_falling_behind([term(score, score) for score in scores])
    assert [standing for _, standing, _ in behind] == listed


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": {"a": -1}}, "numbers from 0 up"),
        ({"weights": [1, 2]}, "a dict of lessons"),
        ({"slip_days": 1.5}, "whole number of days"),
        ({"resits": {"a": "b", "b": "a"}}, "a resit of itself"),
        ({"resits": {"b": "a"}, "weights": {"b": 1}}, "the weight of its lesson"),
        ({"attempt": "first"}, "'latest' or 'best'"),
    ],
)
def test_a_policy_that_makes_no_sense_is_refused(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        _ = small_assignment(tmp_path, **settings).course.settings
