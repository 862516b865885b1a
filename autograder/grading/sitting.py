"""Puts a notebook's questions to a student's code, and keeps the best verdict on each.

Each answer is tried where the notebook checks it, so nothing later can take a tick away, and
again wherever it may since have been mended. Only public cases are ever quoted, and they all run
before the first hidden one, so no message can carry a hidden case out.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from autograder.course.papers import Asked, Paper
from autograder.grading.conventions import charged_once
from autograder.grading.oracle import Oracle
from autograder.notebooks.planning import Moment, Plan
from autograder.sandbox.link import Stopped
from autograder.sandbox.replies import Observed
from autograder.sandbox.session import Session
from autograder.student.judging.calls import needs_proof
from autograder.student.judging.repairs import LAYOUTS
from autograder.student.judging.verdict import NOT_ATTEMPTED, Verdict
from autograder.student.key import Key
from autograder.student.probing.clues import Clues
from autograder.student.values.codec import encode

# The check allows its cases one step. The grader may be slower, and its hidden cases are larger.
PUBLIC_STEPS = 2
HIDDEN_PER_PUBLIC = 10


@dataclass(frozen=True)
class _Attempt:
    """One way of running an answer on the public cases."""

    asked: Asked
    moment: Moment
    public: Observed | Stopped | None
    oracle: Oracle  # stands in for earlier exercises
    as_written: bool  # earlier results are not turned into arrays
    clues: Clues = field(default_factory=Clues)

    @cached_property
    def verdict(self) -> Verdict:
        """What the notebook's check would say."""
        return _judged(self.asked.public_key, self.public)

    @property
    def passes(self) -> bool:
        return self.verdict.status == "passed"

    @property
    def is_right_but_loose(self) -> bool:
        outcomes = self.public.outcomes if isinstance(self.public, Observed) else []
        return self.passes and any(outcome.is_loose for outcome in outcomes)


