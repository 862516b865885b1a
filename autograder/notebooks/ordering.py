"""The code cells of a submission in the order to run them, with the instructor's tests put back."""

import re
from dataclasses import dataclass

from autograder.notebooks.repair import Piece, Work
from autograder.notebooks.template import Template


@dataclass(frozen=True)
class Runnable:
    """A code cell to run."""

    number: int  # as the student sees it; a cell that was put back has one past the end
    source: str
    supplied: bool
    test: str | None = None  # its label, if it is a test cell


def runnables(work: Work, template: Template) -> list[Runnable]:
    """Each of the instructor's restored cells runs exactly once, where the student left it."""
    pieces = [piece for piece in work.pieces if not _is_spare(piece, work, template)]
    homes = {label: _home(label, pieces, template) for label in template.restored}
    cells: list[Runnable] = []
    for index, piece in enumerate([*pieces, None]):
        is_replaced = False
        for count, label in enumerate(label for label, home in homes.items() if home == index):
            is_own = bool(piece and piece.label == label)
            if piece and is_own and template.exercises and not piece.supplied:
                cells.append(Runnable(piece.number, piece.cell.source, False))
            number = piece.number if piece and is_own else len(work.pieces) + len(cells) + count + 1
            test = label if label in template.tests else None
            cells.append(Runnable(number, template.restored[label], True, test))
            is_replaced |= is_own
        is_copy = piece and piece.supplied and piece.label in homes
        if piece and piece.cell.kind == "code" and not (is_replaced or is_copy):
            cells.append(Runnable(piece.number, piece.cell.source, piece.supplied))
    return cells


def _is_spare(piece: Piece, work: Work, template: Template) -> bool:
    """An untouched copy of a stub would undo the answer that the student gave elsewhere."""
    source = piece.cell.source.strip()
    stubs = [
        n for n in (*template.answers, *template.questions) if template.sources[n].strip() == source
    ]
    if piece.label in stubs and piece.label in {*work.code, *work.answers}:
        return True
    if template.exercises or not stubs or not (names := _defined(source)):
        return False
    rivals = (
        each for each in work.pieces if each.label in (None, *stubs) and each.cell.kind == "code"
    )
    return any(
        names <= _defined(each.cell.source) for each in rivals if each.cell.source.strip() != source
    )


def _defined(source: str) -> set[str]:
    return set(re.findall(r"^(?:def|class) +(\w+)", source, re.MULTILINE))


def _home(label: str, pieces: list[Piece], template: Template) -> int:
    """The piece in whose place, or before which, a restored cell runs."""
    if own := [index for index, piece in enumerate(pieces) if piece.label == label]:
        return max(own, key=lambda index: (pieces[index].supplied, index))
    order = list(template.cells)
    earlier, later = set(order[: order.index(label)]), set(order[order.index(label) :])
    start = max((index for index, piece in enumerate(pieces) if piece.label in earlier), default=-1)
    following = (i for i, piece in enumerate(pieces) if i > start and piece.label in later)
    return next(following, len(pieces))
