"""Answers a student's calls to an earlier exercise, so that one mistake costs marks once."""

import functools
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from autograder.authoring.lesson import Exercise
from autograder.student.values import decode

# The references run outside the sandbox, so they must never be given much to do.
MAX_SIZE = 250


class Oracle:
    def __init__(self, exercises: Mapping[str, Exercise]) -> None:
        self.exercises = exercises
        self.asked: dict[str, None] = {}  # in order, once each

    def __call__(self, name: str, encoded: str) -> Any:
        """The right result, or None if there is none."""
        if name not in self.exercises:
            raise ValueError(f"nobody was told to ask for {name}")
        self.asked[name] = None
        answer = _remembered if len(encoded) < 4000 else _answer
        return answer(self.exercises[name], encoded)


def _answer(exercise: Exercise, encoded: str) -> Any:
    try:
        given = map(decode, json.loads(encoded))
        with np.errstate(all="ignore"):
            return exercise.reference(*map(_modest, given, exercise.example))
    except Exception:  # the arguments are the student's
        return None


_remembered = functools.lru_cache(maxsize=2048)(_answer)  # a class asks the same questions


def _modest(array: Any, example: object) -> Any:
    # Where the example has a whole number, or a list of them, it may be a size or a count of steps.
    counts = isinstance(example, int | list) and np.asarray(example).dtype.kind == "i"
    if array.ndim > 2 or max(array.shape, default=0) > MAX_SIZE:
        raise ValueError
    if counts and not np.all(np.abs(array.astype(float)) <= MAX_SIZE):
        raise ValueError
    return array if array.ndim else array.item()
