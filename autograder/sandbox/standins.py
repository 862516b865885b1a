"""What student code finds in place of Jupyter, the checks and the lessons' figures."""

import builtins
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import autograder
from autograder import student
from autograder.student import plots


def _nothing(*_arguments: Any, **_options: Any) -> None:
    return None


def _no_keyboard(*_arguments: Any) -> str:
    raise EOFError("nobody can answer input() during grading")


class _Undrawn(ModuleType):
    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("__"):
            raise AttributeError(name)
        return _nothing


class Shell:
    """IPython's magics and shell escapes do nothing, except that a cell may write a file."""

    def __init__(self) -> None:
        self.skipped = False

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name == "writefile":
            Path(line.split()[-1]).write_text(cell, "utf-8")
        else:
            self.skipped = True

    def __getattr__(self, name: str) -> Callable[..., None]:
        self.skipped = True
        return _nothing


def replace_student_package() -> None:
    vars(student).update(check=_nothing, hint=_nothing)
    for module in pkgutil.iter_modules(plots.__path__):
        name = f"{plots.__name__}.{module.name}"
        vars(plots)[module.name] = sys.modules[name] = _Undrawn(name)
    autograder.__path__.clear()  # nothing more of ours can be imported


def notebook_module(shell: Shell) -> ModuleType:
    vars(builtins).update(display=_nothing, exit=_nothing, quit=_nothing, input=_no_keyboard)
    sys.breakpointhook = _nothing
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, get_ipython=lambda: shell)
    return module
