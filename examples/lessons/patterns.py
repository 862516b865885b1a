"""A kind of question of the course's own: a regular expression, tried on texts."""

import re
from dataclasses import dataclass

from autograder.exercises import Key, Probe, Question, Step, Verdict


def matches(pattern, text):
    """This runs in the student's process, so a slow pattern is stopped like any slow code."""
    return re.fullmatch(pattern, text) is not None


def judge(key, outcomes, traits):
    """The handout carries this function's source, for the notebook's check."""
    for case, outcome in zip(key.cases, outcomes):
        if outcome.error:
            return Verdict.wrong(f"`{key.name}` must be a regular expression, in quotes.")
        if outcome.value != case.expected:
            wanted = "should match" if case.expected == [True] else "should not match"
            text = repr(case.name) if case.public else "a text that the check does not try"
            return Verdict.wrong(*key.mistakes_in(outcomes), f"Your pattern {wanted} {text}.")
    return Verdict.right()


@dataclass
class Pattern(Question):
    name: str
    reference: str
    public: list[str]
    hidden: list[str]

    def key(self, seed):
        cases = tuple(
            self.case(text, Probe(steps=(Step("apply", "match", (matches, text)),)), public)
            for texts, public in ((self.public, True), (self.hidden, False))
            for text in texts
        )
        return Key(self.name, judge, cases, self.symptoms(cases))
