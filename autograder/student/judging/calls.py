"""Judges a function by its results, or a class by the results of its methods."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..key import Key
from ..probing.clues import STEPS_FOR_A_CAUSE, STEPS_FOR_A_LINE, Repair
from ..probing.probe import Outcome
from ..probing.traits import Traits
from . import detectors, repairs
from .evidence import Evidence, Trial
from .examples import error_advice, first_difference, worked_example
from .flaws import flaws_of_form
from .verdict import Finding, Status, Verdict

MOSTLY_RIGHT_CREDIT = 0.5
ONLY_PUBLIC = (
    "Your answer is right on the cases in your notebook's check, but not on similar cases with "
    "other values."
)

_SOMETHING_ELSE = Finding(
    "something-else", 0.5, "That explains most of the cases. In the others, something else differs."
)
_SIGHTING_OF = {
    "def-line-changed": "def",
    "wrong-type": "returns",
    "error-hidden": "swallows",
    "none-returned": "gives-none",
    "random-draw": "varies",
    "notebook-variable": "outer",
    "argument-changed": "changes",
}
_LEADS = {
    "stops": "It stops at this line, though the cause may be above it:",
    "branch": "This line runs in every case that is wrong, and in none that is right:",
    "only": "Look at this line:",
    "changes": "This line changes the argument:",
}


def judge_calls(key: Key, outcomes: Sequence[Outcome], traits: Traits) -> Verdict:
    """Full marks for right results throughout; otherwise the cause, the line and an example."""
    evidence = Evidence.of(key, outcomes, traits)
    flaws = flaws_of_form(evidence)
    if not evidence.failures:
        if not flaws:
            return Verdict.right()
        verdict = Verdict.wrong(*flaws, "The values themselves are right.")
        return _with_line(replace(verdict, budget=STEPS_FOR_A_LINE), evidence, None)

    with np.errstate(all="ignore"):
        declared, repair = evidence.declared_mistakes(), repairs.confirmed(evidence)
        is_settled = bool(declared) and not evidence.is_circumstantial(declared)
        causes = declared if is_settled else _causes(evidence, declared, repair)
    if repair and not is_settled:  # a flaw that the repair also mends is not a second mistake
        left = flaws_of_form(Evidence.of(key, evidence.clues.repaired, traits))
        flaws = [flaw for flaw in flaws if flaw.id in {each.id for each in left}]
    findings = (*causes, *flaws)
    credit = math.prod(finding.credit for finding in findings) * _share_left(evidence, causes)
    remarks = [] if causes else [_unexplained(evidence)]
    if evidence.example:
        remarks.append(worked_example(key, evidence.example))
    shown = evidence.example or evidence.failures[0]
    status: Status = "raised" if shown.outcome.error else "wrong"
    budget = STEPS_FOR_A_LINE if is_settled else STEPS_FOR_A_CAUSE
    verdict = Verdict(status, credit, findings, tuple(remarks), budget=budget)
    return _with_line(verdict, evidence, evidence.clues.repair if is_settled else repair)


def is_plainly_wrong(key: Key, outcomes: Sequence[Outcome]) -> bool:
    """Whether the key is one for `judge_calls`, and the first result alone rules out a pass."""
    return key.judge is judge_calls and not Trial(key.cases[0], outcomes[0]).right


def needs_proof(verdict: Verdict) -> bool:
    """Whether a repair would bear on the cause and the mark, and not merely give a line."""
    return verdict.budget == STEPS_FOR_A_CAUSE


def _causes(
    evidence: Evidence, declared: Sequence[Finding], repair: Repair | None
) -> Sequence[Finding]:
    """By the strength of the evidence: a repair first, since it proves its cause."""
    general = detectors.NUMERIC if evidence.trials[0].is_numeric else detectors.GENERAL
    detected = next((found for detect in general if (found := detect(evidence))), None)
    if repair:
        return [repairs.near_miss(evidence, repair, detected)]
    if declared and not (detected and detected.id in _SIGHTING_OF):
        return declared
    is_exact = detected and detected.credit >= repairs.NEAR_MISS
    if not is_exact and (mostly := evidence.mostly_declared()):
        return [*mostly, _SOMETHING_ELSE]
    return [detected] if detected else []


def _with_line(verdict: Verdict, evidence: Evidence, repair: Repair | None) -> Verdict:
    """The verdict, with the line for which there is most evidence, and what that evidence is."""
    clues = evidence.clues
    repair = repair if evidence.failures else clues.repair
    if repair and repair.line:
        is_double = repair.kind == "argument-order-and-more"
        said = (
            "The trouble starts at"
            if repair.is_repeated or is_double
            else "One small change will mend"
        )
        lead, line = f"{said} this line:", repair.line
    else:
        names = [_SIGHTING_OF[id] for id in verdict.mistakes if id in _SIGHTING_OF]
        names += ["stops", "branch", "only"] if evidence.failures else ["only"]
        if not (name := next((each for each in names if each in clues.lines), None)):
            return verdict
        lead, line = _LEADS.get(name, "That happens at this line:"), clues.lines[name]
    examples = [each for each in verdict.remarks if each.startswith("For example")]
    others = [each for each in verdict.remarks if each not in examples]
    return replace(verdict, line=line, remarks=(*others, f"{lead}\n  {line}", *examples))


def _share_left(evidence: Evidence, causes: Sequence[Finding]) -> float:
    hidden = [trial.right for trial in evidence.trials if not trial.case.public]
    if not causes:
        return MOSTLY_RIGHT_CREDIT if sum(hidden) > len(hidden) / 2 else 0
    is_public_only = hidden and not any(hidden) and causes[0].id == "one-shape-only"
    return 0 if is_public_only else 1


def _unexplained(evidence: Evidence) -> str:
    if not (example := evidence.example):
        return ONLY_PUBLIC
    if example.outcome.error:
        return error_advice(example.outcome)
    idle = [f"It never uses `{name}`." for name in evidence.traits.unused]
    public = [trial.right for trial in evidence.trials if trial.case.public]
    count = f"Your answer is wrong on {public.count(False)} of the check's {len(public)} cases."
    purpose = f"It should return {evidence.key.returns}." if evidence.key.returns else ""
    where = "" if example.is_numeric else first_difference(example)
    return " ".join(filter(None, [count, *idle, purpose, where]))
