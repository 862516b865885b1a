"""Who is in which group, as far as Canvas's submissions show it."""

import pytest

from autograder.lms.systems.canvas.roster import guess_current_groups, name_groups_at_hand_in

pytestmark = pytest.mark.fast


def entry(user, file, group=None):
    named = {"group": {"id": group, "name": f"Team {group}"}} if group else {}
    return {"user_id": user, "attachments": [{"id": file}]} | named


def test_a_member_who_has_moved_still_shares_marks_with_those_they_handed_in_with():
    entries = [entry(1, 50, group=9), entry(2, 50, group=8), entry(3, 50, group=8), entry(4, 51)]
    assert name_groups_at_hand_in(entries) == {1: "Team 8", 2: "Team 8", 3: "Team 8", 4: ""}
    assert guess_current_groups(entries) == [{1}, {2, 3}]


def test_shared_files_show_the_groups_to_a_token_that_gets_no_group_names():
    entries = [entry(1, 50), entry(2, 50), entry(3, 51)]
    assert name_groups_at_hand_in(entries) == {1: "Group of 1", 2: "Group of 1", 3: ""}
    assert guess_current_groups(entries) == [{1, 2}, {3}]
