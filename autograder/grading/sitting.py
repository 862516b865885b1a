"""Puts a notebook's questions to a student's code, and keeps the best verdict on each.

Each answer is tried where the notebook checks it, so nothing later can take a tick away, and
again wherever it may since have been mended. Only public cases are ever quoted, and they all run
before the first hidden one, so no message can carry a hidden case out.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from autograder.course.papers import Paper
from autograder.grading.attempts import Attempt, Seen, judged
from autograder.grading.conventions import charged_once
from autograder.grading.oracle import Oracle
from autograder.notebooks.planning import Moment, Plan
from autograder.sandbox.replies import Observed
from autograder.sandbox.session import Session
from autograder.student.judging.calls import needs_proof
from autograder.student.judging.repairs import LAYOUTS
from autograder.student.judging.verdict import Verdict
from autograder.student.probing.clues import Clues
from autograder.student.values.codec import encode
from autograder.student.values.showing import quoted

# The check allows its cases one step. The grader may be slower, and its hidden cases are larger.
PUBLIC_STEPS = 2
HIDDEN_PER_PUBLIC = 10


class Sitting:
    """One student's notebook, tried on one paper."""

    def __init__(self, session: Session, paper: Paper, plan: Plan, step_seconds: float) -> None:
        self._session, self._paper, self._step = session, paper, step_seconds
        self._asked = {name: each for name, each in paper.asked.items() if each.key.cases}
        at_end = [Moment(session.end, lasts=True)]
        self._moments = {name: plan.moments.get(name) or at_end for name in self._asked}
        self._attempts: defaultdict[str, list[Attempt]] = defaultdict(list)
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
            name: _with_help_noted(verdict, [n for n in attempt.oracle.asked if n in failing])
            for name, (verdict, attempt) in best.items()
        }
        parts = self._paper.template.parts
        return charged_once(verdicts, {n: parts[n].points for n in verdicts if n in parts})

    def _has_tick(self, name: str) -> bool:
        unaided = (each for each in self._attempts[name] if not each.oracle.asked)
        return self._asked[name].question.earns_a_tick and any(each.passes for each in unaided)

    def _try(self, name: str, moment: Moment) -> None:
        plain = self._attempt(name, moment, Oracle({}))
        made = self._with_help(name, plain) if plain.fails else [plain]
        if moment.is_check and plain.is_right_but_loose:
            is_several = isinstance(plain.asked.key.cases[0].expected, tuple)
            self._session.return_arrays(name, moment.position, is_several)
            self._returns_arrays = True
        is_last = moment.position == max(each.position for each in self._moments[name])
        if is_last and not any(each.passes for each in made):
            made[:2] = self._looked_into(*made[:2])
        # What failed in just the same way before need not be tried on the hidden cases again.
        self._attempts[name] = [
            earlier
            for earlier in self._attempts[name]
            if not any(not each.passes and each.verdict == earlier.verdict for each in made)
        ] + made

    def _with_help(self, name: str, plain: Attempt) -> list[Attempt]:
        """A failed attempt and the other ways of running it, the most promising first."""
        made = [plain]
        if (oracle := self._oracle_for(name)).exercises:
            aided = self._attempt(name, plain.moment, oracle)
            made = [aided, plain] if oracle.asked else made
        if self._returns_arrays and not made[0].passes:  # as the first handouts' check left them
            made.append(self._attempt(name, plain.moment, Oracle({}), as_written=True))
        return made

    def _looked_into(self, first: Attempt, *others: Attempt) -> list[Attempt]:
        """With clues to the cause. They quote the code, so they come before any hidden case."""
        first = replace(first, clues=self._clues(first))
        if first.oracle.asked and needs_proof(first.verdict) and not first.clues.repair:
            # It may share a layout with the earlier functions, and be right only with those.
            clues = self._clues(others[0])
            if clues.repair and clues.repair.kind in LAYOUTS:
                return [first, replace(others[0], clues=clues)]
        return [first, *others]

    def _clues(self, attempt: Attempt) -> Clues:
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
    ) -> Attempt:
        attempt = Attempt(self._asked[name], moment, oracle, as_written)
        return replace(attempt, public=self._run(attempt, moment.position, public=True))

    def _run(self, attempt: Attempt, position: int, *, public: bool | None, **more: Any) -> Seen:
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

    def _best(self, name: str) -> tuple[Verdict, Attempt]:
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

    def _finished(self, attempt: Attempt) -> Verdict:
        """The verdict on all the cases. Going back takes a new child, so the end is tried first."""
        key, public, moment = attempt.asked.key, attempt.public, attempt.moment
        if not isinstance(public, Observed) or public.traits.is_stub:
            return judged(key, public)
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

    def _with_repair(self, attempt: Attempt, seen: Seen, position: int) -> Verdict:
        """The child only claims a repair. It earns marks by its results, hidden ones included."""
        key, repair = attempt.asked.key, attempt.clues.repair
        if repair and isinstance(seen, Observed) and needs_proof(attempt.verdict):
            how = {"parameters": list(key.parameters), "number": repair.number}
            mended = self._run(attempt, position, public=None, repair=how)
            clues = replace(attempt.clues, repaired=getattr(mended, "outcomes", ()))
            seen = replace(seen, traits=replace(seen.traits, clues=clues))
        return judged(key, seen)


def _last_word(attempts: list[Attempt]) -> list[Attempt]:
    """Those at one moment: the first after the last definition, or else the last, that is valid."""
    valid = [each for each in attempts if each.verdict.credit] or attempts
    final = [each.moment for each in valid if each.moment.is_final]
    moment = final[0] if final else valid[-1].moment
    return [each for each in attempts if each.moment == moment]


def _with_help_noted(verdict: Verdict, earlier: list[str]) -> Verdict:
    if not earlier:
        return verdict
    note = (
        f"This function relies on {quoted(earlier)}, which you have not got right yet. It was "
        "graded with those calls answered correctly, so that one mistake costs marks once."
    )
    return replace(verdict, remarks=(*verdict.remarks, note))
