"""What a function returned, as plain data: reading it, storing it and comparing it."""

import itertools
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A string stands for something that is not numbers, and describes it.
Value: TypeAlias = "NDArray[Any] | tuple[Value, ...] | str | None"

MAX_ENTRIES = 20_000
_MAX_PARTS = 16


def normalise(returned: Any, nested: bool = False) -> Value:
    """Numbers, lists and arrays of any kind become an array of integers or of floats."""
    if returned is None:
        return None
    if isinstance(returned, zip):  # `return zip(*pairs)` unpacks like a tuple
        returned = tuple(itertools.islice(returned, MAX_ENTRIES + 1))
    kind = f"a value of type {type(returned).__name__[:40]}"
    is_sequence = isinstance(returned, list | tuple | range)
    if is_sequence and len(returned) > MAX_ENTRIES:
        return f"a huge result ({len(returned):,} entries)"
    if isinstance(returned, str | bytes):
        return kind
    try:
        array = np.asarray(returned)
        if array.size > MAX_ENTRIES:
            return f"a huge result ({array.size:,} entries)"
        if array.dtype.kind == "c" and np.allclose(array.imag, 0, atol=1e-12):
            array = array.real
        if array.dtype.kind in "biu":
            return array.astype(np.int64)
        if array.dtype.kind == "O":
            return np.array([float(entry) for entry in array.flat]).reshape(array.shape)
        if array.dtype.kind == "f":
            return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        pass
    if is_sequence and not nested and len(returned) <= _MAX_PARTS:
        return tuple(normalise(part, nested=True) for part in returned)
    return kind


def encode(value: Any) -> Any:
    """A value or an argument as JSON data."""
    if isinstance(value, np.ndarray):
        kind = "floats" if value.dtype.kind == "f" else "integers"
        return {"shape": value.shape, kind: value.ravel().tolist()}
    if isinstance(value, tuple):
        return {"parts": [encode(part) for part in value]}
    return value.item() if isinstance(value, np.generic) else value


def decode(data: Any) -> Any:
    """The inverse of `encode`."""
    if not isinstance(data, dict):
        return data
    if "parts" in data:
        return tuple(decode(part) for part in data["parts"])
    if "floats" in data:
        return np.array(data["floats"], dtype=float).reshape(data["shape"])
    return np.array(data["integers"], dtype=np.int64).reshape(data["shape"])


def arrays(value: Value, like: Value) -> list[NDArray[Any]] | None:
    """The arrays in a value, if it has as many as `like`. Stacked results count as several."""
    if not isinstance(like, tuple):
        return [value] if isinstance(value, np.ndarray) else None
    stacked = isinstance(value, np.ndarray) and value.ndim > 0
    parts = list(value) if stacked or isinstance(value, tuple) else []  # type: ignore[arg-type]
    if len(parts) != len(like) or not all(isinstance(p, np.ndarray | np.generic) for p in parts):
        return None
    return [np.asarray(part) for part in parts]


def distance(value: Value, target: Value) -> float:
    """The relative error in the Euclidean norm, of the worst part. Axes of length 1 are ignored;
    any other difference in form is infinitely far."""
    if isinstance(value, np.ndarray) and isinstance(target, np.ndarray):
        return array_distance(value, target)
    ours, theirs = arrays(value, target), arrays(target, target)
    if ours is None or theirs is None:
        return math.inf
    return max(array_distance(a, b) for a, b in zip(ours, theirs))


def array_distance(array: NDArray[Any], target: NDArray[Any]) -> float:
    if array.shape != target.shape:
        array, target = array.squeeze(), target.squeeze()
        if array.shape != target.shape:
            return math.inf
    # hypot neither overflows nor warns; floats, so that integers cannot wrap round.
    ours, theirs = array.ravel().tolist(), target.ravel().tolist()
    size = math.hypot(*theirs)
    error = math.dist(ours, theirs) / (size if size > 1e-9 else 1.0)
    return math.inf if math.isnan(error) else error


def is_finite(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(is_finite(part) for part in value)
    return not isinstance(value, np.ndarray) or bool(np.isfinite(value).all())


def show(value: Any, indent: int = 0) -> str:
    """A value or an argument as a student would type it, for a line that starts at `indent`."""
    if isinstance(value, tuple):
        return (",\n" + " " * indent).join(show(part, indent) for part in value)
    if not isinstance(value, np.ndarray):
        return str(value)
    return np.array2string(
        value,
        separator=", ",
        prefix=" " * indent,
        threshold=60,
        max_line_width=84,
        legacy=False,
        formatter={"float_kind": "{:.7g}".format},
    )
