"""Tries an answer on the public cases, in the notebook's own process."""

import contextlib
import sys
import time
from dataclasses import replace
from typing import Any

from .inquiry.search import inquire, repaired
from .judging.calls import needs_proof
from .judging.verdict import Verdict
from .key import Key
from .portability import barred_actions
from .probing.clues import Clues
from .probing.observing import observe_each
from .probing.probe import Outcome
from .probing.traits import traits_of
from .timing import OutOfTime, time_limit


def tried(answer: Any, key: Key, inquiring: bool = True) -> tuple[Verdict, list[Outcome]]:
    """The verdict, and the outcome of each case if they all finished in time.

    Only when `inquiring` is a wrong answer searched for its line at fault, which takes longer.
    """
    imported = len(sys.modules)
    outcomes, barred = _in_time(answer, key)
    if not outcomes and len(sys.modules) > imported:  # a first import is not the answer's time
        outcomes, barred = _in_time(answer, key)
    if not outcomes:
        slow = (
            f"Your answer takes over {key.seconds:g} seconds on the check's cases, so the grader "
            "would stop it. Does every loop end? If so, make it do less."
        )
        return Verdict("timed_out", remarks=(slow,)), []
    if barred:
        return not_portable(barred[0]), outcomes
    traits = traits_of(answer)
    verdict = key.verdict(outcomes, traits)
    if inquiring and verdict.budget:
        with contextlib.suppress(OutOfTime), time_limit(key.seconds):
            clues = _clues(answer, key, verdict)
            verdict = key.verdict(outcomes, replace(traits, clues=clues))
    return verdict, outcomes


def _in_time(answer: Any, key: Key) -> tuple[list[Outcome], list[str]]:
    """The outcomes, or none if they took too long; and what the sandbox would have refused."""
    started, outcomes = time.monotonic(), []
    with contextlib.suppress(OutOfTime), barred_actions() as barred, time_limit(key.seconds):
        outcomes = observe_each(answer, key.probes, None, key.forbidden)
    return (outcomes if time.monotonic() - started <= key.seconds else []), barred


def _clues(answer: Any, key: Key, verdict: Verdict) -> Clues:
    clues = inquire(answer, key.cases, key.parameters, verdict.budget)
    if not (clues.repair and needs_proof(verdict)):
        return clues
    mended = repaired(answer, key.parameters, clues.repair.number)
    return replace(clues, repaired=observe_each(mended, key.probes))


def not_portable(action: str) -> Verdict:
    """For an answer that does something which the sandbox refuses."""
    return Verdict.wrong(f"Your answer {action}, which the grader does not allow. Do without it.")
