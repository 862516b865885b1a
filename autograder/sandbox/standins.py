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
    """The notebook's variables, and its magics: only those that define things do anything."""

    def __init__(self) -> None:
        vars(builtins).update(display=_nothing, exit=_nothing, quit=_nothing, input=_no_keyboard)
        sys.breakpointhook = _nothing
        module = sys.modules["__main__"] = ModuleType("__main__")
        self.user_ns = vars(module)
        self.user_ns.update(__builtins__=builtins, get_ipython=lambda: self, _="", In=[], Out={})
        self.skipped = False

    def run_line_magic(self, name: str, line: str = "") -> None:
        """`%name line`."""
        if name == "run":
            exec(Path(line.split()[-1]).read_bytes(), self.user_ns)
        elif name == "pylab":
            exec("import numpy, matplotlib, pylab\nfrom pylab import *", self.user_ns)
        else:
            self.skipped = True

    def getoutput(self, _command: str) -> Any:
        """`name = !command`, which prints nothing."""
        from IPython.utils.text import SList

        self.skipped = True
        return SList()

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        """`%%name line`."""
        if name != "writefile":
            self.skipped = True
            return
        *options, path = line.split()
        with open(path, "a" if {"-a", "--append"} & {*options} else "w", encoding="utf-8") as file:
            file.write(cell)

    def __getattr__(self, name: str) -> Callable[..., None]:
        self.skipped = True
        return _nothing


def replace_student_package() -> None:
    """Make checks, hints and the lessons' figures do nothing."""
    vars(student).update(check=_nothing, hint=_nothing, summary=_nothing)
    for module in pkgutil.iter_modules(plots.__path__):
        name = f"{plots.__name__}.{module.name}"
        vars(plots)[module.name] = sys.modules[name] = _Undrawn(name)
    autograder.__path__.clear()  # nothing more of ours can be imported
