"""How a lesson's module declares its exercises, and how they become answer keys."""

import inspect
import math
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from autograder.errors import UserError
from autograder.student.datasets import Array
from autograder.student.key import RAISES, UNSTABLE, Case, Finding, Key, Symptom
from autograder.student.observing import observe
from autograder.student.values import Value, distance, is_finite, normalise

Function = Callable[..., Any]

HIDDEN_DRAWS = 2  # hidden cases of each kind
# Hidden cases are more lenient, so an answer that scrapes through the check keeps its marks.
HIDDEN_SLACK = 10

_observing = threading.Lock()  # `observe` redirects the whole process's output


class Draw:
    """Random inputs for one case. Numbers have two decimals, so that examples are readable."""

    def __init__(self, seed: int, name: str, turn: int) -> None:
        self.random = np.random.RandomState([seed, zlib.crc32(name.encode()), turn])
        self._turn = turn  # 0 for the public case

    def size(self, public: int) -> int:
        """`public` in the public case, and a little more in each hidden one."""
        return public + self._turn

    def number(self, low: float, high: float) -> float:
        return round(self.random.uniform(low, high), 2)

    def signed(self, *shape: int) -> Array:
        """Unsorted numbers of both signs, off centre and never near zero."""
        count = math.prod(shape)
        signs = self.random.permutation(np.where(np.arange(count) % 3 == 1, -1, 1))
        numbers: Array = (signs * self.random.uniform(0.3, 3, count)).round(2)
        return numbers.reshape(shape)

    def integers(self, *shape: int) -> Any:
        """Like `signed`, with an integer type."""
        return np.round(3 * self.signed(*shape)).astype(np.int64)

    def data(self, rows: int, columns: int, *, integers: bool = False) -> tuple[Any, Any]:
        """A well-conditioned design matrix, first column ones, and noisy targets far from zero."""
        make = self.integers if integers else self.signed
        while True:
            X = np.insert(make(rows, columns - 1), 0, 1, axis=1)
            y = X @ make(columns) + 2 * make(rows) + 5
            spread = np.linalg.cond(X) < 60 and (rows == 1 or np.ptp(y) > 1)
            if spread and abs(y.mean()) > 1:
                return X, y.round(2)


@dataclass(frozen=True)
class Wrong:
    findings: tuple[Finding, ...]
    function: Function

    @property
    def label(self) -> str:
        return " + ".join(finding.id for finding in self.findings)


@dataclass(eq=False)
class Exercise:
    reference: Function
    points: float
    returns: str
    hints: Sequence[str]
    example: tuple[Any, ...]
    cases: Mapping[str, Callable[[Draw], tuple[Any, ...]]]
    tolerance: float = 1e-6
    needs_floats: bool = False
    margin: float = 100
    equivalent: Mapping[str, str] = field(default_factory=dict)
    mistakes: list[Wrong] = field(default_factory=list, init=False)
    alternatives: dict[str, Function] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        return self.reference.__name__

    def mistake(self, id: str, credit: float, advice: str, function: Function) -> None:
        """Declare a wrong function, the share of the marks it deserves, and what to tell it."""
        self.mistakes.append(Wrong((Finding(id, credit, advice),), function))

    def both(self, first: str, second: str, function: Function) -> None:
        """Declare a function that makes two of the mistakes declared above."""
        known = {wrong.label: wrong.findings for wrong in self.mistakes}
        if unknown := {first, second} - set(known):
            raise UserError(f"{self.name}: declare the mistake {min(unknown)} before its pairs.")
        self.mistakes.append(Wrong(known[first] + known[second], function))

    def also_right(self, **functions: Function) -> None:
        """Declare other right answers, by name."""
        self.alternatives.update(functions)

    def key(self, seed: int) -> Key:
        cases = tuple(sorted(self._cases(seed), key=lambda case: not case.public))
        symptoms = tuple(
            Symptom(
                wrong.findings, _Lazy([cache(partial(_output, wrong.function, c)) for c in cases])
            )
            for wrong in self.mistakes
        )
        parameters = tuple(inspect.signature(self.reference).parameters)
        hints = tuple(self.hints)
        return Key(self.name, parameters, self.returns, self.needs_floats, hints, cases, symptoms)

    def _cases(self, seed: int) -> Iterator[Case]:
        yield self._case("a small case", self.example, public=True)
        for name, make in self.cases.items():
            for turn in range(1 + HIDDEN_DRAWS):
                # Public cases ignore the seed, so a handout neither reveals it nor depends on it.
                arguments = make(Draw(seed if turn else 0, f"{self.name}/{name}", turn))
                yield self._case(name, tuple(arguments), public=turn == 0)

    def _case(self, name: str, arguments: tuple[Any, ...], *, public: bool) -> Case:
        result = self.reference(*arguments)
        expected = tuple(map(normalise, result)) if isinstance(result, tuple) else normalise(result)
        if distance(expected, expected) > 0:
            raise UserError(f"{self.name}: the reference gives no finite numbers on '{name}'.")
        return Case(
            name, arguments, expected, self.tolerance * (1 if public else HIDDEN_SLACK), public
        )


@dataclass
class Lesson:
    name: str
    exercises: dict[str, Exercise] = field(default_factory=dict, init=False)

    def exercise(self, reference: Function, **declaration: Any) -> Exercise:
        """Declare the next exercise. It takes the reference's name; see `Exercise` for the rest."""
        exercise = Exercise(reference, **declaration)
        self.exercises[exercise.name] = exercise
        return exercise


class _Lazy(Sequence[Value]):
    """Outputs worked out when asked for: one case is enough to rule most mistakes out."""

    def __init__(self, makers: Sequence[Callable[[], Value]]) -> None:
        self._makers = makers

    def __len__(self) -> int:
        return len(self._makers)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return _Lazy(self._makers[index])
        with _observing:
            return self._makers[index]()


def _output(function: Function, case: Case) -> Value:
    """What a mistake gives on a case, if every way of making that mistake would give the same."""
    outcome = observe(function, case.arguments)
    if outcome.error:
        return UNSTABLE if outcome.error == "LinAlgError" else RAISES + outcome.error
    again = observe(function, _nudge(case.arguments)).value
    if is_finite(outcome.value) and distance(again, outcome.value) > case.tolerance / 10:
        return UNSTABLE
    return outcome.value


def _nudge(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The arguments with the last digits of their fractions changed."""

    def nudged(array: Array) -> Array:
        noise = 1e-14 * np.random.RandomState(0).random_sample(array.shape)
        return np.where(array == array.round(), array, array * (1 + noise))

    return tuple(
        nudged(a) if isinstance(a, np.ndarray) and a.dtype.kind == "f" else a for a in arguments
    )
