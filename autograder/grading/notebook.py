"""From a notebook to a scored report: the one scoring rule behind every command."""

import re
import threading
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from autograder.authoring.lesson import Exercise
from autograder.course.catalogue import Assignment, Course
from autograder.errors import UserError
from autograder.grading.marking_copy import marking_copy
from autograder.grading.oracle import Oracle
from autograder.grading.results import ExerciseResult, Graded, Report
from autograder.notebooks.planning import plan
from autograder.notebooks.reading import Cell
from autograder.notebooks.repair import Work
from autograder.sandbox.launcher import Launcher
from autograder.sandbox.limits import REFUSAL
from autograder.sandbox.link import Stopped
from autograder.sandbox.session import Calls, Session
from autograder.student.judging import NOT_ATTEMPTED, Verdict, judge
from autograder.student.key import Key

MAX_NOTES = 30

_per_thread = threading.local()


def launcher_for(course: Course) -> Launcher:
    launchers = vars(_per_thread)
    if str(course.root) not in launchers:
        launchers[str(course.root)] = Launcher(hidden=[course.root])
    launcher: Launcher = launchers[str(course.root)]
    return launcher


def isolation_warning(course: Course) -> str | None:
    """What this system cannot protect; an error if the course requires isolation."""
    if not (missing := launcher_for(course).missing_protections()):
        return None
    lacking = f"This system lacks {'; '.join(missing)}."
    if course.settings.require_isolation:
        raise UserError(f"{lacking} Grade on Linux, or set c.Grader.require_isolation = False.")
    return f"{lacking} Student code is not fully confined."


def grade_work(course: Course, lesson: str, work: Work, path: str) -> Graded:
    assignment = course.assignment(lesson)
    template = assignment.template
    planned = plan(work, template)
    names = list(assignment.keys)
    with Session(launcher_for(course), course.settings, planned.statements, names) as session:
        verdicts = _verdicts(session, assignment)

    faults = session.errors | {n: f"SyntaxError: {e}" for n, e in planned.syntax_errors.items()}
    for name, piece in work.code.items():
        if verdicts[name] is NOT_ATTEMPTED and piece.number in faults:
            message = f"The cell fails before it defines your function. {faults[piece.number]}"
            verdicts[name] = Verdict("raised", message=message)
    skipped = [f"Cell {n} has a syntax error: {e}" for n, e in planned.syntax_errors.items()]
    notes = [*work.notes, *skipped, *session.notes]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"And {len(notes) - MAX_NOTES} more notes."]

    attention = _attention(work, verdicts, notes)
    exercises = [_scored(name, verdicts[name], template.exercises[name]) for name in names]
    score = round(sum(exercise.score for exercise in exercises), 2)
    maximum = template.automatic_points
    report = Report(path, lesson, "graded", score, maximum, notes + attention, exercises)
    texts = {name: piece.cell.source for name, piece in work.code.items()}
    texts |= {name: "\n\n".join(map(_in_words, cells)) for name, cells in work.answers.items()}
    notebook = marking_copy(template, work, report)
    return Graded(
        report, {lesson: notebook}, texts, attention, has_unplaced_text=bool(work.unplaced)
    )


def _attention(work: Work, verdicts: dict[str, Verdict], notes: list[str]) -> list[str]:
    """The reasons why a person should look at this mark."""
    attention = []
    if work.unplaced:
        cells = ", ".join(str(piece.number) for piece in work.unplaced[:10])
        attention.append(f"A written answer is blank, and may be in one of these cells: {cells}.")
    raised = [verdict.message for verdict in verdicts.values() if verdict.status == "raised"]
    if raised and (absent := re.search(r"No module named ('[\w.]+')", " ".join(raised + notes))):
        attention.append(f"Marks may have been lost because the grader lacks {absent[1]}.")
    if any(REFUSAL in message for message in raised):
        attention.append("A function calls an earlier, wrong one in a way that we cannot answer.")
    return attention


def _in_words(cell: Cell) -> str:
    """An answer's text, which changes if a picture in it does."""
    sums = (zlib.crc32(content.encode()) for _, content in cell.images.values())
    return cell.source + "".join(f"\n[Pasted image {checksum:08x}]" for checksum in sums)


def _scored(name: str, verdict: Verdict, points: float) -> ExerciseResult:
    score = round(float(verdict.credit * points), 2)
    mistakes = list(verdict.mistakes)
    return ExerciseResult(name, verdict.status, score, float(points), mistakes, verdict.message)


@dataclass(frozen=True)
class _Attempt:
    """One way of running an exercise: as written, or with earlier ones answered for it."""

    key: Key
    oracle: Oracle
    public: Calls | Stopped | None

    def public_verdict(self) -> Verdict:
        return _judged(self.key.public(), self.public)


def _verdicts(session: Session, assignment: Assignment) -> dict[str, Verdict]:
    def run(key: Key, oracle: Oracle, public: bool) -> Calls | Stopped | None:
        cases = [case.arguments for case in key.cases if case.public == public]
        return session.call(key.name, cases, list(oracle.exercises), oracle)

    def finish(attempt: _Attempt) -> Verdict:
        public = attempt.public
        if not isinstance(public, Calls) or public.traits.is_stub:
            return _judged(attempt.key, public)
        hidden = run(attempt.key, attempt.oracle, public=False)
        if isinstance(hidden, Calls):
            hidden = Calls(public.outcomes + hidden.outcomes, public.traits)
        return _judged(attempt.key, hidden)

    # Only public calls are ever quoted. They all come first, so no message can hold a hidden case.
    plain, helped, failing = {}, {}, dict[str, Exercise]()
    for name, key in assignment.keys.items():
        plain[name] = _Attempt(key, alone := Oracle({}), run(key, alone, public=True))
        verdict = plain[name].public_verdict()
        if verdict.status not in ("passed", "not_attempted") and failing:
            oracle = Oracle(dict(failing))
            attempt = _Attempt(key, oracle, run(key, oracle, public=True))
            if oracle.asked:
                helped[name], verdict = attempt, attempt.public_verdict()
        if verdict.status != "passed":
            failing[name] = assignment.lesson.exercises[name]

    def best(name: str) -> Verdict:
        if name not in helped:
            return finish(plain[name])
        earlier = list(helped[name].oracle.asked)
        aided = _with_help_noted(finish(helped[name]), earlier)
        return (
            aided
            if aided.credit == 1
            else max(aided, finish(plain[name]), key=attrgetter("credit"))
        )

    return {name: best(name) for name in plain}


def _judged(key: Key, calls: Calls | Stopped | None) -> Verdict:
    if calls is None:
        return NOT_ATTEMPTED
    if isinstance(calls, Stopped):
        advice = " Does every loop end?" if calls.status == "timed_out" else ""
        return Verdict(calls.status, message=f"Your function {calls}.{advice}")
    return judge(key, calls.outcomes, calls.traits)


def _with_help_noted(verdict: Verdict, earlier: Sequence[str]) -> Verdict:
    names = " and ".join(f"`{name}`" for name in earlier)
    note = (
        f"This function relies on {names}, which you have not got right yet. It was graded with "
        "those calls answered correctly, so that one mistake costs marks once."
    )
    return replace(verdict, message=f"{verdict.message}\n\n{note}".strip())
