"""A team's names, links, shares and second marks, without a browser."""

import subprocess
from collections import Counter

import pytest
from marked_class import Marker, graded_class, manual_scores, notebook_of
from support import LESSON, in_process

from autograder.errors import UserError
from autograder.gradebook.markers import change_team, parse_names, read_team
from autograder.gradebook.shares import load_shares
from autograder.marking.api import MarkingApi
from autograder.marking.lead_api import LeadApi
from autograder.marking.links import build_link, read_link_id


@pytest.fixture
def root(tmp_path):
    return graded_class(tmp_path)


def lead_of(root, *names):
    api = MarkingApi(root, LESSON)
    change_team(api.assignment, names)
    return LeadApi(api), api.assignment


@pytest.mark.fast
def test_untidy_names_are_tidied():
    typed = [" Ann\tLee, bob,,ANN  LEE", "Zo\u00eb,zoe\u0308,\u200bBob,<b>"]
    assert parse_names(typed) == ["Ann Lee", "bob", "Zo\u00eb", "<b>"]


@pytest.mark.fast
@pytest.mark.parametrize("typed", ["", " , ", "ann,lead marker", "x" * 61])
def test_names_that_cannot_be_used_are_refused(typed):
    with pytest.raises(UserError):
        parse_names([typed])


def test_a_link_is_in_neither_the_gradebook_nor_git(root):
    _, assignment = lead_of(root, "ann")
    (ann,) = read_team(assignment)
    token = build_link(root, "", LESSON, ann.link_id).partition("token=")[2]
    assert read_link_id(root, LESSON, token) == ann.link_id
    assert not any(read_link_id(root, LESSON, each) for each in ("", "é", ann.link_id))
    assert not read_link_id(root, "02_metrics", token)
    assert token[-32:].encode() not in (root / "gradebook.db").read_bytes()
    (root / ".gitignore").unlink()
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    assert b".markers" not in subprocess.check_output(["git", "status", "-s"], cwd=root)
    with pytest.raises(UserError, match="anne has no link .* markers: ann"):
        change_team(assignment, leaving=["anne"])


def test_shares_stay_as_they_are_when_students_and_markers_come_and_go(root):
    lead, assignment = lead_of(root, "ann", "bob", "cy")
    lead.share("", "student", {})
    before = load_shares(assignment).owners
    for student in ("hal", "ivy"):
        notebook_of("ed").write(root / "late" / f"{student}.ipynb")
    in_process("grade", LESSON, "late", cwd=root)
    late = load_shares(assignment).owners
    assert before.items() < late.items() and set(Counter(late.values()).values()) == {3}

    lead.withdraw("", "bob")
    after = load_shares(assignment).owners
    assert after.keys() == late.keys() and set(after.values()) == {"ann", "cy"}
    assert all(after[unit] == name for unit, name in late.items() if name != "bob")
    change_team(assignment, ["di"])
    assert load_shares(assignment).owners == after

    change_team(assignment, leaving=["ann", "cy", "di"])
    assert lead.team()["parts"][0]["people"] == [{"name": "", "marked": 0, "mean": None, "left": 7}]


def test_questions_are_shared_out_as_the_lead_chooses(root):
    lead, assignment = lead_of(root, "ann", "bob")
    lead.share("", "question", {"q_ones": "bob"})
    owners = load_shares(assignment).owners
    assert owners["q_ones"] == "bob" and Counter(owners.values()) == {"ann": 2, "bob": 2}
    parts = MarkingApi(root, LESSON).overview(viewer="ann")["parts"]
    assert {owners[each["name"]] for each in parts if each["waiting"]} == {"ann"}
    with pytest.raises(UserError):
        lead.share("", "question", {"q_ones": "nobody"})


def test_a_markers_mean_is_of_the_points_that_they_gave(root):
    lead, _ = lead_of(root, "ann", "bob")
    ann = Marker(root, name="ann")
    ann.give("cy", ["1"])
    ann.give("di", ["1", "2"])
    bob = Marker(root, name="bob")
    bob.give("cy", ["1"], comment="Only a comment")
    bob.revise(("1", 0.5, "Origin"), ("2", 1, "Length"))
    assert bob.question["rubric"]["editor"] == "bob"
    assert lead.draw("Lead", 5) == {"drawn": 2} and lead.draw("Lead", 5) == {"drawn": 0}
    for each in lead.sample("q_ones")["answers"]:
        seen, second = {each["submission"]: each["digest"]}, each["mark"] | {"free": 2}
        lead.second_mark("Lead", "q_ones", seen, each["mark"], second)
    assert manual_scores(root) == {"cy": 0.5, "di": 1.5}
    Marker(root, name="Lead").give("cy", free=2)

    report = lead.team()["parts"][0]
    assert [(x["name"], x["marked"], x["mean"]) for x in report["people"][1:]] == [("ann", 2, 1)]
    marks = sorted((x["first"], x["second"], x["counting"]) for x in report["sample"])
    assert marks == [(0.5, 2, 2), (1.5, 2, 1.5)]
