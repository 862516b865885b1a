"""When work was due and what being late costs, as docs/term.md gives the rules."""

from datetime import datetime, timedelta

import pytest
from small_lesson import marked_work, record_of, small_assignment

from autograder.errors import UserError
from autograder.gradebook.accommodations import Accommodation
from autograder.gradebook.lateness import LatePolicy
from autograder.gradebook.queries import StoredSubmission
from autograder.gradebook.records import Origin
from autograder.gradebook.slip_days import SlipDays
from autograder.gradebook.student_grade import PartGrade, StudentGrade

pytestmark = pytest.mark.fast

DUE = datetime(2027, 3, 1, 12)  # the gradebook's times are UTC
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=count) for count in (1, 60, 3600, 86400))
RECORD = record_of(marked_work())
ZERO_PLUGIN = "c.LateSubmissionPlugin.penalty_method = 'zero'"


@pytest.fixture
def policy(tmp_path):
    """Makes a policy that takes 1 of the lesson's 10 points for each day, unless told otherwise."""

    def make(*config, due=DUE, **settings):
        settings = {"late_penalty_per_day": 0.1} | settings
        return LatePolicy(small_assignment(tmp_path, *config, **settings), due, SlipDays())

    return make


def graded_at(policy, time, granted=None, *, extension=None, penalty=None, record=RECORD, **row):
    """Returns the row of a student who has 8 of 10 points before any penalty."""
    stored = StoredSubmission(time, extension, penalty, record)
    items = [
        PartGrade("double", 2, 2),
        PartGrade("total", 3, 1),
        PartGrade("q_why", 2, 2),
        PartGrade("q_how", 3, 3),
    ]
    timing = policy.timing(stored, granted or Accommodation())
    return policy.apply_penalty(
        StudentGrade("ann", "", "graded", items, timing=timing, **row), stored
    )


@pytest.mark.parametrize(
    ("late", "grace", "days", "score"),
    [
        (-DAY, 0, 0, 8),
        (0 * SECOND, 0, 0, 8),
        (SECOND, 0, 1, 7),
        (DAY, 0, 1, 7),
        (DAY + SECOND, 0, 2, 6),
        (30 * DAY, 0, 30, 0),
        (15 * MINUTE, 15, 0, 8),
        (15 * MINUTE + SECOND, 15, 1, 7),
        (DAY + MINUTE, 15, 2, 6),  # days count from the due date, not from the end of the grace
    ],
    ids=str,
)
def test_each_day_begun_costs_a_share_of_the_maximum(policy, late, grace, days, score):
    row = graded_at(policy(grace_minutes=grace), DUE + late)
    assert (row.days_late, row.score) == (days, score)


@pytest.mark.parametrize(
    ("granted", "in_formgrader", "days"),
    [
        (Accommodation(), None, 5),
        (Accommodation(days=2), None, 3),
        (Accommodation(days=0.5), None, 4),
        (Accommodation(standing_days=1), None, 4),
        (Accommodation(days=2, standing_days=1), None, 3),
        (Accommodation(days=1, standing_days=3), None, 2),
        (Accommodation(due=DUE + 2 * DAY), None, 3),
        (Accommodation(due=DUE + 2 * DAY, days=1), None, 2),
        (Accommodation(due=DUE - DAY), None, 6),
        (Accommodation(), 2 * DAY, 3),
        (Accommodation(days=9), None, 0),
    ],
)
def test_the_longer_extension_is_added_to_the_students_own_due_date(
    policy, granted, in_formgrader, days
):
    row = graded_at(policy(), DUE + 4.5 * DAY, granted, extension=in_formgrader)
    assert (row.days_late, row.late_penalty) == (days, days)


# New York's clocks go forward on 14 March 2027, and back on 7 November. Each is due at noon there.
@pytest.mark.parametrize(
    ("due", "late", "extension", "days"),
    [
        (datetime(2027, 3, 13, 17), 23 * HOUR, 0, 1),
        (datetime(2027, 3, 13, 17), 23.5 * HOUR, 0, 2),
        (datetime(2027, 3, 13, 17), 23.5 * HOUR, 1, 1),
        (datetime(2027, 11, 6, 16), 25 * HOUR, 0, 1),
        (datetime(2027, 11, 6, 16), 25 * HOUR, 1, 0),
    ],
)
def test_days_are_the_calendars_in_the_courses_zone(policy, due, late, extension, days):
    rules = policy(due=due, timezone="America/New_York")
    assert graded_at(rules, due + late, Accommodation(days=extension)).days_late == days


@pytest.mark.parametrize(("due", "time"), [(None, DUE), (DUE, None)])
def test_without_both_times_nothing_is_lost_and_the_lms_flag_is_reported(policy, due, time):
    row = graded_at(policy(due=due), time, flagged_late=True)
    assert (row.days_late, row.score, row.flagged_late) == (0, 8, True)


def test_with_no_rate_lateness_is_counted_and_costs_nothing(policy):
    row = graded_at(policy(late_penalty_per_day=0), DUE + 2 * DAY)
    assert (row.days_late, row.score) == (2, 8)


@pytest.mark.parametrize(("late", "flags"), [(HOUR, 1), (-HOUR, 0)])
def test_a_penalty_on_work_that_the_lms_calls_on_time_is_flagged(policy, late, flags):
    row = graded_at(policy(), DUE + late, origin=Origin(lms="Moodle", flagged_on_time=True))
    assert len(row.review_flags) == flags


@pytest.mark.parametrize(
    ("record", "penalty", "score"), [(None, 2.5, 5.5), (None, None, 7), (RECORD, 2.5, 7)]
)
def test_nbgraders_penalty_stands_on_work_that_only_it_has_graded(policy, record, penalty, score):
    assert graded_at(policy(), DUE + HOUR, record=record, penalty=penalty).score == score


@pytest.mark.parametrize(("late", "score"), [(-SECOND, 8), (SECOND, 0)])
def test_nbgraders_late_plugin_is_asked_with_the_manual_marks_included(policy, late, score):
    assert graded_at(policy(ZERO_PLUGIN, late_penalty_per_day=0), DUE + late).score == score


def test_a_rate_and_a_plugin_together_are_refused(policy):
    with pytest.raises(UserError, match="late_penalty_per_day"):
        policy(ZERO_PLUGIN)
