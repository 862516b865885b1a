"""The `autograder` command."""

import importlib
import os
import pkgutil
import sys

from autograder import cli
from autograder.cli.common import app
from autograder.errors import UserError
from autograder.reports.terminal import say

for _module in pkgutil.iter_modules(cli.__path__):
    if _module.name not in ("commands", "pytest_plugin"):
        importlib.import_module(f"{cli.__name__}.{_module.name}")

__all__ = ["app", "run"]


def run() -> None:
    """Run the command that was typed. What the user can put right is one line, not a traceback."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny
    # jsonschema would spend two seconds on this optional module, for formats that nobody checks.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app()
    except (UserError, OSError) as error:
        say(f"Error: {error}", "red", error=True)
        sys.exit(2)
