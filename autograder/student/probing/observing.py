"""Runs one probe."""

import contextlib
import copy
import io
import json
import traceback
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..values.codec import Opaque, as_data, encode
from ..values.numeric import normalise
from . import axes
from .arrays import is_loose
from .probe import Outcome, Probe, Step
from .watching import watching_for

ITSELF = Opaque("the object itself")


class Sink(io.TextIOBase):
    """Counts what is printed, and keeps none of it."""

    encoding = "utf-8"
    count = 0

    def write(self, text: str) -> int:
        self.count += len(text)
        return len(text)


def observe(
    answer: Any, probe: Probe, sink: Sink | None = None, forbidden: Sequence[str] = ()
) -> Outcome:
    """Put the probe to an answer, silently and on copies of the arguments."""
    arguments = probe.arguments or ()
    given = list(map(fresh, arguments))
    sink = sink or Sink()
    printed_before = sink.count
    value, error, detail, loose, used = None, "", "", False, list[str]()
    with (
        contextlib.redirect_stdout(sink),
        contextlib.redirect_stderr(Sink()),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            with watching_for(forbidden, used):
                result = _result(answer, probe, given)
            loose = probe.view == "numbers" and is_loose(result)
            value = normalise(result) if probe.view == "numbers" else as_data(result)
        except (Exception, SystemExit) as raised:
            error, detail = type(raised).__name__, describe_error(raised)
    changed = [i for i, old in enumerate(arguments) if _snapshot(old) != _snapshot(given[i])]
    printed = sink.count > printed_before
    return Outcome(value, error, detail, changed, printed, used[0] if used else "", loose)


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


def fresh(argument: Any) -> Any:
    """A copy that shares nothing with the argument."""
    if isinstance(argument, np.ndarray) and argument.dtype.kind != "O":
        return argument.copy()
    # JSON makes a new infinity, for which `k is np.inf` would be false.
    return np.inf if type(argument) is float and argument == np.inf else copy.deepcopy(argument)


def _result(answer: Any, probe: Probe, given: list[Any]) -> Any:
    options = {name: fresh(value) for name, value in probe.options.items()}
    if probe.view == "axes":
        return axes.drawn_by(lambda: answer(*given, **options))
    result = answer if probe.arguments is None else answer(*given, **options)
    # Each step's result is copied at once, since a later step may change it.
    return [as_data(_take(step, result)) for step in probe.steps] if probe.steps else result


def _take(step: Step, thing: Any) -> Any:
    arguments, options = fresh(step.arguments), fresh(step.options)
    if step.action == "apply":
        return arguments[0](thing, *arguments[1:], **options)
    member = getattr(thing, step.name)
    if step.action == "read":
        return member
    try:
        result = member(*arguments, **options)
    except Exception as error:
        if step.action == "call":
            raise
        return Opaque(f"an error, {type(error).__name__}")
    return ITSELF if result is thing else result


def _snapshot(argument: Any) -> Any:
    if isinstance(argument, np.ndarray) and argument.dtype.kind != "O":
        return argument.shape, argument.tobytes()
    if isinstance(argument, int | float | str):
        return None
    try:
        return json.dumps(encode(argument, trusted=True))
    except ValueError:  # something has been put in it that no argument holds
        return None
