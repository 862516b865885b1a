"""Proves that one exercise's cases tell right from wrong, and name each declared mistake."""

import contextlib
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.authoring.lesson import Exercise, Function, Wrong
from autograder.questions.mutants import Mutant
from autograder.student.judging import Verdict, judge
from autograder.student.key import Case, Key
from autograder.student.observing import Outcome, Traits, observe
from autograder.student.values import distance, encode

MUTANT_SECONDS = 2


def problems(exercise: Exercise, key: Key, mutants: Sequence[Mutant]) -> Iterator[str]:
    """Each thing that could misgrade a student, with its fix."""
    if len({wrong.label for wrong in exercise.mistakes}) < 2:
        yield "declare at least two mistakes, with ex.mistake(...)."
    if not exercise.hints:
        yield "give it at least one hint."
    for label, count in Counter(wrong.label for wrong in exercise.mistakes).items():
        if count > 1:
            yield f"two mistakes have the id {label}. Rename one."
    for name, function in {"the reference": exercise.reference, **exercise.alternatives}.items():
        yield from _right_answer_problems(name, function, key, exercise.margin)
    for wrong in exercise.mistakes:
        yield from _mistake_problems(wrong, key, exercise.margin)
    if _verdicts(key, _outcomes(_hard_coded(key), key))[1].credit > 0:
        yield "copying the check's expected values earns marks. Draw more of the cases at random."
    for places in range(2, 7):
        rounded = _rounding(exercise.reference, places)
        if _is_caught(rounded, key, public=False) and not _is_caught(rounded, key, public=True):
            yield f"only hidden cases catch rounding to {places} places. Add one with small values."
    yield from _mutant_problems(exercise, key, mutants)


def _outcomes(function: Function, key: Key) -> list[Outcome]:
    return [observe(function, case.arguments) for case in key.cases]


def _verdicts(key: Key, outcomes: list[Outcome]) -> tuple[Verdict, Verdict]:
    """What the student's check says, and what the grader says."""
    public = key.public()
    return judge(public, outcomes[: len(public.cases)], Traits()), judge(key, outcomes, Traits())


def _errors(key: Key, outcomes: list[Outcome]) -> list[tuple[float, Case]]:
    """How far off each outcome is, in tolerances."""
    pairs = zip(outcomes, key.cases)
    return [(distance(o.value, case.expected) / case.tolerance, case) for o, case in pairs]


def _right_answer_problems(name: str, function: Function, key: Key, margin: float) -> Iterator[str]:
    outcomes = _outcomes(function, key)
    verdict = judge(key, outcomes, Traits())
    error, case = max(_errors(key, outcomes), key=lambda pair: pair[0])
    if verdict.status != "passed":
        yield f"the right answer '{name}' fails. Mend it or the case.\n{verdict.message}"
    elif error * margin > 1:
        yield (
            f"the right answer '{name}' is only {1 / error:.0f} times inside the tolerance on "
            f"'{case.name}'. Make that case better conditioned."
        )


def _mistake_problems(wrong: Wrong, key: Key, margin: float) -> Iterator[str]:
    outcomes = _outcomes(wrong.function, key)
    errors = _errors(key, outcomes)
    if not all(0 <= finding.credit < 1 for finding in wrong.findings):
        yield f"the credit for {wrong.label} must be at least 0 and less than 1."
    for judge_, public, verdict in zip(
        ("check", "grader"), (True, False), _verdicts(key, outcomes)
    ):
        worst = max((error for error, case in errors if case.public == public), default=0)
        if worst < margin:
            yield (
                f"the {judge_}'s cases put {wrong.label} only {worst:.2g} times outside the "
                "tolerance. Add a case on which this mistake matters."
            )
        elif (named := " + ".join(verdict.mistakes)) != wrong.label:
            yield (
                f"the {judge_} diagnoses {wrong.label} as '{named}'. Add a case that tells them "
                "apart, or merge them."
            )


def _hard_coded(key: Key) -> Function:
    known = {str(encode(case.arguments)): case.expected for case in key.public().cases}
    return lambda *arguments: known.get(str(encode(arguments)), key.cases[0].expected)


def _rounding(function: Function, places: int) -> Function:
    def rounded(*arguments: Any) -> Any:
        result = function(*arguments)
        if isinstance(result, tuple):
            return tuple(np.round(part, places) for part in result)
        return np.round(result, places)

    return rounded


def _mutant_problems(exercise: Exercise, key: Key, mutants: Sequence[Mutant]) -> Iterator[str]:
    survivors = set()
    for mutant in mutants:
        caught = [_is_caught(mutant.function, key, public) for public in (True, False)]
        if any(caught) and not all(caught):
            missed = "the check" if caught[1] else "the hidden cases"
            yield f"only some cases catch the mutant `{mutant.change}`; {missed} would pass it."
        elif not any(caught):
            survivors.add(mutant.change)
    for change in sorted(survivors):
        if not any(excused in change for excused in exercise.equivalent):
            yield (
                f"the mutant `{change}` passes. Add a case that catches it or, if it is always "
                "right, give the reason in `equivalent`."
            )
    for excused in exercise.equivalent:
        if not any(excused in change for change in survivors):
            yield f"`{excused}` is listed in `equivalent`, but no such mutant passes. Remove it."


def _is_caught(function: Function, key: Key, public: bool) -> bool:
    for case in (case for case in key.cases if case.public == public):
        with _deadline():
            outcome = observe(function, case.arguments)
        alone = replace(key, cases=(case,), symptoms=())
        is_off = distance(outcome.value, case.expected) > case.tolerance
        if is_off or judge(alone, [outcome], Traits()).status != "passed":
            return True
    return False


@contextlib.contextmanager
def _deadline() -> Iterator[None]:
    """A changed loop may never end. Windows has no such timer."""

    def expire(*_: Any) -> None:
        raise TimeoutError

    if not hasattr(signal, "setitimer"):
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, MUTANT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
