"""Lets a lesson go on after a right function that returns lists where arrays are meant."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

AS_WRITTEN = "_as_written"


def is_loose(result: Any) -> bool:
    """Whether a numerical result might trip code that expects NumPy's arrays and numbers."""
    if isinstance(result, tuple):
        return any(map(is_loose, result))
    if type(result) is np.ndarray:
        return result.dtype.kind not in "iuf"
    return not isinstance(result, int | float | np.number)


def returning_arrays(function: Callable[..., Any], is_several: bool) -> Callable[..., Any]:
    """The function, with its result or, if it `is_several`, each part of it made an array."""

    @functools.wraps(function)
    def with_arrays(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        return tuple(map(_as_array, result)) if is_several else _as_array(result)

    setattr(with_arrays, AS_WRITTEN, function)
    return with_arrays


def _as_array(result: Any) -> Any:
    array = np.asarray(result)
    array = array if array.dtype.kind in "iuf" else array.real.astype(float)
    return array if array.ndim else array[()]
