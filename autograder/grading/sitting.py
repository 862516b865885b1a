"""Puts a notebook's questions to a student's code, and keeps the best verdict on each.

Each answer is tried where the notebook checks it, so nothing later can take a tick away, and
again wherever it may since have been mended. Only public cases are ever quoted, and they all run
before the first hidden one, so no message can carry a hidden case out.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any, Literal

from autograder.course.papers import Paper
from autograder.grading.conventions import charged_once
from autograder.grading.oracle import Oracle
from autograder.grading.tryouts import Seen, Tryout, judged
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

_Cases = Literal["public", "hidden", "all"]


class Sitting:
    """One student's notebook, tried on one paper."""

    def __init__(self, session: Session, paper: Paper, plan: Plan, step_seconds: float) -> None:
        self._session, self._paper, self._step = session, paper, step_seconds
        self._asked = {name: each for name, each in paper.asked.items() if each.key.cases}
        at_end = [Moment(session.end, lasts=True)]
        self._moments = {name: plan.moments.get(name) or at_end for name in self._asked}
        self._tryouts: defaultdict[str, list[Tryout]] = defaultdict(list)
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
            name: _with_help_noted(verdict, [n for n in tryout.oracle.asked if n in failing])
            for name, (verdict, tryout) in best.items()
        }
        parts = self._paper.template.parts
        return charged_once(verdicts, {n: parts[n].points for n in verdicts if n in parts})

    def _has_tick(self, name: str) -> bool:
        unaided = (each for each in self._tryouts[name] if not each.oracle.asked)
        return self._asked[name].question.earns_a_tick and any(each.passes for each in unaided)

    def _try(self, name: str, moment: Moment) -> None:
        plain = self._tryout(name, moment, Oracle({}))
        made = self._with_help(name, plain) if plain.fails else [plain]
        if moment.is_check and plain.is_right_but_loose:
            is_several = isinstance(plain.asked.key.cases[0].expected, tuple)
            self._session.return_arrays(name, moment.position, is_several)
            self._returns_arrays = True
        is_last = moment.position == max(each.position for each in self._moments[name])
        if is_last and not any(each.passes for each in made):
            made[:2] = self._looked_into(*made[:2])
        # What failed in just the same way before need not be tried on the hidden cases again.
        self._tryouts[name] = [
            earlier
            for earlier in self._tryouts[name]
            if not any(not each.passes and each.verdict == earlier.verdict for each in made)
        ] + made

    def _with_help(self, name: str, plain: Tryout) -> list[Tryout]:
        """A failed tryout and the other ways of running it, the most promising first."""
        made = [plain]
        if (oracle := self._oracle_for(name)).exercises:
            aided = self._tryout(name, plain.moment, oracle)
            made = [aided, plain] if oracle.asked else made
        if self._returns_arrays and not made[0].passes:  # as the first handouts' check left them
            made.append(self._tryout(name, plain.moment, Oracle({}), as_written=True))
        return made

    def _looked_into(self, first: Tryout, *others: Tryout) -> list[Tryout]:
        """With clues to the cause. They quote the code, so they come before any hidden case."""
        first = replace(first, clues=self._clues(first))
        if first.oracle.asked and needs_proof(first.verdict) and not first.clues.repair:
            # It may share a layout with the earlier functions, and be right only with those.
            clues = self._clues(others[0])
            if clues.repair and clues.repair.kind in LAYOUTS:
                return [first, replace(others[0], clues=clues)]
        return [first, *others]

    def _clues(self, tryout: Tryout) -> Clues:
        if not tryout.verdict.budget:
            return Clues()
        key = tryout.asked.public_key
        expected = tuple((case.expected, case.tolerance) for case in key.cases)
        inquiry = {
            "expected": encode(expected, trusted=True),
            "parameters": list(key.parameters),
            "budget": tryout.verdict.budget,
        }
        seen = self._run(tryout, tryout.moment.position, "public", inquiry=inquiry)
        return (isinstance(seen, Observed) and seen.traits.clues) or Clues()

    def _oracle_for(self, name: str) -> Oracle:
        earlier = dict(self._paper.dropped)
        for other, asked in self._asked.items():
            if other == name:
                break
            if not any(tryout.passes for tryout in self._tryouts[other]):
                earlier[other] = asked.question
        answers = {other: question.follow_through() for other, question in earlier.items()}
        return Oracle({other: answer for other, answer in answers.items() if answer})

    def _tryout(
        self, name: str, moment: Moment, oracle: Oracle, as_written: bool = False
    ) -> Tryout:
        tryout = Tryout(self._asked[name], moment, oracle, as_written)
        return replace(tryout, public=self._run(tryout, moment.position, "public"))

    def _run(self, tryout: Tryout, position: int, cases: _Cases, **more: Any) -> Seen:
        """Put some of the cases to the answer, as the notebook stands at a position."""
        key, taken = tryout.asked.key, getattr(tryout.public, "seconds", 0)
        options = {
            "stand_ins": tryout.oracle.known_for((key.name, cases, "inquiry" in more)),
            "as_written": tryout.as_written,
            "forbidden": list(key.forbidden),
            "traits": cases == "public",
        } | more
        probes = [
            c.probe for c in key.cases if cases in ("all", "public" if c.public else "hidden")
        ]
        seconds = PUBLIC_STEPS * self._step + round(HIDDEN_PER_PUBLIC * taken)
        return self._session.probe(key.name, probes, position, seconds, options, tryout.oracle)

    def _best(self, name: str) -> tuple[Verdict, Tryout]:
        tryouts = self._tryouts[name]
        if not self._asked[name].question.earns_a_tick:
            tryouts = _last_word(tryouts)
        results = []
        for tryout in sorted(tryouts, key=lambda each: not each.passes):
            results.append((self._finished(tryout), tryout))
            if results[-1][0].status == "passed":
                break
        # On equal marks, speak of the student's last version, as their own check saw it.
        return max(results, key=lambda pair: (pair[0].credit, pair[1].moment.is_final))

    def _finished(self, tryout: Tryout) -> Verdict:
        """The verdict on all the cases. Going back takes a new child, so the end is tried first."""
        key, public, moment = tryout.asked.key, tryout.public, tryout.moment
        if not isinstance(public, Observed) or public.traits.is_stub:
            return judged(key, public)
        public = replace(public, traits=replace(public.traits, clues=tryout.clues))
        if key.cases[-1].public:
            return self._with_repair(tryout, public, moment.position)
        may_hold = moment.lasts or (tryout.passes and tryout.asked.question.earns_a_tick)
        for position in dict.fromkeys([self._session.end] * may_hold + [moment.position]):
            hidden = self._run(tryout, position, "hidden")
            if isinstance(hidden, Observed):
                hidden = replace(public, outcomes=public.outcomes + hidden.outcomes)
            verdict = self._with_repair(tryout, hidden, position)
            if verdict.status == "passed" or moment.lasts:
                break
        return verdict

    def _with_repair(self, tryout: Tryout, seen: Seen, position: int) -> Verdict:
        """The child only claims a repair. It earns marks by its results, hidden ones included."""
        key, repair = tryout.asked.key, tryout.clues.repair
        if repair and isinstance(seen, Observed) and needs_proof(tryout.verdict):
            how = {"parameters": list(key.parameters), "number": repair.number}
            mended = self._run(tryout, position, "all", repair=how)
            clues = replace(tryout.clues, repaired=getattr(mended, "outcomes", ()))
            seen = replace(seen, traits=replace(seen.traits, clues=clues))
        return judged(key, seen)


def _last_word(tryouts: list[Tryout]) -> list[Tryout]:
    """Those at one moment: the first after the last definition, or else the last, that is valid."""
    valid = [each for each in tryouts if each.verdict.credit] or tryouts
    final = [each.moment for each in valid if each.moment.is_final]
    moment = final[0] if final else valid[-1].moment
    return [each for each in tryouts if each.moment == moment]


def _with_help_noted(verdict: Verdict, earlier: list[str]) -> Verdict:
    if not earlier:
        return verdict
    note = (
        f"This function relies on {quoted(earlier)}, which you have not got right yet. It was "
        "graded with those calls answered correctly, so that one mistake costs marks once."
    )
    return replace(verdict, remarks=(*verdict.remarks, note))
