"""What a lesson's notebook imports. A handout carries its own copy of this package."""

from . import datasets


def check(function: object) -> None: ...
def hint(function: object) -> None: ...
