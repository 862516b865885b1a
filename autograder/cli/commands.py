"""The `autograder` command."""

import importlib
import io
import os
import pkgutil
import sys

from autograder import cli
from autograder.cli.common import Interrupted, app, cause_of
from autograder.errors import UserError
from autograder.reports.terminal import say

for _module in pkgutil.iter_modules(cli.__path__):
    if _module.name not in ("commands", "pytest_plugin"):
        importlib.import_module(f"{cli.__name__}.{_module.name}")

__all__ = ["app", "run"]

_INTERRUPTED = 130
_KEPT = "Every file is whole, either as it was or as it was meant to be."


def run() -> None:
    """Run the command that was typed. What the user can put right is one line, not a traceback."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny
    # jsonschema would spend two seconds on this optional module, for formats that nobody checks.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows console lacks most characters
    try:
        app()
    except Interrupted as error:
        _stop(str(error), _INTERRUPTED)
    except UserError as error:
        _stop(f"Error: {error}", 2)
    except OSError as error:
        _stop(f"Error: {cause_of(error)} {_KEPT}", 2)
    except SystemExit as ending:
        if ending.code != _INTERRUPTED:  # as Typer ends on Ctrl-C
            raise
        _stop(f"Interrupted. {_KEPT}", _INTERRUPTED)


def _stop(message: str, code: int) -> None:
    say(message, "red", error=True)
    sys.exit(code)