class Sitting:
    """One student's notebook, tried on one paper."""

    def __init__(self, session: Session, paper: Paper, plan: Plan, step_seconds: float) -> None:
        self._session, self._paper, self._step = session, paper, step_seconds
        self._asked = {name: each for name, each in paper.asked.items() if each.key.cases}
        at_end = [Moment(session.end, lasts=True)]
        self._moments = {name: plan.moments.get(name) or at_end for name in self._asked}
        self._attempts: defaultdict[str, list[_Attempt]] = defaultdict(list)
        self._returns_arrays = False

    def verdicts(self) -> dict[str, Verdict]:
        """A verdict for each question that asks anything of the code."""
        schedule = [(moment, name) for name, each in self._moments.items() for moment in each]
        for moment, name in sorted(schedule, key=lambda pair: pair[0].position):
            if not self._has_tick(name):
                self._try(name, moment)
        self._session.reach(self._session.end)
        best = {name: self._best(name) for name in self._asked}
        failing = {name for name, (verdict, _) in best.items() if verdict.status != "passed"}
        verdicts = {
            name: _with_help_noted(
                verdict, [each for each in attempt.oracle.asked if each in failing]
            )
            for name, (verdict, attempt) in best.items()
        }
        parts = self._paper.template.parts
        return charged_once(verdicts, {n: parts[n].points for n in verdicts if n in parts})

    def _has_tick(self, name: str) -> bool:
        unaided = (each for each in self._attempts[name] if not each.oracle.asked)
        return self._asked[name].question.earns_a_tick and any(each.passes for each in unaided)

    def _try(self, name: str, moment: Moment) -> None:
        plain = self._attempt(name, moment, Oracle({}))
        made = [plain]
        if plain.verdict.status not in ("passed", "not_attempted"):
            if (oracle := self._oracle_for(name)).exercises:
                aided = self._attempt(name, moment, oracle)
                made[:0] = [aided] if oracle.asked else []
            if (
                self._returns_arrays and not made[0].passes
            ):  # as the first handouts' check left them
                made.append(self._attempt(name, moment, Oracle({}), as_written=True))
        elif moment.is_check and plain.is_right_but_loose:
            is_several = isinstance(plain.asked.key.cases[0].expected, tuple)
            self._session.return_arrays(name, moment.position, is_several)
            self._returns_arrays = True
        is_last = moment.position == max(each.position for each in self._moments[name])
        if is_last and not any(each.passes for each in made):
            made[:2] = self._looked_into(*made[:2])
        # What failed in just the same way before need not be tried on the hidden cases again.
        repeated = [each.verdict for each in made if not each.passes]
        self._attempts[name] = [
            each for each in self._attempts[name] if each.verdict not in repeated
        ]
        self._attempts[name] += made

    def _looked_into(self, first: _Attempt, *others: _Attempt) -> list[_Attempt]:
        """With clues to the cause. They quote the code, so they come before any hidden case."""
        first = replace(first, clues=self._clues(first))
        if first.oracle.asked and needs_proof(first.verdict) and not first.clues.repair:
            # It may share a layout with the earlier functions, and be right only with those.
            clues = self._clues(others[0])
            if clues.repair and clues.repair.kind in LAYOUTS:
                return [first, replace(others[0], clues=clues)]
        return [first, *others]

    def _clues(self, attempt: _Attempt) -> Clues:
        if not attempt.verdict.budget:
            return Clues()
        key = attempt.asked.public_key
        expected = tuple((case.expected, case.tolerance) for case in key.cases)
        inquiry = {
            "expected": encode(expected, trusted=True),
            "parameters": list(key.parameters),
            "budget": attempt.verdict.budget,
        }
        seen = self._run(attempt, attempt.moment.position, public=True, inquiry=inquiry)
        return (isinstance(seen, Observed) and seen.traits.clues) or Clues()

    def _oracle_for(self, name: str) -> Oracle:
        earlier = dict(self._paper.dropped)
        for other, asked in self._asked.items():
            if other == name:
                break
            if not any(attempt.passes for attempt in self._attempts[other]):
                earlier[other] = asked.question
        answers = {other: question.follow_through() for other, question in earlier.items()}
        return Oracle({other: answer for other, answer in answers.items() if answer})

    def _attempt(
        self, name: str, moment: Moment, oracle: Oracle, as_written: bool = False
    ) -> _Attempt:
        asked = self._asked[name]
        attempt = _Attempt(asked, moment, None, oracle, as_written)
        return replace(attempt, public=self._run(attempt, moment.position, public=True))

    def _run(
        self, attempt: _Attempt, position: int, *, public: bool | None, **more: Any
    ) -> Observed | Stopped | None:
        """Put the public cases to the answer, or the hidden ones, or with None, all of them."""
        key, taken = attempt.asked.key, getattr(attempt.public, "seconds", 0)
        options = {
            "stand_ins": attempt.oracle.known_for((key.name, public, "inquiry" in more)),
            "as_written": attempt.as_written,
            "forbidden": list(key.forbidden),
            "traits": bool(public),
        } | more
        probes = [case.probe for case in key.cases if public in (case.public, None)]
        seconds = PUBLIC_STEPS * self._step + round(HIDDEN_PER_PUBLIC * taken)
        return self._session.probe(key.name, probes, position, seconds, options, attempt.oracle)

    def _best(self, name: str) -> tuple[Verdict, _Attempt]:
        attempts = self._attempts[name]
        if not self._asked[name].question.earns_a_tick:
            attempts = _last_word(attempts)
        results = []
        for attempt in sorted(attempts, key=lambda each: not each.passes):
            results.append((self._finished(attempt), attempt))
            if results[-1][0].status == "passed":
                break
        # On equal marks, speak of the student's last version, as their own check saw it.
        return max(results, key=lambda pair: (pair[0].credit, pair[1].moment.is_final))

    def _finished(self, attempt: _Attempt) -> Verdict:
        """The verdict on all the cases. Going back takes a new child, so the end is tried first."""
        key, public, moment = attempt.asked.key, attempt.public, attempt.moment
        if not isinstance(public, Observed) or public.traits.is_stub:
            return _judged(key, public)
        public = replace(public, traits=replace(public.traits, clues=attempt.clues))
        if key.cases[-1].public:
            return self._with_repair(attempt, public, moment.position)
        may_hold = moment.lasts or (attempt.passes and attempt.asked.question.earns_a_tick)
        for position in dict.fromkeys([self._session.end] * may_hold + [moment.position]):
            hidden = self._run(attempt, position, public=False)
            if isinstance(hidden, Observed):
                hidden = replace(public, outcomes=public.outcomes + hidden.outcomes)
            verdict = self._with_repair(attempt, hidden, position)
            if verdict.status == "passed" or moment.lasts:
                break
        return verdict

    def _with_repair(
        self, attempt: _Attempt, seen: Observed | Stopped | None, position: int
    ) -> Verdict:
        """The child only claims a repair. It earns marks by its results, hidden ones included."""
        key, repair = attempt.asked.key, attempt.clues.repair
        if repair and isinstance(seen, Observed) and needs_proof(attempt.verdict):
            how = {"parameters": list(key.parameters), "number": repair.number}
            mended = self._run(attempt, position, public=None, repair=how)
            clues = replace(attempt.clues, repaired=getattr(mended, "outcomes", ()))
            seen = replace(seen, traits=replace(seen.traits, clues=clues))
        return _judged(key, seen)


def _last_word(attempts: list[_Attempt]) -> list[_Attempt]:
    """Those at one moment: the first after the last definition, or else the last, that is valid."""
    valid = [each for each in attempts if each.verdict.credit] or attempts
    final = [each.moment for each in valid if each.moment.is_final]
    moment = final[0] if final else valid[-1].moment
    return [each for each in attempts if each.moment == moment]


def _judged(key: Key, seen: Observed | Stopped | None) -> Verdict:
    if seen is None:
        return NOT_ATTEMPTED
    if isinstance(seen, Stopped):
        advice = " Does every loop end?" if seen.status == "timed_out" else ""
        return Verdict(seen.status, remarks=(f"Your code {seen}.{advice}",))
    return key.verdict(seen.outcomes, seen.traits)


def _with_help_noted(verdict: Verdict, earlier: list[str]) -> Verdict:
    if not earlier:
        return verdict
    names = " and ".join(f"`{name}`" for name in earlier)
    note = (
        f"This function relies on {names}, which you have not got right yet. It was graded with "
        "those calls answered correctly, so that one mistake costs marks once."
    )
    return replace(verdict, remarks=(*verdict.remarks, note))
