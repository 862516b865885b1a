"""Outcomes set beside their cases, which is what diagnosis works from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ..key import RAISES, UNSTABLE, Case, Key, Symptom, is_unstable
from ..probing.probe import Outcome
from ..probing.traits import Traits
from ..values.comparing import difference
from ..values.numeric import array_distance, arrays, distance, is_finite
from .verdict import Finding

Parts = list[NDArray[Any]]


@dataclass(frozen=True)
class Trial:
    """A case, and what the answer did on it."""

    case: Case
    outcome: Outcome

    @property
    def is_numeric(self) -> bool:
        """Whether the result is compared as numbers, by norm, rather than by type."""
        return self.case.probe.view == "numbers"

    @cached_property
    def error(self) -> float:
        """How far off a numerical result is."""
        return distance(self.outcome.value, self.case.expected)

    @cached_property
    def right(self) -> bool:
        """Whether the result is the expected one."""
        if self.is_numeric:
            return self.error <= self.case.tolerance
        return not self.outcome.error and self.gives(self.case.expected)

    @cached_property
    def got(self) -> Parts:
        """The arrays of a numerical result, if there are as many as expected."""
        return (self.is_numeric and arrays(self.outcome.value, self.case.expected)) or []

    @cached_property
    def expected(self) -> Parts:
        """The arrays that a numerical result should have."""
        return (self.is_numeric and arrays(self.case.expected, self.case.expected)) or []

    @cached_property
    def has_right_shape(self) -> bool:
        """Axes of length 1 aside."""
        return [a.squeeze().shape for a in self.got] == [a.squeeze().shape for a in self.expected]

    def gives(self, output: Any) -> bool:
        """Whether the outcome is this output of a mistake, or of the reference."""
        outcome, tolerance = self.outcome, self.case.tolerance
        if isinstance(output, str) and output in (UNSTABLE, RAISES + outcome.error):
            return True
        if not self.is_numeric:
            return not outcome.error and not difference(outcome.value, output, tolerance)
        if not is_finite(output):
            return not is_finite(outcome.value)
        return distance(outcome.value, output) <= tolerance


@dataclass(frozen=True)
class Evidence:
    """All the trials of one answer."""

    key: Key
    trials: Sequence[Trial]
    traits: Traits

    @classmethod
    def of(cls, key: Key, outcomes: Sequence[Outcome], traits: Traits) -> "Evidence":
        """From what a judge is given."""
        return cls(key, [Trial(*pair) for pair in zip(key.cases, outcomes, strict=True)], traits)

    @cached_property
    def failures(self) -> list[Trial]:
        """The trials that are not right."""
        return [trial for trial in self.trials if not trial.right]

    @cached_property
    def example(self) -> Trial | None:
        """The smallest public case that fails."""
        public = [trial for trial in self.failures if trial.case.public]
        return min(public, key=lambda t: sum(map(_size, t.case.arguments)), default=None)

    def declared_mistakes(
        self, fits: Callable[[Trial, Any], bool] = Trial.gives
    ) -> tuple[Finding, ...]:
        """The findings of the declared mistake that fits every trial, if one does."""

        def shows(symptom: Symptom) -> bool:
            return all(map(fits, self.trials, symptom.outputs))

        matching = filter(shows, self.key.symptoms)
        firmest = min(matching, key=lambda s: sum(map(is_unstable, s.outputs)), default=None)
        return firmest.findings if firmest else ()

    def explained_by(self, change: Callable[[Parts], Parts]) -> bool:
        """Whether every numerical result is the right one after this change."""
        return all(
            trial.got
            and all(
                array_distance(got, changed) <= trial.case.tolerance
                for got, changed in zip(trial.got, change(trial.expected))
            )
            for trial in self.trials
        )


def _size(argument: Any) -> int:
    return int(getattr(argument, "size", len(argument) if hasattr(argument, "__len__") else 1))
