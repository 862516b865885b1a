"""One way of running an answer on the public cases, and what came of it."""

from dataclasses import dataclass, field
from functools import cached_property

from autograder.course.papers import Asked
from autograder.grading.oracle import Oracle
from autograder.notebooks.planning import Moment
from autograder.sandbox.link import Stopped
from autograder.sandbox.replies import Observed
from autograder.student.judging.calls import is_plainly_wrong
from autograder.student.judging.verdict import NOT_ATTEMPTED, Verdict
from autograder.student.key import Key
from autograder.student.probing.clues import Clues

Seen = Observed | Stopped | None  # None if there is no answer


@dataclass(frozen=True)
class Tryout:
    """An answer, as the notebook stands at one moment."""

    asked: Asked
    moment: Moment
    oracle: Oracle  # stands in for earlier exercises
    as_written: bool  # earlier results are not turned into arrays
    public: Seen = None
    clues: Clues = field(default_factory=Clues)

    @cached_property
    def verdict(self) -> Verdict:
        """What the notebook's check would say."""
        return judged(self.asked.public_key, self.public)

    @cached_property
    def passes(self) -> bool:
        """Whether the check would give a tick."""
        return not self._is_plainly_wrong and self.verdict.status == "passed"

    @property
    def fails(self) -> bool:
        """Whether there is an answer, and it does not pass."""
        return self._is_plainly_wrong or self.verdict.status not in ("passed", "not_attempted")

    @property
    def is_right_but_loose(self) -> bool:
        """Whether it passes with lists, say, where later cells expect arrays."""
        outcomes = self.public.outcomes if isinstance(self.public, Observed) else []
        return self.passes and any(outcome.is_loose for outcome in outcomes)

    @cached_property
    def _is_plainly_wrong(self) -> bool:
        """This spares the diagnosis of a tryout that a better one will replace."""
        if not isinstance(self.public, Observed) or self.public.traits.is_stub:
            return False
        return is_plainly_wrong(self.asked.public_key, self.public.outcomes)


def judged(key: Key, seen: Seen) -> Verdict:
    """The verdict on whatever came back from the sandbox."""
    if seen is None:
        return NOT_ATTEMPTED
    if isinstance(seen, Stopped):
        advice = " Does every loop end?" if seen.status == "timed_out" else ""
        return Verdict(seen.status, remarks=(f"Your code {seen}.{advice}",))
    return key.verdict(seen.outcomes, seen.traits)
