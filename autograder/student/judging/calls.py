"""Judges a function by its results, or a class by the results of its methods."""

import math
from collections.abc import Sequence

import numpy as np

from ..key import Key
from ..probing.probe import Outcome
from ..probing.traits import Traits
from . import detectors
from .evidence import Evidence
from .examples import error_advice, first_difference, worked_example
from .verdict import Finding, Status, Verdict

MOSTLY_RIGHT_CREDIT = 0.5
ONLY_PUBLIC = (
    "Your answer is right on the cases in your notebook's check, but not on similar cases with "
    "other values."
)


def judge_calls(key: Key, outcomes: Sequence[Outcome], traits: Traits) -> Verdict:
    """Full marks for right results throughout; otherwise the cause, and an example."""
    evidence = Evidence.of(key, outcomes, traits)
    flaws = detectors.flaws_of_form(evidence)
    if not evidence.failures:
        return (
            Verdict.wrong(*flaws, "The values themselves are right.") if flaws else Verdict.right()
        )

    with np.errstate(all="ignore"):
        causes = _causes(evidence)
    findings = (*causes, *flaws)
    credit = math.prod(finding.credit for finding in findings) * _share_left(evidence, causes)
    remarks = [] if causes else [_unexplained(evidence)]
    if evidence.example:
        remarks.append(worked_example(key, evidence.example))
    shown = evidence.example or evidence.failures[0]
    status: Status = "raised" if shown.outcome.error else "wrong"
    return Verdict(status, credit, findings, tuple(remarks))


def _causes(evidence: Evidence) -> Sequence[Finding]:
    general = detectors.NUMERIC if evidence.trials[0].is_numeric else detectors.GENERAL
    detected = ([found] for detect in general if (found := detect(evidence)))
    return evidence.declared_mistakes() or next(detected, [])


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
    public = [trial.right for trial in evidence.trials if trial.case.public]
    count = f"Your answer is wrong on {public.count(False)} of the check's {len(public)} cases."
    purpose = f"It should return {evidence.key.returns}." if evidence.key.returns else ""
    where = "" if example.is_numeric else first_difference(example)
    return " ".join(filter(None, [count, purpose, where]))
