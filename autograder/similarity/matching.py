"""This module decides whose writing is too alike.

Evidence is measured in shared words that nobody else in the class has.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from autograder.similarity.fragments import FragmentKind
from autograder.similarity.writing import Strand, Writing

Matrix = NDArray[np.float32]  # a value for each pair of students
Counts = NDArray[np.int_]  # how many students have each fragment

# docs/copying.md explains these, and `python -m benchmarks.copying` measures a change to them.
_LEAST_EVIDENCE = 14
_SHORT = 150  # fragments; students who share fewer can be alike all through by chance
_MARGIN = 150  # divided by the number of classmates, this adds to the evidence needed
_WELL_KNOWN_CLASS = 100  # in a smaller one, code that looks rare may be an idiom
_LEAST_PUBLISHED = 24
_SHORTEST = {"prose": 24, "comments": 12}  # fragments, to count as the published wording
_ALIKE = (0.15, 0.45)  # a strand counts for nothing below this likeness, and in full above
_ALIKE_PUBLISHED = (0.35, 0.6)


@dataclass(frozen=True)
class Overlap:
    """An overlap is what two students share in one strand."""

    strand: Strand
    fragments: frozenset[str]  # those that count
    likeness: float  # from 0 to 1
    holders: int  # how many students have a typical one of them
    evidence: float


@dataclass(frozen=True)
class Match:
    """A match is a pair of writings that are too alike, given by their indices.

    `second` is None for the published solutions.
    """

    first: int
    second: int | None
    strength: float  # the evidence, as a multiple of what is needed


class Comparison:
    """A comparison weighs each student's writing against every other's and the solutions."""

    def __init__(self, writings: Sequence[Writing], published: Writing) -> None:
        self._writings, self._published = writings, published
        self._size = len(writings)
        self._holders: defaultdict[Strand, Counter[str]] = defaultdict(Counter)
        for writing in writings:
            for strand, fragments in writing.strands.items():
                self._holders[strand].update(fragments)
        self._worth_by_kind = _worth_by_kind(self._holders, self._size)
        # A line is not rare for standing in an unusual place, if the class has it in another.
        self._anywhere = Counter[str]()
        for holders in self._holders.values():
            self._anywhere.update(holders)  # a writing has each fragment in only one strand
        self._in_solutions = {text for texts in published.strands.values() for text in texts}
        code = self._sum_evidence(strand for strand in self._holders if strand[1] != "prose")
        prose = self._sum_evidence(strand for strand in self._holders if strand[1] == "prose")
        self._usual_code = _usual_score(code[0])
        # Prose of one's own does not hide copied code, if the class is large enough to tell.
        by_code = _trust_in_rarity(self._size) ** 2 * self._strength(code)
        self._strengths = np.maximum(by_code, self._strength(code + prose))

    def find_matches(self) -> list[Match]:
        """Return the pairs that have enough evidence, strongest first."""
        pairs = np.argwhere(np.triu(self._strengths, 1) >= 1).tolist()
        matches = [Match(a, b, float(self._strengths[a, b])) for a, b in pairs]
        matches += [Match(a, None, self._published_strength(a)) for a in range(self._size)]
        return sorted((m for m in matches if m.strength >= 1), key=lambda m: -m.strength)

    def find_overlaps(self, first: int, second: int | None) -> list[Overlap]:
        """Return the evidence behind a match, weightiest first."""
        return sorted(self._weigh_overlaps(first, second), key=lambda overlap: -overlap.evidence)

    def _sum_evidence(self, strands: Iterable[Strand]) -> Matrix:
        """Return two matrices: each pair's evidence in these strands, and its shared fragments."""
        totals = np.zeros((2, self._size, self._size), np.float32)
        for strand in sorted(strands):
            holders = self._holders[strand]
            vectoriser = CountVectorizer(analyzer=list, vocabulary=list(holders), dtype=np.float32)
            has = vectoriser.transform(each.strands.get(strand, ()) for each in self._writings)
            # Two students who each wrote, or took, the published answer did not take each other's.
            weights = self._weights(strand[1], self._count_holders(holders))
            weights *= [text not in self._in_solutions for text in holders]
            shared = (has @ has.T).toarray()
            rare = (has.multiply(weights.astype(np.float32)).tocsr() @ has.T).toarray()
            totals[0] += rare * _ramp(_cosines(shared), *_ALIKE)
            totals[1] += shared
        return totals

    def _count_holders(self, fragments: Iterable[str]) -> Counts:
        """Return how many students have each of these fragments, anywhere in their work."""
        return np.array([self._anywhere[text] for text in fragments], int)

    def _weights(self, kind: FragmentKind, holders: Counts) -> NDArray[np.float64]:
        """Return each fragment's weight: most if only two have it, and nothing if a crowd has."""
        crowd = min(self._size + 1.0, 4 + self._size / (3 if kind == "prose" else 25))
        rarity = np.log(crowd / np.maximum(holders, 2)) / math.log(max(crowd, 3) / 2)
        return np.asarray(self._worth_by_kind[kind] * np.maximum(rarity, 0))

    def _published_weights(self, kind: FragmentKind, holders: Counts) -> NDArray[np.float64]:
        """Return the weights of fragments that are shared with the published solutions.

        Published prose counts however many took it, but one stock answer is too little for a match.
        """
        if len(holders) < _SHORTEST.get(kind, 0):  # so little can be put in only a few ways
            return np.zeros(len(holders))
        if kind != "prose":
            return self._weights(kind, holders + 1)
        is_stock = np.median(holders) > max(2, self._size / 10)
        most = 0.6 * _LEAST_PUBLISHED / len(holders) if is_stock else math.inf
        return np.full(len(holders), min(self._worth_by_kind[kind], most))

    def _strength(self, totals: Matrix) -> Matrix:
        """Return each pair's evidence as a multiple of what is needed.

        Long submissions need more, and those that are alike all through need less.
        """
        evidence, shared = totals
        lengths = np.sqrt(shared.diagonal() / max(1, np.median(shared.diagonal())))
        chance = self._chance(_usual_score(evidence) * np.maximum(np.outer(lengths, lengths), 1))
        likeness = _cosines(shared)
        relief = 0.2 + 0.8 * np.minimum((1.05 - likeness) / (1.05 - _usual_score(likeness)), 1)
        least = _LEAST_EVIDENCE * np.maximum(relief, _SHORT / np.maximum(shared, _SHORT))
        return np.asarray(evidence / (least + relief * chance))

    def _chance(self, usual: Matrix | float) -> Matrix:
        """Return the evidence that an honest pair may have by luck.

        It is more in a small class, which says less about what is rare.
        """
        times_usual = min(4.5, 1.8 + 90 / self._size)
        return np.asarray(times_usual * usual + _MARGIN / max(2, self._size - 1), np.float32)

    def _published_strength(self, first: int) -> float:
        """Return the strength of a student's match with the published solutions.

        Code needs far more evidence than prose, since honest students write the model's code too.
        """
        for_code = 2 * float(_LEAST_EVIDENCE + self._chance(self._usual_code))
        return sum(
            overlap.evidence / (_LEAST_PUBLISHED if overlap.strand[1] in _SHORTEST else for_code)
            for overlap in self._weigh_overlaps(first, None)
        )

    def _weigh_overlaps(self, first: int, second: int | None) -> Iterator[Overlap]:
        other = self._published if second is None else self._writings[second]
        for strand, own in self._writings[first].strands.items():
            shared = set(own).intersection(other.strands.get(strand, ()))
            likeness = len(shared) / math.sqrt(len(own) * len(other.strands.get(strand, "-")))
            low, high = _ALIKE_PUBLISHED if second is None else _ALIKE
            if likeness <= low:
                continue
            if second is not None:
                shared -= self._in_solutions
            holders = self._count_holders(shared)
            weigh = self._published_weights if second is None else self._weights
            worth = weigh(strand[1], holders)
            if evidence := float(worth.sum() * _ramp(likeness, low, high)):
                counted = frozenset(text for text, each in zip(shared, worth) if each)
                typical = int(np.median(holders[worth > 0]))
                yield Overlap(strand, counted, likeness, typical, evidence)


