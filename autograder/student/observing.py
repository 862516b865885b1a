"""Calls a student's function and writes down what happened, without judging it."""

import contextlib
import copy
import dis
import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import numpy as np

from .values import Value, normalise


@dataclass(frozen=True)
class Outcome:
    """The result of one call."""

    value: Value = None
    error: str = ""  # the exception's name
    detail: str = ""  # its message and line
    changed: Sequence[int] = ()  # positions of the arguments that were modified
    printed: bool = False
    used_sklearn: bool = False


@dataclass(frozen=True)
class Traits:
    """What a function's code shows."""

    is_stub: bool = False
    unused: list[str] = field(default_factory=list)  # parameters that are never read
    outer_arrays: list[str] = field(default_factory=list)  # notebook variables that are read
    outer_numbers: list[str] = field(default_factory=list)


class Sink(io.TextIOBase):
    """Counts what is printed, and keeps none of it."""

    encoding = "utf-8"
    count = 0

    def write(self, text: str) -> int:
        self.count += len(text)
        return len(text)


def observe(
    function: Callable[..., Any], arguments: Sequence[Any], sink: Sink | None = None
) -> Outcome:
    """Call the function on copies of the arguments, silently."""
    # JSON and pickle each make a new infinity, for which `k is np.inf` would be false.
    given = [np.inf if type(a) is float and a == np.inf else copy.copy(a) for a in arguments]
    sink = sink or Sink()
    printed_before = sink.count
    value, error, detail = None, "", ""
    with (
        contextlib.redirect_stdout(sink),
        contextlib.redirect_stderr(Sink()),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        _watching_for_sklearn() as sklearn_calls,
    ):
        try:
            value = normalise(function(*given))
        except (Exception, SystemExit) as raised:
            error, detail = type(raised).__name__, describe_error(raised)
    changed = [i for i, old in enumerate(arguments) if _snapshot(old) != _snapshot(given[i])]
    return Outcome(value, error, detail, changed, sink.count > printed_before, bool(sklearn_calls))


def describe_error(error: BaseException) -> str:
    """The message, and the student's own line that led to it."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    lines = traceback.extract_tb(error.__traceback__)
    own = [
        line
        for frame, line in zip(frames, lines)
        if line.line and frame.f_globals.get("__name__") == "__main__"
    ]
    where = f"\n  in {own[-1].name}: {str(own[-1].line)[:160]}" if own else ""
    return str(error)[:300] + where


def traits_of(function: Any) -> Traits:
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return Traits()
    code = function.__code__
    loaded = {
        name
        for step in dis.get_instructions(code)
        if "LOAD" in step.opname and step.opname != "LOAD_CONST"
        for name in (step.argval if isinstance(step.argval, tuple) else [step.argval])
    }
    outer = {name: function.__globals__.get(name) for name in sorted(globals_read(code))}
    return Traits(
        is_stub=code.co_names == ("NotImplementedError",) and not loaded & set(code.co_varnames),
        unused=[name for name in code.co_varnames[: code.co_argcount] if name not in loaded],
        outer_arrays=[name for name, value in outer.items() if isinstance(value, np.ndarray)],
        outer_numbers=[
            name
            for name, value in outer.items()
            if isinstance(value, int | float | list | np.number)
        ],
    )


def globals_read(code: CodeType) -> set[str]:
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*(globals_read(c) for c in code.co_consts if isinstance(c, CodeType)))


def _snapshot(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.shape, argument.tobytes()
    return repr(argument)


@contextlib.contextmanager
def _watching_for_sklearn() -> Iterator[list[str]]:
    """Lists the scikit-learn functions that run. Only importing it does not count."""
    calls: list[str] = []
    # Tracing is slow. A function that imports it now is caught on its next case.
    if "sklearn" not in sys.modules:
        yield calls
        return

    def on_call(frame: FrameType, _event: str, _argument: object) -> None:
        module = frame.f_globals.get("__name__") or ""
        if calls or module.partition(".")[0] != "sklearn" or frame.f_code.co_name == "__getattr__":
            return
        caller: FrameType | None = frame
        while caller and not caller.f_code.co_filename.startswith("<frozen importlib"):
            caller = caller.f_back
        if caller is None or caller in outside:
            calls.append(module)

    outside = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield calls
    finally:
        sys.settrace(previous)
        outside.clear()
