"""The process in which student code runs. It gets pickled requests, and answers in JSON lines."""

import inspect
import json
import linecache
import marshal
import os
import pickle
import random
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO, NoReturn

import numpy as np

from autograder.student.observing import Sink, describe_error, observe, traits_of
from autograder.student.values import encode, normalise

from .confinement import Confinement
from .limits import MB, REFUSAL, Limits
from .standins import Shell

# The student's own machine may well have the module, the file or the keyboard.
_SURROUNDINGS = (ImportError, OSError, EOFError)


def serve(reading: int, writing: int, confinement: Confinement) -> NoReturn:
    try:
        requests, replies = open(reading, "rb"), open(writing, "wb")  # noqa: SIM115
        scratch, limits, exercises = pickle.load(requests)
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch
        sys.path.append(scratch)
        if hasattr(os, "register_at_fork"):  # a grandchild must not hold the line open
            os.register_at_fork(after_in_child=lambda: os.close(writing))
        try:
            confinement.apply(scratch, limits)
        except Exception as error:
            replies.write(json.dumps({"failed": repr(error)}).encode() + b"\n")
            replies.flush()
            raise
        notebook = _Notebook(requests, replies, limits, exercises)
        notebook.send({})
        while True:
            method, arguments = pickle.load(requests)
            notebook.send(getattr(notebook, method)(*arguments))
    finally:
        os._exit(1)


def _is_from_sklearn(function: object) -> bool:
    return str(getattr(function, "__module__", "")).startswith("sklearn.")


class _Output(Sink):
    def __init__(self, limit: float, on_flood: Callable[[], None]) -> None:
        self._limit, self._on_flood = limit, on_flood

    def write(self, text: str) -> int:
        if self.count <= self._limit < self.count + len(text):
            self._on_flood()
        return super().write(text)

    def close(self) -> None:
        """Stays open, whatever a cell does."""


class _Notebook:
    def __init__(
        self, requests: BinaryIO, replies: BinaryIO, limits: Limits, exercises: list[str]
    ) -> None:
        self._requests, self._replies, self._exercises = requests, replies, exercises
        self._output = _Output(limits.output_mb * MB, lambda: self.send({"flood": True}))
        self._shell = Shell()
        self._names = self._shell.user_ns
        self._functions: dict[str, Any] = {}  # the last function that each exercise's name meant
        self._traits: dict[str, Any] = {}
        sys.stdout = sys.stderr = self._output
        warnings.simplefilter("ignore")
        random.seed(0)
        np.random.seed(0)

    def send(self, reply: dict[str, Any]) -> None:
        self._replies.write(json.dumps(reply).encode() + b"\n")
        self._replies.flush()

    def run(self, compiled: bytes, source: str, stub_of: str | None) -> dict[str, Any]:
        if stub_of in self._functions:
            return {}
        code, reply = marshal.loads(compiled), dict[str, Any]()
        name = code.co_filename
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        self._output.count, self._shell.skipped = 0, False
        try:
            exec(code, self._names)
        except MemoryError:
            return {"memory": True}
        except BaseException as error:
            reply["error"] = f"{type(error).__name__}: {describe_error(error)}".splitlines()[0]
            reply["surroundings"] = isinstance(error, _SURROUNDINGS) or "get_ipython" in source
        for exercise in self._exercises:
            new, old = self._names.get(exercise), self._functions.get(exercise)
            if new is not old and _is_from_sklearn(new) and old and not traits_of(old).is_stub:
                continue  # imported to compare with, under the answer's own name
            if callable(new):
                self._functions[exercise] = new
        return reply | {"magic": self._shell.skipped}

    def call(self, name: str, cases: list[tuple[Any, ...]], stand_ins: list[str]) -> dict[str, Any]:
        if name not in self._functions:
            return {"missing": True}
        function = self._functions[name]
        for exercise in self._exercises:  # undoes stand-ins, and the likes of `mse = mse(y, y_hat)`
            self._names.pop(exercise, None)
        self._names.update(self._functions)
        self._names.update({earlier: self._stand_in(earlier) for earlier in stand_ins})
        self._output.count, outcomes = 0, []
        for arguments in cases:
            outcome = observe(function, arguments, self._output)
            if outcome.error == "MemoryError":
                return {"memory": True}
            outcomes.append(vars(outcome) | {"value": encode(outcome.value)})
        if name not in self._traits:
            self._traits[name] = vars(traits_of(function))
        return {"outcomes": outcomes, "traits": self._traits[name]}

    def _stand_in(self, name: str) -> Callable[..., Any]:
        """A function that asks the grader what the earlier exercise should have returned."""
        own = self._functions.get(name)
        signature = inspect.signature(own) if inspect.isfunction(own) else None

        def ask(*arguments: Any, **named: Any) -> Any:
            if signature:  # its own parameters' names and defaults apply
                bound = signature.bind(*arguments, **named)
                bound.apply_defaults()
                arguments, named = bound.args, {}
            values = [encode(normalise(value)) for value in (*arguments, *named.values())]
            self.send({"ask": name, "arguments": json.dumps(values)})
            answer = pickle.load(self._requests)
            if answer is None:
                raise ValueError(f"{name} {REFUSAL}")
            return answer

        return ask
