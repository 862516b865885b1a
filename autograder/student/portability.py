"""Tells a student before they hand in that a right answer would fail where it is graded."""

import ast
import contextlib
import functools
import sys
import traceback
from collections.abc import Iterator, Mapping
from typing import Any

from .probing.traits import reached

_PROGRAM, _NETWORK = "starts another program", "uses the network"
_BARRED = {"socket.connect": _NETWORK, "socket.getaddrinfo": _NETWORK, "socket.bind": _NETWORK}
_BARRED |= dict.fromkeys(("subprocess.Popen", "os.system", "os.fork", "os.forkpty"), _PROGRAM)
# Pools work in the grader, on threads. The rest do such things for themselves, and cope without.
_EXCUSED = {"multiprocessing", "concurrent", "joblib", "asyncio", "importlib", "matplotlib"}
_EXCUSED |= {"numpy", "threadpoolctl", "platform", "ctypes"}

_listeners: list[list[str]] = []


@contextlib.contextmanager
def barred_actions() -> Iterator[list[str]]:
    """Lists what the block does that the grader's sandbox would refuse."""
    _listen()
    _listeners.append(seen := list[str]())
    try:
        yield seen
    finally:
        _listeners.pop()


def from_the_shell(answer: Any, name: str, notebook: Mapping[str, Any]) -> str | None:
    """A variable that the answer needs, whose value goes back to a `!command`."""
    cells = [cell for cell in notebook.get("_ih", ()) if isinstance(cell, str)]
    tainted: set[str] = set()
    for cell in cells if any(".getoutput(" in cell for cell in cells) else ():
        with contextlib.suppress(SyntaxError):
            for statement in ast.parse(cell).body:
                names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
                bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
                read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
                if isinstance(statement, ast.Assign):
                    is_tainted = read & tainted or ".getoutput(" in ast.unparse(statement)
                    tainted = tainted | bound if is_tainted else tainted - bound
    return min(tainted & {name, *reached(answer)}, default=None) if tainted else None


@functools.cache  # a hook cannot be removed
def _listen() -> None:
    def hear(event: str, _arguments: object) -> None:
        if not (_listeners and event in _BARRED):
            return
        for frame, _ in traceback.walk_stack(sys._getframe(1)):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if package in _EXCUSED:
                return
            if package == "__main__":
                _listeners[-1].append(_BARRED[event])
                return

    sys.addaudithook(hear)
