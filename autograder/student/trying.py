"""Tries an answer on the public cases, in the notebook's own process."""

import contextlib
import time
from typing import Any

from .judging.verdict import Verdict
from .key import Key
from .portability import OutOfTime, barred_actions, time_limit
from .probing.observing import observe
from .probing.probe import Outcome
from .probing.traits import traits_of


def tried(answer: Any, key: Key) -> tuple[Verdict, list[Outcome]]:
    """The verdict, and the outcome of each case if they all finished in time."""
    started, outcomes = time.monotonic(), []
    with contextlib.suppress(OutOfTime), barred_actions() as barred, time_limit(key.seconds):
        outcomes = [observe(answer, case.probe, None, key.forbidden) for case in key.cases]
    if not outcomes or time.monotonic() - started > key.seconds:
        slow = (
            f"Your answer takes over {key.seconds:g} seconds on the check's cases, so the grader "
            "would stop it. Does every loop end? If so, make it do less."
        )
        return Verdict("timed_out", remarks=(slow,)), []
    verdict = key.verdict(outcomes, traits_of(answer))
    return (not_portable(barred[0]) if barred else verdict), outcomes


def not_portable(action: str) -> Verdict:
    """For an answer that does something which the sandbox refuses."""
    return Verdict.wrong(f"Your answer {action}, which the grader does not allow. Do without it.")
