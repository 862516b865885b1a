"""`check` and `hint`, as a student meets them in a notebook."""

import functools
import json
import sys
import textwrap
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .judging.verdict import NOT_ATTEMPTED, Verdict
from .key import Key
from .portability import from_the_shell
from .probing.arrays import returning_arrays
from .probing.probe import Outcome
from .probing.traits import reached
from .trying import not_portable, tried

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


def check(function: Any) -> None:
    """Try an answer, given as itself or by name. If it is wrong, say how: raise `CheckFailed`."""
    notebook = sys._getframe(1).f_globals
    key = _key_for(function, notebook)
    is_named = isinstance(function, str) and function == key.name
    if is_named and key.name not in notebook:
        raise _failure(key, NOT_ATTEMPTED)
    answer: Any = notebook[key.name] if is_named else function
    verdict, outcomes = _judged(answer, key, notebook)
    if verdict.status != "passed":
        raise _failure(key, verdict, _wrong_earlier_answer(answer, key))
    cases = f" on all {len(key.cases)} cases" if len(key.cases) > 1 else ""
    # A tick promises the marks. A check that cannot promise them says what it does know.
    print(verdict.message or f"✓ {key.name} is right{cases}.")
    if any(outcome.is_loose for outcome in outcomes) and answer is notebook.get(key.name, ...):
        notebook[key.name] = returning_arrays(answer, isinstance(key.cases[0].expected, tuple))
        print("  From here on its results are turned into NumPy's arrays, as later cells expect.")


def hint(function: Callable[..., Any] | str) -> None:
    """Show one more hint for an exercise, each time you ask."""
    key = _key_for(function, sys._getframe(1).f_globals)
    _hints_shown[key.name] += 1
    for number, text in enumerate(key.hints[: _hints_shown[key.name]], 1):
        print(textwrap.fill(f"Hint {number} of {len(key.hints)}: {text}", 86))
    if _hints_shown[key.name] < len(key.hints):
        print("Run this cell again for the next one.")


def verdict_on(key: Key, notebook: Mapping[str, Any]) -> Verdict:
    """What the check would say of the notebook's answer as it stands."""
    return _judged(notebook[key.name], key, notebook)[0] if key.name in notebook else NOT_ATTEMPTED


def _judged(answer: Any, key: Key, notebook: Mapping[str, Any]) -> tuple[Verdict, list[Outcome]]:
    verdict, outcomes = tried(answer, key)
    if verdict.status == "passed" and (variable := from_the_shell(answer, key.name, notebook)):
        verdict = not_portable(f"relies on a shell command, through `{variable}`")
    return verdict, outcomes


def _failure(key: Key, verdict: Verdict, culprit: str | None = None) -> CheckFailed:
    if verdict.status == "not_attempted":
        return CheckFailed(f"{key.name} is not written yet. Fill it in and run its cell first.")
    if culprit:
        return CheckFailed(
            f"✗ {key.name} cannot be checked yet",
            f"It calls `{culprit}`, which does not pass its own check. Finish that first.",
        )
    offer = f'\n\nStuck? Run hint("{key.name}") in a new cell.' if key.hints else ""
    return CheckFailed(f"✗ {key.name} is not right yet", verdict.message + offer, verdict.mistakes)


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


def _wrong_earlier_answer(answer: Any, key: Key) -> str | None:
    used = reached(answer)
    for name, earlier in _keys().items():
        if name == key.name:
            break
        if callable(used.get(name)) and tried(used[name], earlier)[0].credit < 1:
            return name
    return None


def _key_for(function: Any, notebook: Mapping[str, Any]) -> Key:
    keys = _keys()
    # The name in the notebook counts: a lambda or an alias has another `__name__`.
    names = [name for name in keys if name in notebook and notebook[name] is function]
    name = names[-1] if names else getattr(function, "__name__", function)
    name = function if isinstance(function, str) and function in keys else name
    if not isinstance(name, str) or name not in keys:
        raise CheckFailed(
            "That is not one of this lesson's exercises",
            "Pass the function itself, without brackets, or a name in quotes: "
            f"one of {', '.join(keys)}.",
        )
    return keys[name]


def _keys() -> dict[str, Key]:
    return {key.name: key for keys in keys_by_notebook().values() for key in keys}


def keys_by_notebook() -> dict[str, list[Key]]:
    """The handout's checks, by the name that each notebook was released under."""
    here = Path.cwd()
    handout = Path(__file__).parents[2]
    built_from_source = here.parent.parent / "release" / here.name
    for folder in (here, handout, built_from_source):
        if paths := sorted(folder.glob("*" + CHECKS_SUFFIX)):
            return {
                path.name.removesuffix(CHECKS_SUFFIX): _read(path, path.stat().st_mtime_ns)
                for path in paths
            }
    raise CheckFailed(
        "The checks are missing",
        f"Keep the handout's file that ends in {CHECKS_SUFFIX} in the notebook's folder.",
    )


@functools.cache
def _read(path: Path, _modified: int) -> list[Key]:
    return [Key.from_json(data) for data in json.loads(path.read_bytes())["exercises"]]
