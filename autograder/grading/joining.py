"""Makes one report of the marks for a submission's notebooks."""

from dataclasses import replace

from autograder.grading.marking_copy import marking_copy
from autograder.grading.notebook import Marked
from autograder.grading.results import Graded, Report
from autograder.notebooks.outline import Outline


def joined(outline: Outline, sheets: dict[str, Marked], doubts: list[str], path: str) -> Graded:
    """`doubts` are about the choice of files, so they belong to no one notebook."""
    results, notes, attention = [], list(doubts), []
    texts, copies = dict[str, str](), {}
    for name, sheet in sheets.items():
        prefix = f"{name}: " if len(sheets) > 1 else ""
        results += [replace(r, name=outline.full_name(name, r.name)) for r in sheet.results]
        notes += [prefix + note for note in sheet.notes]
        attention += [prefix + reason for reason in sheet.attention]
        texts |= {outline.full_name(name, part): text for part, text in sheet.texts.items()}
        said = [*doubts, *sheet.notes, *sheet.attention]
        copies[name] = marking_copy(outline.templates[name], sheet.work, sheet.results, said)
    score = float(round(sum(result.score for result in results), 6))
    maximum = float(sum(outline.automatic.values()))
    report = Report(path, outline.name, "graded", score, maximum, notes + attention, results)
    notices = list(dict.fromkeys(notice for sheet in sheets.values() for notice in sheet.notices))
    is_unplaced = any(sheet.work.unplaced for sheet in sheets.values())
    return Graded(report, copies, texts, doubts + attention, is_unplaced, warnings=notices)


def with_strangers(graded: Graded, outline: Outline, names: list[str], has_work: bool) -> Graded:
    """Where answers are missing, they may be in another file that came with the notebook."""
    is_skipped = any(each.status == "not_attempted" for each in graded.report.exercises)
    written = {name for name, part in outline.parts.items() if part.by_hand}
    if not (names and (is_skipped or written - graded.texts.keys())):
        return graded
    listed = ", ".join(names[:5])
    if not (has_work or graded.report.score):
        note = f"The notebook is blank, and the work may be in {listed}, which cannot be graded."
        report = replace(graded.report, status="unreadable", score=None, notes=[note], exercises=[])
        return Graded(report, graded.notebooks, attention=[note])
    note = f"Some answers are blank, and may be in {listed}."
    report = replace(graded.report, notes=[*graded.report.notes, note])
    return replace(
        graded, report=report, attention=[*graded.attention, note], has_unplaced_text=True
    )
