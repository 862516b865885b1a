"""What a lesson's notebook imports. A handout carries its own copy of this package."""

from . import datasets
from .checking import CheckFailed, check, hint, shorten_unfinished_errors
from .progress import summary

__all__ = ["CheckFailed", "check", "datasets", "hint", "summary"]

shorten_unfinished_errors()
