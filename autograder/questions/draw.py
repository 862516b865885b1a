"""Random inputs for cases."""

import math
import zlib
from typing import Any

import numpy as np

from autograder.student.datasets import Array


class Draw:
    """Random inputs for one case. Numbers have two decimals, so that examples are readable."""

    def __init__(self, seed: int, name: str, turn: int) -> None:
        self.random = np.random.RandomState([seed, zlib.crc32(name.encode()), turn])
        self._turn = turn  # 0 for the public case

    def size(self, public: int) -> int:
        """`public` in the public case, and a little more in each hidden one."""
        return public + self._turn

    def number(self, low: float, high: float) -> float:
        """A number between the two."""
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
