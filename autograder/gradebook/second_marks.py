"""This module keeps the sample of answers that the lead marker marks a second time.

A second mark is stored beside a copy of the first, apart from nbgrader's rows, and so does not
count. To make it count, the lead marker gives it as an ordinary mark.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from autograder.gradebook.manual_marks import Answer, MarkReader
from autograder.gradebook.mark_editor import EditConflict, MarkEditor, require_valid
from autograder.gradebook.mark_history import now
from autograder.gradebook.rubrics import ManualMark
from autograder.gradebook.tables import SECOND_MARKS, replace_rows, rows_of
from autograder.grading.results import AnswerDigests


@dataclass(frozen=True)
class SampledAnswer:
    """A sampled answer has its first mark and, once that is given, its second."""

    answer: Answer  # with the mark that counts now
    drawn_digest: str  # a regrade can change the answer's digest and yet keep its mark
    first_marker: str
    first: ManualMark
    second_marker: str = ""
    second: ManualMark = ManualMark()


def read_sample(marks: MarkReader, answers: Sequence[Answer]) -> list[SampledAnswer]:
    """Return those of the answers that are in the sample. One that has changed since is not."""
    rows = defaultdict(list)
    for part in {each.part for each in answers}:
        for row in rows_of(marks.database, SECOND_MARKS, cell_id=marks.cells[part][0]):
            rows[part, row.submission_id].append(row)
    sample = []
    for answer in answers:
        for row in rows.get((answer.part, answer.submission), []):
            if AnswerDigests(*row.marks["digests"]).matches(answer.seen.digests):
                sample.append(_build_sampled(answer, row))
                break
    return sample


def draw_sample(editor: MarkEditor, size: int) -> int:
    """Draw up to `size` more of each other marker's marks on each part, and return how many."""
    marks = editor.marks
    answers = marks.answers_to([n for n, part in marks.outline.parts.items() if part.is_manual])
    taken = {each.answer.grade_id for each in read_sample(marks, answers)}
    pools = defaultdict(list)
    for each in answers:
        if each.scorer not in ("", editor.marker) and each.grade_id not in taken:
            pools[each.part, each.scorer].append(
                SampledAnswer(each, each.digest, each.scorer, each.mark)
            )
    drawn = [x for pool in pools.values() for x in random.sample(pool, min(size, len(pool)))]
    _store(marks, drawn)
    return len(drawn)


def set_second_mark(
    editor: MarkEditor, part: str, seen: dict[str, str], old: ManualMark, new: ManualMark
) -> None:
    """Change a second mark from `old` to `new`. `seen` is as for `MarkEditor.set_mark`."""
    sample = read_sample(editor.marks, editor.read_unchanged(part, seen))
    if len(sample) != len(seen) or any(each.second not in (old, new) for each in sample):
        raise EditConflict("This second mark has just been changed in another window.")
    require_valid(old, new, editor.marks.outline.parts[part].points)
    _store(editor.marks, [replace(x, second_marker=editor.marker, second=new) for x in sample])


def _build_sampled(answer: Answer, row: Any) -> SampledAnswer:
    stored = row.marks
    first, second = (ManualMark.from_json(stored[name]) for name in ("first", "second"))
    first_marker, second_marker = stored["first_marker"], stored["second_marker"]
    if not second_marker and answer.scorer:  # until it is second-marked, its marker may revise it
        first_marker, first = answer.scorer, answer.mark
    return SampledAnswer(answer, row.digest, first_marker, first, second_marker, second)


def _store(marks: MarkReader, sample: Sequence[SampledAnswer]) -> None:
    rows = [
        {
            "submission_id": each.answer.submission,
            "cell_id": marks.cells[each.answer.part][0],
            "digest": each.drawn_digest,
            "marks": {
                "digests": each.answer.seen.digests,
                "first_marker": each.first_marker,
                "first": asdict(each.first),
                "second_marker": each.second_marker,
                "second": asdict(each.second),
                "time": now().isoformat(),
            },
        }
        for each in sample
    ]
    replace_rows(marks.database, SECOND_MARKS, rows)
