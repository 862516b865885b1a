"""What a lesson's notebook imports. A handout carries its own copy of this package."""

from . import datasets
from .checking import CheckFailed, check, hint, shorten_unfinished_errors

__all__ = ["CheckFailed", "check", "datasets", "hint"]

shorten_unfinished_errors()
