"""This module shows how a student's percentage for the term is worked out."""

from autograder.gradebook.deadlines import format_time, in_days
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.term_grade import UNGRADED, Counted, TermGrade


def explain_percent(term: TermGrade) -> list[str]:
    """Return a line for each lesson, and then the sum that gives the percentage."""
    counted = {each.lesson: each for each in term.counted}
    lines = []
    for name, sittings in term.sittings.items():
        facts = [
            f"{'' if each == name else f'resit {each}: '}{_describe_score(row)}"
            for each, row in sittings.items()
        ]
        lines.append(f"{name}: {'; '.join(facts)}; {_describe_part(counted.get(name))}")
    if budget := term.settings.slip_days:
        lines.append(f"Slip days used: {term.slip_days_used} of {budget}")
    if ungraded := term.lessons(*UNGRADED):
        return [*lines, f"There is no percentage while {', '.join(ungraded)} has no score."]
    if term.percent is None:
        return [*lines, "There is no percentage, since no lesson counts yet."]
    kept = [each for each in term.counted if not each.is_dropped]
    products = " + ".join(f"{each.weight:g} × {_as_percent(each.share)}" for each in kept)
    weights = sum(each.weight for each in kept)
    limit = ", which is the most" if sum(e.weight * e.share for e in kept) > weights + 1e-9 else ""
    return [*lines, f"({products}) / {weights:g} = {term.percent:g}%{limit}"]


def _describe_score(row: StudentGrade) -> str:
    if row.score is None:
        facts = ["nothing handed in" if row.status == "missing" else row.status.replace("_", " ")]
    else:
        so_far = " so far" if row.status == "needs_marking" else ""
        facts = [f"{row.score:g} of {row.max_score:g}{so_far}"]
    if used := row.timing.slip_days_used:
        facts.append(f"{in_days(used, 'slip day')} used")
    if row.late_penalty:
        facts.append(f"after a late penalty of {row.late_penalty:g}")
    if row.timing.due and not row.is_due and row.status != "excused":
        facts.append(f"not due until {format_time(row.timing.due)}")
    return ", ".join(facts)


def _describe_part(counted: Counted | None) -> str:
    if not counted:
        return "left out"
    if counted.is_dropped:
        return f"{_as_percent(counted.share)}, dropped"
    source = "" if counted.source == counted.lesson else " from the resit"
    return f"{_as_percent(counted.share)}{source}, with weight {counted.weight:g}"


def _as_percent(share: float) -> str:
    return f"{round(100 * share, 2):g}%"
