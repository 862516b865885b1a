"""One notebook's time in the sandbox. A child that dies is replaced, less what killed it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autograder.student.observing import Outcome, Traits
from autograder.student.values import Value, decode

from .launcher import Launcher
from .limits import Limits
from .link import Answerer, Link, Stopped

# Slow to import, so a notebook that mentions one gets it ready-made.
_LIBRARIES = {
    "scipy": ["scipy.linalg", "scipy.stats", "scipy.optimize"],
    "sklearn": [
        f"sklearn.{part}"
        for part in ("datasets", "linear_model", "metrics", "model_selection", "pipeline")
    ],
    "matplotlib": ["matplotlib.pyplot", "matplotlib.backends.backend_agg"],
    "pylab": ["pylab"],
    "pandas": ["pandas"],
    "seaborn": ["seaborn"],
    "sympy": ["sympy"],
    "IPython": ["IPython.display"],
    "ipywidgets": ["ipywidgets"],
}


@dataclass(frozen=True)
class Statement:
    cell: int
    line: int
    cell_source: str
    compiled: bytes
    supplied: bool  # so its errors are not news
    defines: bool  # a function, a class or an import
    stub_of: str | None


@dataclass(frozen=True)
class Calls:
    outcomes: list[Outcome]
    traits: Traits


class Session:
    def __init__(
        self,
        launcher: Launcher,
        limits: Limits,
        statements: Sequence[Statement],
        exercises: list[str],
    ) -> None:
        self._launcher, self._limits, self._exercises = launcher, limits, exercises
        self._statements = list(statements)
        self._link: Link | None = None
        self._spent = 0.0  # by children that have ended
        self._mended = False
        text = "\n".join({statement.cell_source for statement in statements})
        imported = set(re.findall(r"(?:\bimport\s+|\bfrom\s+|%)(\w+)", text))
        self._modules = [m for name, parts in _LIBRARIES.items() if name in imported for m in parts]
        self.notes: dict[str, None] = {}  # in order, once each
        self.errors: dict[int, str] = {}  # what cut each cell short

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self._retire()

    def call(
        self,
        name: str,
        cases: list[tuple[Any, ...]],
        stand_ins: Sequence[str] = (),
        oracle: Answerer | None = None,
    ) -> Calls | Stopped | None:
        """Call a function on each case, with the oracle answering for the stand-ins.

        None means that the notebook defines no such function.
        """
        while not self._link:
            self._run_cells()
        step = self._limits.step_seconds
        seconds = step if self._share_spent() < 1 else step / 5
        try:
            reply = self._link.request("call", (name, cases, list(stand_ins)), seconds, oracle)
            return None if "missing" in reply else _calls(reply, len(cases))
        except Stopped as stopped:
            self._retire()
            return stopped

    def _run_cells(self) -> None:
        self._link = link = Link(self._launcher, self._limits, self._exercises, self._modules)
        failed_cell = None
        for statement in self._statements:
            if statement.cell == failed_cell or not (seconds := self._allowance(statement)):
                continue
            where = f"Cell {statement.cell}, line {statement.line},"
            request = statement.compiled, statement.cell_source, statement.stub_of
            try:
                reply = link.request("run", request, seconds)
            except Stopped as stopped:
                self.notes[f"{where} {stopped}, and was skipped."] = None
                self._statements.remove(statement)
                self._mended = True
                self._retire()
                return
            if reply.get("magic"):
                self.notes[f"Cell {statement.cell}: magics and shell commands were not run."] = None
            if error := _plain(reply.get("error", "")):
                # Once a line has been passed over, any later error may be our doing.
                self._mended |= bool(reply.get("surroundings"))
                failed_cell = None if self._mended else statement.cell
                self.errors.setdefault(statement.cell, error)
                if not statement.supplied:
                    effect = "was skipped" if self._mended else "ended its cell"
                    self.notes[f"{where} failed and {effect}. {error}"] = None

    def _allowance(self, statement: Statement) -> float:
        """Cells may have half the notebook's time; the rest is kept for the exercises."""
        spent, step = self._share_spent(), self._limits.step_seconds
        if spent < 0.5:
            return step
        self.notes["The notebook ran short of time, so slow statements were skipped."] = None
        return step / 25 if spent < 1 or (statement.defines and spent < 2) else 0

    def _share_spent(self) -> float:
        running = self._link.watchdog.charged if self._link else 0
        return (self._spent + running) / self._limits.notebook_seconds

    def _retire(self) -> None:
        if link := self._link:
            self._link = None
            self._spent += link.watchdog.charged + self._limits.step_seconds / 100  # the restart
            link.close()


def _calls(reply: dict[str, Any], count: int) -> Calls:
    try:
        outcomes = [
            Outcome(
                _value(data["value"]),
                _plain(data["error"]),
                _plain(data["detail"]),
                [int(position) for position in data["changed"]],
                bool(data["printed"]),
                bool(data["used_sklearn"]),
            )
            for data in reply["outcomes"]
        ]
        is_stub, *name_lists = reply["traits"].values()
        traits = Traits(bool(is_stub), *([_plain(n) for n in names[:9]] for names in name_lists))
        if len(outcomes) == count:
            return Calls(outcomes, traits)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        pass
    raise Stopped("crashed", "interfered with the reporting of its results")


def _value(data: Any) -> Value:
    if isinstance(data, dict) and "parts" in data:
        return tuple(map(_value, data["parts"]))
    if isinstance(data, dict):
        array: Value = decode(data)
        return array
    return None if data is None else _plain(data)


def _plain(text: object) -> str:
    """Short, and free of characters that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in str(text)[:500])
