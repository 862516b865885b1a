"""Judges a model by its score on rows whose targets it was not given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..key import Key
from ..probing.probe import Outcome
from ..probing.traits import Traits
from ..values.comparing import kind_of
from .evidence import Evidence, Trial
from .examples import error_advice
from .verdict import Finding, Verdict

_LOGARITHMS = Finding(
    "logarithm-not-undone",
    0,
    "Your predictions look like logarithms of the target. Undo the logarithm with `np.exp`.",
)


def root_mean_squared_error(truth: Any, predictions: Any) -> float:
    """The default metric."""
    return float(np.sqrt(np.mean((truth - predictions) ** 2)))


def judge_score(key: Key, outcomes: Sequence[Outcome], traits: Traits) -> Verdict:
    """The last case decides: practice rows in the check, and held-out rows in the grader."""
    evidence = Evidence.of(key, outcomes, traits)
    trial = evidence.trials[-1]
    if isinstance(score := _score(trial, key), str):
        # Only the practice rows may be quoted.
        quoted = _score(evidence.trials[0], key)
        said = quoted if isinstance(quoted, str) else "Your function fails on the held-out rows."
        verdict = Verdict.wrong(*evidence.declared_mistakes(), said)
        return replace(verdict, status="raised") if trial.outcome.error else verdict

    thresholds, credit = key.details["thresholds"], _credit(score, key)
    said = f"On {trial.case.name}, your {key.details['metric_name']} is {score:.4g}."
    caveat = ["Your mark comes from other rows, so it may differ."] if trial.case.public else []
    if credit == 1:
        return Verdict.right(" ".join([said, "That is enough for full marks.", *caveat]))
    bars = ", ".join(f"{bar:g} earns {share:.0%}" for share, bar in sorted(thresholds.items()))
    causes = evidence.declared_mistakes()
    if not causes and not credit and _are_logarithms(trial, key):
        causes = (_LOGARITHMS,)
    verdict = Verdict.wrong(*causes, " ".join([said, f"Reaching {bars}.", *caveat]))
    return replace(verdict, credit=max(credit, verdict.credit))


def _credit(score: float, key: Key) -> float:
    thresholds, sign = key.details["thresholds"], -1 if key.details["higher_is_better"] else 1
    met = [share for share, bar in thresholds.items() if sign * score <= sign * bar]
    return float(max(met, default=0))


def _are_logarithms(trial: Trial, key: Key) -> bool:
    """Whether the predictions' exponentials would earn marks."""
    if trial.case.expected.dtype.kind != "f":
        return False
    with np.errstate(over="ignore"):
        undone = Outcome(np.exp(np.asarray(trial.outcome.value, dtype=float)))
        score = _score(Trial(trial.case, undone), key)
    return not isinstance(score, str) and _credit(score, key) > 0


def _score(trial: Trial, key: Key) -> float | str:
    """The score, or why there is none."""
    outcome, truth = trial.outcome, trial.case.expected
    if outcome.error:
        return f"{error_advice(outcome)}\n\n  raised: {outcome.error}: {outcome.detail}"
    try:
        predictions = np.asarray(outcome.value, dtype=float if truth.dtype.kind == "f" else object)
    except (TypeError, ValueError, OverflowError):
        predictions = np.array(None)
    if predictions.squeeze().shape != truth.shape:
        got = f"shape {predictions.shape}" if predictions.ndim else kind_of(outcome.value)
        return f"Your function returns {got}. It should give {len(truth)} predictions, one a row."
    if predictions.dtype.kind == "f" and not np.isfinite(predictions).all():
        return "Some of your predictions are NaN or infinite."
    try:
        return float(key.details["metric"](truth, np.array(predictions.ravel().tolist())))
    except (TypeError, ValueError):
        return "Your predictions are not of the same kind as the targets."
