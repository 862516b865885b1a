"""`check` and `hint`, as a student meets them in a notebook."""

import functools
import json
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .failure import WIDTH, CheckFailed
from .judging.verdict import NOT_ATTEMPTED, Verdict
from .key import Key
from .portability import from_the_shell
from .prints import printed
from .probing.arrays import returning_arrays
from .probing.probe import Outcome
from .probing.traits import functions_in, reached
from .trying import not_portable, tried
from .values.functions import globals_read

CHECKS_SUFFIX = ".checks.json"

_hints_shown: Counter[str] = Counter()


def check(function: Any) -> None:
    """Try an answer, given as itself or by name. If it is wrong, say how: raise `CheckFailed`."""
    notebook = sys._getframe(1).f_globals
    key = _key_for(function, notebook)
    is_named = isinstance(function, str) and function == key.name
    if is_named and key.name not in notebook:
        raise _not_written(key)
    answer: Any = notebook[key.name] if is_named else function
    verdict, outcomes = _judged(answer, key, notebook)
    if verdict.status != "passed":
        raise _failure(answer, key, verdict, outcomes)
    cases = f" on all {len(key.cases)} cases" if len(key.cases) > 1 else ""
    # A tick promises the marks. A check that cannot promise them says what it does know.
    print(verdict.message or f"✓ {key.name} is right{cases}.")
    if any(outcome.printed for outcome in outcomes):
        print("  Its prints show here only when it fails. Take them out, or they fill later cells.")
    if any(outcome.is_loose for outcome in outcomes) and answer is notebook.get(key.name, ...):
        notebook[key.name] = returning_arrays(answer, isinstance(key.cases[0].expected, tuple))
        print("  From here on its results are turned into NumPy's arrays, as later cells expect.")


def hint(function: Callable[..., Any] | str) -> None:
    """Show one more hint for an exercise, each time you ask."""
    key = _key_for(function, sys._getframe(1).f_globals)
    _hints_shown[key.name] += 1
    for number, text in enumerate(key.hints[: _hints_shown[key.name]], 1):
        print(textwrap.fill(f"Hint {number} of {len(key.hints)}: {text}", WIDTH))
    if _hints_shown[key.name] < len(key.hints):
        print("Run this cell again for the next one.")


def verdict_on(key: Key, notebook: Mapping[str, Any]) -> Verdict:
    """How the check would judge the notebook's answer as it stands, less the line at fault."""
    if key.name not in notebook:
        return NOT_ATTEMPTED
    return _judged(notebook[key.name], key, notebook, inquiring=False)[0]


def _judged(
    answer: Any, key: Key, notebook: Mapping[str, Any], *, inquiring: bool = True
) -> tuple[Verdict, list[Outcome]]:
    verdict, outcomes = tried(answer, key, inquiring)
    if verdict.status == "passed" and (variable := from_the_shell(answer, key.name, notebook)):
        verdict = not_portable(f"relies on a shell command, through `{variable}`")
    return verdict, outcomes


def _failure(answer: Any, key: Key, verdict: Verdict, outcomes: list[Outcome]) -> CheckFailed:
    if verdict.status == "not_attempted":
        return _not_written(key)
    if culprit := wrong_earlier_answer(answer, key):
        has_run = culprit in reached(answer)
        why = (
            "does not pass its own check. Finish that"
            if has_run
            else "is not defined. Run its cell"
        )
        return CheckFailed(
            f"✗ {key.name} cannot be checked yet", f"It calls `{culprit}`, which {why} first."
        )
    is_line_new = verdict.line and verdict.line.strip() not in verdict.message
    paragraphs = [
        *(finding.advice for finding in verdict.findings),
        f"Look at this line of yours:\n  {str(verdict.line).strip()}" if is_line_new else "",
        *verdict.remarks,
        printed(answer, key, verdict, outcomes),
        f'Stuck? Run hint("{key.name}") in a new cell.' if key.hints else "",
    ]
    message = "\n\n".join(filter(None, paragraphs))
    return CheckFailed(f"✗ {key.name} is not right yet", message, verdict.mistakes)


def _not_written(key: Key) -> CheckFailed:
    return CheckFailed(f"{key.name} is not written yet. Fill it in and run its cell first.")


def wrong_earlier_answer(answer: Any, key: Key) -> str | None:
    """An exercise above this one that the answer calls, and that is wrong or undefined."""
    used = reached(answer)
    undefined = {
        name
        for each in (answer, *used.values())
        for function in functions_in(each)
        for name in globals_read(function.__code__) - function.__globals__.keys()
    }
    for name, earlier in all_keys().items():
        if name == key.name:
            break
        if name in undefined:
            return name
        if callable(used.get(name)) and tried(used[name], earlier, inquiring=False)[0].credit < 1:
            return name
    return None


def _key_for(function: Any, notebook: Mapping[str, Any]) -> Key:
    keys = all_keys()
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


def all_keys() -> dict[str, Key]:
    """The handout's checks, by exercise, in the lesson's order."""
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
