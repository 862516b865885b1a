"""Makes cases from a declaration, and works out what declared answers give on them."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from autograder.errors import UserError
from autograder.questions.draw import Draw
from autograder.student.datasets import Array
from autograder.student.judging.verdict import Finding
from autograder.student.key import RAISES, UNSTABLE, Case, Symptom
from autograder.student.probing.observing import observe
from autograder.student.probing.probe import Probe
from autograder.student.values.codec import encode
from autograder.student.values.numeric import distance, is_finite

HIDDEN_DRAWS = 2  # hidden cases of each kind
# Hidden cases are more lenient, so an answer that scrapes through the check keeps its marks.
HIDDEN_SLACK = 10

Inputs = TypeVar("Inputs")

_observing = threading.Lock()  # `observe` redirects the whole process's output


@dataclass(frozen=True)
class Wrong:
    """A declared wrong answer: a function, a class or a value, as the kind has it."""

    findings: tuple[Finding, ...]
    function: Any

    @property
    def label(self) -> str:
        """The ids of its mistakes."""
        return " + ".join(finding.id for finding in self.findings)


def drawn(
    question: str, example: Inputs, cases: Mapping[str, Callable[[Draw], Inputs]], seed: int
) -> Iterator[tuple[str, Inputs, bool]]:
    """Each case's name, its inputs, and whether it is public. The public ones come first."""
    yield "a small case", example, True
    # Public cases ignore the seed, so a handout neither reveals it nor depends on it.
    for name, make in cases.items():
        yield name, make(Draw(0, f"{question}/{name}", 0)), True
    for name, make in cases.items():
        for turn in range(1, 1 + HIDDEN_DRAWS):
            yield name, make(Draw(seed, f"{question}/{name}", turn)), False


def case_of(reference: Any, name: str, probe: Probe, tolerance: float, public: bool) -> Case:
    """The case whose expected value is what the reference gives."""
    try:
        probe = Probe.from_data(probe.data)  # as the check and the sandbox will have it
    except ValueError as error:
        raise UserError(f"the case '{name}' cannot be stored: {error}.") from error
    with _observing:
        outcome = observe(reference, probe)
    if outcome.error:
        raise UserError(
            f"the reference fails on '{name}'. {outcome.error}: {outcome.detail}\n"
            "Mend the reference, or that case."
        )
    if outcome.changed:
        raise UserError(f"the reference changes its arguments on '{name}'. Work on a copy.")
    tolerance *= 1 if public else HIDDEN_SLACK
    return _require_data(Case(name, probe, outcome.value, tolerance, public))


def _require_data(case: Case) -> Case:
    """The case, unless it expects something that cannot be compared."""
    waiting = [encode(case.expected, trusted=True)]
    for data in waiting:
        said = data.get("opaque", "") if isinstance(data, dict) else ""
        if said.startswith(("a value", "a huge", "an array")):
            raise UserError(
                f"the reference gives {said} on '{case.name}', which cannot be "
                "compared. Give numbers, text, arrays or tables, or small collections of them."
            )
        waiting += (
            data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
        )
    return case


def symptoms_of(mistakes: Sequence[Wrong], cases: Sequence[Case]) -> tuple[Symptom, ...]:
    """What each mistake gives on each case."""
    return tuple(
        Symptom(wrong.findings, _Lazy([cache(partial(_output, wrong.function, c)) for c in cases]))
        for wrong in mistakes
    )


class _Lazy(Sequence[Any]):
    """Outputs worked out when asked for: one case is enough to rule most mistakes out."""

    def __init__(self, makers: Sequence[Callable[[], Any]]) -> None:
        self._makers = makers

    def __len__(self) -> int:
        return len(self._makers)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return _Lazy(self._makers[index])
        with _observing:
            return self._makers[index]()


def _output(answer: Any, case: Case) -> Any:
    """What a mistake gives on a case, if every way of making that mistake would give the same."""
    outcome = observe(answer, case.probe)
    if outcome.error:
        return UNSTABLE if outcome.error == "LinAlgError" else RAISES + outcome.error
    if case.probe.view == "numbers" and is_finite(outcome.value):
        again = observe(answer, replace(case.probe, arguments=_nudge(case.arguments))).value
        if distance(again, outcome.value) > case.tolerance / 10:
            return UNSTABLE
    return outcome.value


def _nudge(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The arguments with the last digits of their fractions changed."""

    def nudged(array: Array) -> Array:
        return np.where(array == array.round(), array, array * _almost_ones(array.shape))

    return tuple(
        nudged(a) if isinstance(a, np.ndarray) and a.dtype.kind == "f" else a for a in arguments
    )


@cache
def _almost_ones(shape: tuple[int, ...]) -> Array:
    return 1 + 1e-14 * np.random.RandomState(0).random_sample(shape)
