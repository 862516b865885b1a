"""Stops a command at each of its changes to the disk or the gradebook in turn."""

import itertools
import os

import pytest
from sqlalchemy.orm import Session

CHANGES = [(os, name) for name in ("rename", "replace", "unlink", "rmdir")] + [(Session, "commit")]


class Killed(BaseException):
    pass


def killed_at(point, room, command):
    """Returns whether the command was still running at that change. None is made after it."""
    count = itertools.count()

    def dying(real):
        def change(*arguments, **options):
            if next(count) >= point:
                raise Killed
            return real(*arguments, **options)

        return change

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in CHANGES:
            patch.setattr(owner, name, dying(getattr(owner, name)))
        try:
            room(*command)
        except Killed:
            return True
    return False
