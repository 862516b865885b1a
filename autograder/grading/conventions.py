"""Charges once for a convention that a student carries through several functions."""

import math
from collections.abc import Mapping
from dataclasses import replace

from autograder.student.judging.verdict import Verdict

# Each is one decision, which other courses take the other way. By the ids that show it.
_CONVENTIONS = {
    "the order of the arguments": "argument-order",
    "columns in place of flat arrays": "column-shape expects-columns",
    "a column for each data point": "features-by-samples",
    "a table without its ones": "adds-own-ones",
    "returning more than is asked": "extra-results result-in-dict",
    "the highest power first": "highest-power-first",
    "dividing by N − 1": "ddof-one divided-by-n-minus-1",
    "an error that is divided by N": "divided-by-n error-averaged lambda-times-n",
    "an error that is divided by 2N": "divided-by-2n error-divided-by-2n lambda-times-2n",
}
_SHOWN_BY_A_PAIR = {"an error that is divided by 2N": {"factor-two-missing", "divided-by-n"}}


def charged_once(verdicts: dict[str, Verdict], points: Mapping[str, float]) -> dict[str, Verdict]:
    """Each convention costs marks only in the function where it costs most."""
    verdicts = dict(verdicts)
    for convention in _CONVENTIONS:
        shown = {name: ids for name in points if (ids := _showing(convention, verdicts[name]))}
        excused = {name: _excused(verdicts[name], ids) for name, ids in shown.items()}
        costs = {n: points[n] * (each.credit - verdicts[n].credit) for n, each in excused.items()}
        dearest = max(costs, key=costs.__getitem__, default=None)
        for name in excused.keys() - {dearest}:
            note = f"You were charged for {convention} in `{dearest}`, so it costs nothing here."
            verdicts[name] = replace(excused[name], remarks=(*excused[name].remarks, note))
    return verdicts


def _showing(convention: str, verdict: Verdict) -> set[str]:
    ids = set(verdict.mistakes) if verdict.credit else set()
    for other, pair in _SHOWN_BY_A_PAIR.items():
        if pair <= ids:
            if other == convention:
                return pair
            ids -= pair
    return ids & set(_CONVENTIONS[convention].split())


def _excused(verdict: Verdict, ids: set[str]) -> Verdict:
    findings = tuple(replace(f, credit=1) if f.id in ids else f for f in verdict.findings)
    return replace(verdict, findings=findings, credit=math.prod(f.credit for f in findings))
