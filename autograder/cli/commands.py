"""The `autograder` command."""

import importlib
import sys

from autograder.cli.common import Interrupted, app, cause_of
from autograder.errors import UserError
from autograder.reports.terminal import say

# In the order that --help lists them.
_COMMANDS = """version demo check init new build verify gradescope grade mark similar export
feedback canvas extend excuse explain students upgrade"""
for _name in _COMMANDS.split():
    importlib.import_module(f"autograder.cli.{_name}")

__all__ = ["app", "run"]

_INTERRUPTED = 130
_KEPT = "Every file is whole, either as it was or as it was meant to be."


def run() -> None:
    """Run the command that was typed. What the user can put right is one line, not a traceback."""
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