def _worth_by_kind(holders: Mapping[Strand, Counter[str]], size: int) -> dict[FragmentKind, float]:
    """Return what a fragment is worth if only two have it. Code counts more if it varies more."""
    counts = [n for (_, kind), held in holders.items() if kind == "code" for n in held.values()]
    originality = counts.count(1) / max(1, sum(counts))
    code = _trust_in_rarity(size) * (0.3 + originality)
    return {"prose": 0.5, "comments": 0.5, "code": code, "names": 2 * code}  # two runs to a word


def _trust_in_rarity(size: int) -> float:
    """Return how far, from 0 to 1, a class of this size shows which code is rare."""
    return min(1, math.log(size + 1, _WELL_KNOWN_CLASS))


def _ramp(likeness: Matrix | float, low: float, high: float) -> Matrix:
    """Return 0 below `low` and 1 above `high`, rising evenly between them."""
    return np.asarray(np.clip((likeness - low) / (high - low), 0, 1))


def _cosines(shared: Matrix) -> Matrix:
    """Return each pair's cosine similarity, given the number of fragments that each pair shares."""
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1))
    return np.asarray(shared / lengths / lengths[:, None])


def _usual_score(pairs: Matrix) -> float:
    """Return a typical student's score with their second closest classmate.

    The closest is passed over, since it may be a copy.
    """
    if len(pairs) < 4:
        return 0
    others = pairs.copy()
    np.fill_diagonal(others, 0)
    others.partition(-2)
    return float(np.median(others[:, -2]))
