"""What an inquiry into a wrong function finds. It comes from beside the student's code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .probe import Outcome

# An inquiry's budget. A step is about 3 µs of work.
STEPS_FOR_A_CAUSE = 60_000
STEPS_FOR_A_LINE = 4000  # when the cause is known


@dataclass(frozen=True)
class Repair:
    """One small change that makes the function right on the public cases."""

    number: int  # its place among the changes, by which it can be made again
    kind: str
    subject: str = ""
    line: str = ""  # as the student wrote it
    is_repeated: bool = False  # it touches other lines too


@dataclass(frozen=True)
class Clues:
    """The student's lines by what was seen there, and a repair with its outcome on each case.

    The function `stops` with an error at a line, `gives-none`, `swallows` an error, `changes` an
    argument, `draws` random numbers so that its result `varies`, or reads an `outer` variable.
    A `branch` runs in just the wrong cases, and the `only` line is the one that does any work.
    It `returns` at a line, and its `def` line is noted if that does not fit the arguments.
    """

    lines: Mapping[str, str] = field(default_factory=dict)
    repair: Repair | None = None
    repaired: Sequence[Outcome] = ()
