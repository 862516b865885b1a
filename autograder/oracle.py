"""Answers a student's calls to an earlier exercise, so that one mistake costs marks once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .exercises import Exercise
from .student.values import decode

# The references run outside the sandbox, so they must never be given much to do.
MAX_SIZE = 250


class Oracle:
    def __init__(self, exercises: Mapping[str, Exercise]) -> None:
        self.exercises = exercises
        self.asked: dict[str, None] = {}  # in order, once each

    def __call__(self, name: str, encoded: list[Any]) -> Any:
        """The right result, or None if there is none."""
        if name not in self.exercises:
            return None
        self.asked[name] = None
        exercise = self.exercises[name]
        try:
            arguments = [_modest(decode(data)) for data in encoded[: len(exercise.example)]]
            with np.errstate(all="ignore"):
                return exercise.reference(*arguments)
        except Exception:  # the arguments are the student's
            return None


def _modest(array: Any) -> Any:
    if array.ndim > 2 or max(array.shape, default=0) > MAX_SIZE:
        raise ValueError
    if np.any(np.abs(array.astype(float)) > MAX_SIZE):
        array = array.astype(float)  # so that it cannot be a count of steps, or a size
    return array if array.ndim else array.item()
