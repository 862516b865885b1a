"""Faults of form, which can go with right values or with any other mistake."""

from ..values.showing import quoted
from .evidence import Evidence
from .verdict import Finding


def flaws_of_form(evidence: Evidence) -> list[Finding]:
    """Those that the answer shows on any case."""
    found = (find(evidence) for find in (_column_shape, _integer_result, _changed_argument))
    return [flaw for flaw in found if flaw]


def _column_shape(evidence: Evidence) -> Finding | None:
    # Any wrong shape differs by an axis of length 1 on a case that is small enough.
    if any(trial.got and not trial.has_right_shape for trial in evidence.trials):
        return None
    for trial in evidence.trials:
        for got, expected in zip(trial.got, trial.expected):
            if got.shape != expected.shape:
                wanted = f"shape {expected.shape}" if expected.ndim else "a plain number"
                seen = f": {got.shape} where {wanted} is needed" if trial.case.public else ""
                advice = (
                    f"The result's shape differs by an axis of length 1{seen}. That matters: NumPy "
                    "broadcasts (N, 1) against (N,) to (N, N) without complaint."
                )
                return Finding("column-shape", 0.75, advice)
    return None


def _integer_result(evidence: Evidence) -> Finding | None:
    parts = (got for trial in evidence.trials if trial.has_right_shape for got in trial.got)
    if not (evidence.key.needs_floats and any(p.dtype.kind != "f" and p.any() for p in parts)):
        return None
    advice = "The result can be an array of integers. It must hold floats, whatever comes in."
    return Finding("integer-result", 0.75, advice)


def _changed_argument(evidence: Evidence) -> Finding | None:
    places = {place for trial in evidence.trials for place in trial.outcome.changed}
    if not (names := [name for at, name in enumerate(evidence.key.parameters) if at in places]):
        return None
    advice = (
        f"Your function changes {quoted(names)}, so the caller's data is spoilt. "
        "Operations such as `a -= b` and `a[0] = b` work in place: use a copy."
    )
    return Finding("argument-changed", 0.5, advice)
