"""Runs the code that every child runs, once, before any is forked.

Python and NumPy fill caches on first use. Filled here, they are shared by all the children.
"""

import json
from typing import Any

import numpy as np

from autograder.student.probing.observing import observe
from autograder.student.probing.probe import Probe
from autograder.student.probing.traits import traits_of
from autograder.student.values.codec import encode

_TIMES = 20  # Python specialises a function after a few calls


def rehearse() -> None:
    """On made-up numbers."""
    data = Probe((np.eye(3) + 1, np.arange(3), [0.5, 2]), "numbers").data
    for _ in range(_TIMES):
        outcome = observe(_arithmetic, Probe.from_data(data))
        json.dumps([vars(outcome) | {"value": encode(outcome.value)}, vars(traits_of(_arithmetic))])


def _arithmetic(matrix: Any, vector: Any, numbers: list[float]) -> Any:
    rest = np.delete(matrix, np.array_split(np.arange(3), 2)[1], axis=0)
    solved = np.linalg.solve(matrix.T @ matrix + 2 * np.diag([0.0, 1, 1]), matrix @ vector)
    inverses = np.linalg.inv(matrix) @ np.linalg.pinv(matrix)
    total = np.mean((vector - solved) ** 2) + np.sum(np.abs(inverses)) + np.argmin(numbers)
    return total + rest.var(axis=0).mean(), np.array([solved, solved])
