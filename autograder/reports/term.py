"""The term report shows each student's assignments side by side."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.term_grade import TermGrade, to_percent
from autograder.reports.class_report import STRUGGLING
from autograder.reports.feedback import effective_result
from autograder.reports.pages import render_page
from autograder.reports.term_arithmetic import explain_percent

_WEAK = 0.5  # of the points that have been marked
_DROP = 0.25
_RECENT = 2  # lessons
_BELOW_MEDIAN = 5  # percentage points, so that a class in which all do well has no lowest


@dataclass(frozen=True)
class _Habit:
    """A habit is a mistake that is made in more than one assignment."""

    id: str
    advice: str
    counts: dict[str, int]  # of students, by assignment
    repeaters: list[str]


def render_term_page(course: str, students: Sequence[TermGrade]) -> str:
    """Render the term report: who is falling behind, which mistakes persist, and all the marks."""
    settings, percents = students[0].settings, [each.percent for each in students]
    known = [percent for percent in percents if percent is not None]
    return render_page(
        "term.html",
        course=course,
        students=students,
        settings=settings,
        lessons={name: row.max_score for name, row in students[0].rows.items()},
        median=statistics.median(known) if known else None,
        behind=find_falling_behind(students),
        habits=_find_habits(students),
        explain_percent=explain_percent,
    )


def find_falling_behind(
    students: Sequence[TermGrade],
) -> list[tuple[TermGrade, float | None, list[str]]]:
    """Return each such student, lowest first, with their percentage so far and the reasons.

    That percentage leaves out unmarked answers, or a marker's backlog would put everyone here.
    """
    standings = [to_percent(each.count(_share_after_penalty)) for each in students]
    ranked = sorted(each for each in standings if each is not None) or [0]
    median = statistics.median(ranked)
    lowest = min(ranked[(len(ranked) - 1) // 10], median - _BELOW_MEDIAN)
    behind = []
    for student, standing in zip(students, standings):
        concerns = _find_concerns(student)
        if standing is not None and not concerns:
            if standing < 100 * STRUGGLING:
                concerns.append(f"Under {STRUGGLING:.0%} for the term.")
            elif standing <= lowest:
                concerns.append(f"Among the lowest in the class, whose median is {median:.0f}%.")
        if concerns:
            behind.append((student, standing, concerns))
    return sorted(behind, key=lambda each: each[1] or 0)


def _find_concerns(student: TermGrade) -> list[str]:
    """Return the signs in a student's latest lessons that they are falling behind, as sentences."""
    never = datetime.min.replace(tzinfo=UTC)
    firsts = student.first_sittings
    lessons = [name for name, row in firsts.items() if row.is_due]
    if all(firsts[name].timing.class_due for name in lessons):
        lessons.sort(key=lambda name: firsts[name].timing.class_due or never)
    missing, found = student.lessons("missing"), []
    if len(missing) > 1 or set(missing) & set(lessons[-_RECENT:]):
        found.append(f"Nothing handed in for {', '.join(missing)}.")
    earned = ([_share_earned(row) for row in student.sittings[name].values()] for name in lessons)
    shares = [max(known) for each in earned if (known := [s for s in each if s is not None])]
    recent, earlier = _mean(shares[-_RECENT:]), _mean(shares[:-1])
    if shares and recent < _WEAK:
        found.append(f"{recent:.0%} in their latest work.")
    elif shares and shares[-1] <= earlier - _DROP:
        found.append(f"Down from {earlier:.0%} to {shares[-1]:.0%} in their last lesson.")
    return found


def _share_earned(row: StudentGrade) -> float | None:
    """Return the share of the marked points that a student earned, if any were marked.

    Unmarked answers and late penalties are left out, as they do not show what was understood.
    """
    marked = [item for item in row.items if not item.awaits_marker]
    points = sum(item.max_score for item in marked)
    if row.score is None or not points:
        return None
    return sum(item.score or 0 for item in marked) / points


def _share_after_penalty(row: StudentGrade) -> float | None:
    share = _share_earned(row)
    return None if share is None else max(0, share - row.late_penalty / row.max_score)


def _mean(shares: Sequence[float]) -> float:
    return sum(shares) / len(shares) if shares else 0


def _advice_by_mistake(row: StudentGrade) -> dict[str, str]:
    """Return the advice for each of a student's mistakes that no marker has overruled."""
    lost = [item for item in row.items if item.auto_score not in (None, item.max_score)]
    results = [effective_result(row, item) for item in lost if row.score is not None]
    return {id_: advice for each in results if each for id_, advice in each.advice.items()}


def _find_habits(students: Sequence[TermGrade]) -> list[_Habit]:
    habits: dict[str, _Habit] = {}
    for student in students:
        made = defaultdict(list)
        for name, row in student.rows.items():
            for id_, advice in _advice_by_mistake(row).items():
                counts = habits.setdefault(id_, _Habit(id_, advice, {}, [])).counts
                counts[name] = counts.get(name, 0) + 1
                made[id_].append(name)
        for id_, names in made.items():
            if len(names) > 1:
                habits[id_].repeaters.append(student.latest.label)
    lasting = [habit for habit in habits.values() if len(habit.counts) > 1]
    return sorted(lasting, key=lambda h: (-len(h.repeaters), -sum(h.counts.values()), h.id))
