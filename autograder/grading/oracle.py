"""Answers a student's calls to an earlier exercise, so that one mistake costs marks once."""

import functools
import json
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from autograder.questions.protocol import FollowThrough
from autograder.sandbox.asking import digest_of
from autograder.student.values.codec import decode, encode
from autograder.student.values.numeric import normalise

# The references run outside the sandbox, so they must never be given much to do.
MAX_SIZE = 250

_MOST_KEPT, _LONGEST_KEPT = 2000, 1000  # answers for one batch, and characters in each
_SHORT = 4000  # characters, in a question and in an answer that the worker remembers


class Oracle:
    """Stands in for some exercises, and remembers which it was asked about."""

    def __init__(self, exercises: Mapping[str, FollowThrough]) -> None:
        self.exercises = exercises
        self.asked: dict[str, None] = {}  # in order, once each
        self._known: dict[str, dict[bytes, str]] = {}

    def known_for(self, batch: Hashable) -> dict[str, dict[bytes, str]]:
        """For each exercise, what others in the class asked during this batch of cases.

        The child gets digests, which show it nothing of their work. Hidden cases are a batch of
        their own.
        """
        self._known = {name: _known(each, batch) for name, each in self.exercises.items()}
        return self._known

    def __call__(self, name: str, encoded: str) -> str | None:
        """The right result as JSON, or None if there is none."""
        if name not in self.exercises:
            raise ValueError(f"nobody was told to ask for {name}")
        self.asked[name] = None
        asked = self.exercises[name], encoded
        digest, answer = (len(encoded) < _SHORT and _if_short(*asked)) or _answer(*asked)
        if digest and answer and len(answer) < _LONGEST_KEPT:
            if len(known := self._known[name]) >= _MOST_KEPT:
                known.clear()
            known[digest] = answer
        return answer


@functools.lru_cache(maxsize=64)
def _known(_exercise: FollowThrough, _batch: Hashable) -> dict[bytes, str]:
    return {}


def _answer(exercise: FollowThrough, encoded: str) -> tuple[bytes, str | None]:
    try:
        given = list(map(decode, json.loads(encoded)))
        digest = digest_of(given)
        with np.errstate(all="ignore"):
            result = exercise.function(*map(_modest, given, exercise.example))
        return digest, json.dumps(encode(result, trusted=True))
    except Exception:  # the arguments are the student's
        return b"", None


@functools.lru_cache(maxsize=512)  # a class asks much the same
def _if_short(exercise: FollowThrough, encoded: str) -> tuple[bytes, str | None] | None:
    digest, answer = _answer(exercise, encoded)
    return (digest, answer) if len(answer or "") < _SHORT else None


def _modest(given: Any, example: Any) -> Any:
    """The argument as the reference expects it. Raises ValueError if it could take long."""
    is_numerical = isinstance(example, np.ndarray) and example.dtype.kind in "iuf"
    if is_numerical or (isinstance(example, int | float) and isinstance(given, np.ndarray)):
        given = normalise(given)
        given = given if given.ndim else given.item()
    if isinstance(given, np.ndarray) and (given.ndim > 2 or max(given.shape, default=0) > MAX_SIZE):
        raise ValueError
    if isinstance(given, str) and len(given) > 40 * MAX_SIZE:
        raise ValueError
    # Where the example has a whole number, it may be a size or a count of steps.
    counts = [abs(n) for n in _numbers(example) if isinstance(n, int)] if not is_numerical else []
    if counts and not all(abs(n) <= max(MAX_SIZE, *counts) for n in _numbers(given)):
        raise ValueError
    return given


def _numbers(value: Any) -> Iterator[int | float]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, int | float):
        yield value
    elif isinstance(value, list | tuple):
        for entry in value:
            yield from _numbers(entry)
