"""What a lesson's notebook imports. A handout carries its own copy of this package."""

from . import datasets
from .checking import check, hint
from .failure import CheckFailed
from .progress import summary
from .tracebacks import shorten_tracebacks

__all__ = ["CheckFailed", "check", "datasets", "hint", "summary"]

shorten_tracebacks()
