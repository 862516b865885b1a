"""From one notebook's verdicts to its marks: the one scoring rule behind every command."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from autograder.grading.doubts import doubted
from autograder.grading.results import ExerciseResult
from autograder.grading.running import Run
from autograder.notebooks.reading import Cell
from autograder.notebooks.repair import Work
from autograder.notebooks.template import Part, Template
from autograder.student.judging.verdict import NOT_ATTEMPTED, Verdict

MAX_NOTES = 30


@dataclass(frozen=True)
class Marked:
    """One notebook's share of a `Graded`."""

    work: Work
    results: list[ExerciseResult]
    notes: list[str]
    attention: list[str]
    texts: dict[str, str]
    notices: list[str]


def marked(template: Template, work: Work, run: Run) -> Marked:
    """Score each automatic part, and collect what the student and the marker should be told."""
    automatic = [part for part in template.parts.values() if not part.by_hand]
    verdicts = {part.name: _verdict(part, work, run) for part in automatic}
    notes = [*work.notes, *run.notes]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"And {len(notes) - MAX_NOTES} more notes."]
    results = [_scored(part, verdicts[part.name]) for part in automatic]
    texts = {name: text for name, part in template.parts.items() if (text := _text(part, work))}
    notices = [verdict.notice for verdict in run.verdicts.values() if verdict.notice]
    return Marked(work, results, notes, list(_attention(work, run, verdicts)), texts, notices)


def _verdict(part: Part, work: Work, run: Run) -> Verdict:
    declared, tested = (run.verdicts.get(name) for name in (part.name, part.grade_cell))
    verdict = declared or NOT_ATTEMPTED
    if tested and tested is not declared and verdict.credit and tested.status != "passed":
        # An instructor has added tests to the cell that checks an exercise.
        remarks = (*verdict.remarks, *tested.remarks)
        verdict = replace(
            verdict, status="wrong", credit=verdict.credit * tested.credit, remarks=remarks
        )
    piece = work.code.get(part.answer_cell or "")
    faults = [m.said for m in run.mishaps if piece and m.said and m.statement.cell == piece.number]
    if verdict is NOT_ATTEMPTED and faults and part.is_declared:
        said = f"The cell fails before it gives your answer.\n  raised: {faults[0]}"
        verdict = Verdict("raised", remarks=(said,))
    return doubted(verdict, run.mishaps, verdict.status == "raised" and _has_saved_tick(part, work))


def _has_saved_tick(part: Part, work: Work) -> bool:
    """Saved outputs earn nothing, but a tick among them is a reason to look."""
    outputs = (
        each for piece in work.pieces for each in piece.cell.outputs if isinstance(each, dict)
    )
    return any(f"✓ {part.name} is right" in str(each.get("text"))[:300] for each in outputs)


def _attention(work: Work, run: Run, verdicts: dict[str, Verdict]) -> Iterator[str]:
    """The reasons why a person should look at this mark."""
    if work.unplaced:
        cells = ", ".join(str(piece.number) for piece in work.unplaced[:10])
        yield f"A written answer is blank, and may be in one of these cells: {cells}."
    for doubt in dict.fromkeys(filter(None, (verdict.doubt for verdict in verdicts.values()))):
        names = ", ".join(name for name, verdict in verdicts.items() if verdict.doubt == doubt)
        yield f"Check the mark for {names}: {doubt}."
    if slow := list({str(m.statement.cell): 0 for m in run.mishaps if m.cause == "timed_out"}):
        yield f"A line timed out, and was skipped, in cell {', '.join(slow[:10])}."


def _text(part: Part, work: Work) -> str:
    """What the student gave for a part. A manual mark belongs to this text."""
    label = part.answer_cell or ""
    if label in work.code:
        return work.code[label].cell.source
    if part.is_task:
        following = [piece.cell for piece in work.extras if piece.after == label]
        return "\n\n".join(map(_in_words, following)) or "[A task: see the notebook]"
    return "\n\n".join(map(_in_words, work.answers.get(label, [])))


def _in_words(cell: Cell) -> str:
    """An answer's text, which changes if a picture in it does."""
    sums = (zlib.crc32(content.encode()) for _, content in cell.images.values())
    return cell.source + "".join(f"\n[Pasted image {checksum:08x}]" for checksum in sums)


def _scored(part: Part, verdict: Verdict) -> ExerciseResult:
    # Full marks are exact, and a test's own partial mark is kept to nbgrader's precision.
    places = 2 if part.is_declared else 6
    score = part.points if verdict.credit == 1 else round(verdict.credit * part.points, places)
    advice = {finding.id: finding.advice for finding in verdict.findings}
    said = list(verdict.mistakes), verdict.message, verdict.line, advice
    return ExerciseResult(part.name, verdict.status, float(score), part.points, *said)
