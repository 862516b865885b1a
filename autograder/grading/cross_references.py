"""These are the paragraphs of follow-through, which an overruling elsewhere can make untrue."""

from collections.abc import Collection
from dataclasses import replace

from autograder.core.values.showing import quote_names
from autograder.core.verdict import CrossReference, Verdict
from autograder.grading.results import ExerciseResult


def describe_stand_ins(parts: list[str]) -> CrossReference:
    """Say that the right functions stood in for these wrong answers."""
    text = (
        f"This function relies on {quote_names(parts)}, which you have not got right yet. It "
        "was graded with those calls answered correctly, so that one mistake costs marks once."
    )
    return CrossReference("stand-in", parts, text)


def describe_charge(convention: str, part: str) -> CrossReference:
    """Say that a convention has cost marks in another part."""
    text = f"You were charged for {convention} in `{part}`, so it costs nothing here."
    return CrossReference("convention", [part], text)


def add_cross_reference(verdict: Verdict, reference: CrossReference) -> Verdict:
    """Return the verdict with this paragraph at the end of its message."""
    return replace(
        verdict,
        adjustments=(*verdict.adjustments, reference.text),
        cross_references=(*verdict.cross_references, reference),
    )


def revise_message(result: ExerciseResult, accepted: Collection[str]) -> str:
    """Return a result's message as it should read once a marker has given these parts full marks.

    The parts are named as within the result's own notebook.
    """
    message = result.message
    for reference in result.cross_references:
        wrong = [name for name in reference.parts if name not in accepted]
        if wrong == reference.parts:
            continue
        if reference.kind == "convention":
            text = "That costs nothing here."
        else:
            text = describe_stand_ins(wrong).text if wrong else ""
        message = message.replace(reference.text, text)
    return "\n\n".join(filter(None, message.split("\n\n")))
