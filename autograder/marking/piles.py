"""Sorts everyone's answers to one part into a pile, in which identical ones are marked once."""

import hashlib

from autograder.gradebook.marks import Answer
from autograder.marking.ordering import alike_first
from autograder.marking.showing import Showing, result_of
from autograder.reports import saved


def piled(showing: Showing, answers: list[Answer]) -> list[tuple[Answer, str]]:
    """In order, each with a name that it shares only with answers that look the same."""
    seen = [(each, *_as_seen(showing, each)) for each in answers if _is_readable(each)]
    places = alike_first(frozenset(text for _, text, _ in seen))
    seen.sort(key=lambda x: (_verdict(x[0]), places[x[1]], x[2], x[0].submission))
    return [(each, name) for each, _, name in seen]


def _as_seen(showing: Showing, answer: Answer) -> tuple[str, str]:
    """An answer's text, and a digest of all that a marker would see of it."""
    outline, result = showing.outline, result_of(answer)
    part = outline.parts[answer.part]
    if part.is_task:  # its work may be anywhere in the file
        text, rest = answer.text, answer.record.digest if answer.record else answer.submission
    elif answer.text and not part.by_hand:
        text, rest = answer.text.strip(), result.message if result else ""
    elif answer.text and not saved.is_code(outline, part):
        text, rest = " ".join(answer.text.split()), ""
    else:  # the same code can draw different figures
        text = "\n".join(cell.source for cell in showing.cells(answer))
        rest = showing.answer(answer) + showing.diagnosis(answer)
        if answer.automatic is None and (not text or showing.is_unplaced(answer)):
            rest = answer.submission  # a person has to look for this one
    whole = f"{text}\0{rest}\0{answer.automatic}".encode(errors="replace")
    return text, hashlib.sha256(whole).hexdigest()[:16]


def _is_readable(answer: Answer) -> bool:
    """A file that could not be graded is dealt with as a whole, among the flagged."""
    return not answer.record or answer.record.report.status == "graded"


def _verdict(answer: Answer) -> tuple[float, list[str]]:
    result = result_of(answer)
    return (result.score, result.mistakes) if result else (0, [])
