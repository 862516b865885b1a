"""From what a function did to a verdict. The student's check and the grader both use this."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .detectors import DETECTORS, Evidence, Trial, flaws_of_form
from .key import RAISES, UNSTABLE, Finding, Key, Symptom, is_unstable
from .observing import Outcome, Traits
from .values import Value, distance, is_finite, show

Status = Literal["passed", "wrong", "not_attempted", "raised", "timed_out", "crashed"]

MOSTLY_RIGHT_CREDIT = 0.5

_SKLEARN = Finding(
    "uses-scikit-learn",
    0,
    "Your function hands the work to scikit-learn, which earns no marks. Write it with NumPy "
    "or scipy.linalg.",
)
# By a pattern in the error's name or message.
_ERROR_ADVICE = {
    "NotImplementedError": "A `raise NotImplementedError()` was reached. Delete that line from "
    "a function once you have written it.",
    "RecursionError": "Your function calls itself without end, perhaps through another function.",
    "MemoryError": "Your function asked for more memory than it may have.",
    "SystemExit": "Your function tries to end the program. Use `return` to leave a function.",
    "NameError|UnboundLocalError": "Your function uses a name that has no value. Check its "
    "spelling, and that it is an argument or is set before this line.",
    r"xor|for \^": "In Python `^` is not a power. Use `**`.",
    "broadcast|matmul|not aligned|core dimension|must be square|dimensions": "Two shapes do not "
    "fit together. Write down each array's shape in the line below.",
    "Singular matrix": "The matrix in your system has no inverse. Does it have a repeated column, "
    "or a missing term?",
    "Cannot cast": "An array of integers cannot take fractions in place. Start from floats.",
    "NoneType": "A value is None. That is what a function gives when it has no `return`.",
    "IndexError": "An index is out of range. Positions run from 0 to the length minus 1.",
}


@dataclass(frozen=True)
class Verdict:
    status: Status
    credit: float = 0.0
    mistakes: tuple[str, ...] = ()
    message: str = ""  # begins with one paragraph for each of the mistakes, in order


NOT_ATTEMPTED = Verdict("not_attempted", message="Not attempted yet.")


def judge(key: Key, outcomes: Sequence[Outcome], traits: Traits) -> Verdict:
    """Judge the outcomes of the key's cases, in order."""
    if traits.is_stub:
        return NOT_ATTEMPTED
    if any(outcome.used_sklearn for outcome in outcomes):
        return Verdict("wrong", 0, (_SKLEARN.id,), _SKLEARN.advice)

    trials = [Trial(case, outcome) for case, outcome in zip(key.cases, outcomes, strict=True)]
    evidence = Evidence(key, trials, traits)
    flaws = flaws_of_form(evidence)
    if not evidence.failures and not flaws:
        return Verdict("passed", 1.0)

    with np.errstate(all="ignore"):
        causes = _causes(evidence) if evidence.failures else []
    findings = [*causes, *flaws]
    credit = math.prod(finding.credit for finding in findings)
    paragraphs = [finding.advice for finding in findings]
    if not evidence.failures:
        paragraphs.append("The values themselves are right.")
        return Verdict("wrong", credit, tuple(f.id for f in findings), "\n\n".join(paragraphs))

    hidden = [trial.right for trial in trials if not trial.case.public]
    if not causes:
        credit *= MOSTLY_RIGHT_CREDIT if sum(hidden) > len(hidden) / 2 else 0
        paragraphs.append(_unexplained(evidence))
    elif hidden and not any(hidden) and causes[0].id == "one-shape-only":
        credit = 0  # right on public cases alone
    if evidence.example:
        paragraphs.append(_worked_example(key, evidence.example))
    status: Status = (
        "raised" if (evidence.example or evidence.failures[0]).outcome.error else "wrong"
    )
    return Verdict(status, credit, tuple(f.id for f in findings), "\n\n".join(paragraphs))


def _causes(evidence: Evidence) -> Sequence[Finding]:
    if matching := [s for s in evidence.key.symptoms if _shows(s, evidence.trials)]:
        firmest = min(matching, key=lambda s: sum(map(is_unstable, s.outputs)))
        return firmest.findings
    return next(([found] for detect in DETECTORS if (found := detect(evidence))), [])


def _shows(symptom: Symptom, trials: Sequence[Trial]) -> bool:
    def fits(output: Value, trial: Trial) -> bool:
        outcome = trial.outcome
        if isinstance(output, str):
            return output in (UNSTABLE, RAISES + outcome.error)
        if not is_finite(output):
            return not is_finite(outcome.value)
        return distance(outcome.value, output) <= trial.case.tolerance

    return all(fits(output, trial) for output, trial in zip(symptom.outputs, trials))


def _unexplained(evidence: Evidence) -> str:
    if not evidence.example:
        return (
            "Your function is right on the cases in your notebook's check, but not on similar "
            "cases with other numbers."
        )
    if (outcome := evidence.example.outcome).error:
        said = f"{outcome.error} {outcome.detail}".partition("\n")[0]
        known = (advice for sign, advice in _ERROR_ADVICE.items() if re.search(sign, said))
        return next(known, "Your function stops with an error.")
    public = [trial.right for trial in evidence.trials if trial.case.public]
    return (
        f"Your function is wrong on {public.count(False)} of the check's {len(public)} cases. "
        f"It should return {evidence.key.returns}."
    )


def _worked_example(key: Key, trial: Trial) -> str:
    outcome = trial.outcome
    rows = [(f"{name} = ", value) for name, value in zip(key.parameters, trial.case.arguments)]
    rows.append(("expected: ", trial.case.expected))
    if outcome.error:
        rows.append(("raised:   ", f"{outcome.error}: {outcome.detail}"))
    else:
        rows.append(("returned: ", outcome.value))
    lines = [f"  {label}{show(value, len(label) + 2)}" for label, value in rows]
    return "\n".join([f"For example ({trial.case.name}):", *lines])
