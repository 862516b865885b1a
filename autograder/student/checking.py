"""`check` and `hint`, as a student meets them in a notebook."""

import functools
import inspect
import json
import sys
import textwrap
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .judging import Verdict, judge
from .key import Key
from .observing import globals_read, observe, traits_of

CHECKS_SUFFIX = ".checks.json"

_hints_shown: Counter[str] = Counter()


class CheckFailed(AssertionError):
    """Raised by `check`. Jupyter shows it as a box in place of a traceback."""

    def __init__(self, title: str, message: str = "", mistakes: tuple[str, ...] = ()) -> None:
        super().__init__(f"{title}\n{message}".strip())
        self.title, self.message, self.mistakes = title, message, mistakes

    def _render_traceback_(self) -> list[str]:
        title = f"\x1b[1m{self.title}\x1b[0m"
        if not self.message:
            return [title]
        lines = [
            wrapped
            for line in self.message.split("\n")
            for wrapped in ([line] if line[:1] in " " else textwrap.wrap(line, 84))
        ]
        rule = "─" * max(3, 82 - len(self.title))
        return ["\n".join([f"╭─ {title} {rule}", *(f"│ {s}" for s in lines), "╰" + "─" * 85])]


def check(function: Callable[..., Any]) -> None:
    """Try your function on several cases. If it is wrong, say how, and raise `CheckFailed`."""
    notebook = sys._getframe(1).f_globals
    key = _key_for(function, notebook)
    verdict = verdict_on(function, key)
    if verdict.status == "passed":
        print(f"✓ {key.name} is right on all {len(key.cases)} cases.")
        return
    if verdict.status == "not_attempted":
        raise CheckFailed(f"{key.name} is not written yet. Fill it in and run its cell first.")
    if culprit := _wrong_earlier_function(function, key, notebook):
        raise CheckFailed(
            f"✗ {key.name} cannot be checked yet",
            f"It calls `{culprit}`, which does not pass its own check. Finish that first.",
        )
    message = f"{verdict.message}\n\nStuck? Run hint({key.name}) in a new cell."
    raise CheckFailed(f"✗ {key.name} is not right yet", message, verdict.mistakes)


def hint(function: Callable[..., Any] | str) -> None:
    """Show one more hint for an exercise, each time you ask."""
    key = _key_for(function, sys._getframe(1).f_globals)
    _hints_shown[key.name] += 1
    for number, text in enumerate(key.hints[: _hints_shown[key.name]], 1):
        print(textwrap.fill(f"Hint {number} of {len(key.hints)}: {text}", 86))
    if _hints_shown[key.name] < len(key.hints):
        print("Run this cell again for the next one.")


def verdict_on(function: Callable[..., Any], key: Key) -> Verdict:
    outcomes = [observe(function, case.arguments) for case in key.cases]
    return judge(key, outcomes, traits_of(function))


def shorten_unfinished_errors() -> None:
    """In Jupyter, a cell that reaches a stub names it in a line, in place of a traceback."""

    def show(shell: Any, _kind: type, error: BaseException, trace: Any, **_: Any) -> None:
        *_callers, (frame, _line) = traceback.walk_tb(trace)
        name = frame.f_code.co_name
        if name in frame.f_globals and frame.f_globals.get("__name__") == "__main__":
            error = CheckFailed(f"Finish {name} first and run its cell, then run this one again.")
        shell.showtraceback((type(error), error, trace))

    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.set_custom_exc((NotImplementedError,), show)


def _wrong_earlier_function(function: Any, key: Key, notebook: Mapping[str, Any]) -> str | None:
    called: set[str] = set()
    waiting = [function]
    while waiting:
        caller = waiting.pop()
        if inspect.isfunction(caller) and caller.__globals__ is notebook:
            new = globals_read(caller.__code__) - called
            called |= new
            waiting += [notebook.get(name) for name in new]
    for name, earlier in _keys().items():
        if name == key.name:
            break
        if name in called & set(notebook) and verdict_on(notebook[name], earlier).credit < 1:
            return name
    return None


def _key_for(function: Any, notebook: Mapping[str, Any]) -> Key:
    keys = _keys()
    # The name in the notebook counts: a lambda or an alias has another `__name__`.
    names = [name for name in keys if name in notebook and notebook[name] is function]
    name = names[-1] if names else getattr(function, "__name__", function)
    if not isinstance(name, str) or name not in keys:
        raise CheckFailed(
            "That is not one of this lesson's exercises",
            f"Pass the function itself, without brackets: one of {', '.join(keys)}.",
        )
    return keys[name]


def _keys() -> dict[str, Key]:
    here = Path.cwd()
    handout = Path(__file__).parents[2]
    built_from_source = here.parent.parent / "release" / here.name
    for folder in (here, handout, built_from_source):
        if paths := sorted(folder.glob("*" + CHECKS_SUFFIX)):
            return {key.name: key for path in paths for key in _read(path, path.stat().st_mtime_ns)}
    raise CheckFailed(
        "The checks are missing",
        f"Keep the handout's file that ends in {CHECKS_SUFFIX} in the notebook's folder.",
    )


@functools.cache
def _read(path: Path, _modified: int) -> list[Key]:
    return [Key.from_json(data) for data in json.loads(path.read_bytes())["exercises"]]
