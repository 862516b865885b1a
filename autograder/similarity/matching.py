"""Decides whose writing is too alike. Evidence is counted in words that nobody else has."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from autograder.similarity.fragments import FragmentKind
from autograder.similarity.writing import Strand, Writing

Matrix = NDArray[np.float32]

# docs/copying.md explains these, and `python -m benchmarks.copying` measures a change to them.
_LEAST_EVIDENCE = 14
_SHORT = 150  # fragments; students who share fewer can be alike all through by chance
_DOUBT = 150  # divided by the number of classmates
_WELL_KNOWN_CLASS = 100  # in a smaller one, code that looks rare may be an idiom
_LEAST_PUBLISHED = 24
_SHORTEST = {"prose": 24, "comments": 12}  # fragments, to count as the published wording
_ALIKE = (0.15, 0.45)  # a strand counts for nothing below this likeness, and in full above
_ALIKE_PUBLISHED = (0.35, 0.6)


@dataclass(frozen=True)
class Overlap:
    """What two students share in one strand."""

    strand: Strand
    fragments: frozenset[str]  # those that count
    likeness: float  # from 0 to 1
    holders: int  # how many students have a typical one of them
    evidence: float


@dataclass(frozen=True)
class Link:
    """A pair that is too alike, by position. `second` is None for the published solutions."""

    first: int
    second: int | None
    strength: float  # the evidence, as a multiple of what is needed


class Comparison:
    """Each student's writing against every other's, and against the published solutions."""

    def __init__(self, writings: Sequence[Writing], published: Writing) -> None:
        self._writings, self._published, self._size = writings, published, len(writings)
        self._holders: defaultdict[Strand, Counter[str]] = defaultdict(Counter)
        for strand, fragments in (item for writing in writings for item in writing.strands.items()):
            self._holders[strand].update(fragments)
        self._worths = _worths(self._holders, self._size)
        code = self._totals(strand for strand in self._holders if strand[1] != "prose")
        prose = self._totals(strand for strand in self._holders if strand[1] == "prose")
        self._usual_code = _usual(code[0])
        # Prose of one's own does not hide copied code, if the class is large enough to tell.
        by_code = _trust(self._size) ** 2 * self._strength(code)
        self._strengths = np.maximum(by_code, self._strength(code + prose))

    def links(self) -> list[Link]:
        """Whatever has enough evidence, strongest first."""
        pairs = np.argwhere(np.triu(self._strengths, 1) >= 1).tolist()
        links = [Link(a, b, float(self._strengths[a, b])) for a, b in pairs]
        links += [Link(a, None, self._like_published(a)) for a in range(self._size)]
        return sorted((link for link in links if link.strength >= 1), key=lambda x: -x.strength)

    def overlaps(self, first: int, second: int | None) -> list[Overlap]:
        """The evidence behind a link, weightiest first."""
        return sorted(self._overlaps(first, second), key=lambda overlap: -overlap.evidence)

    def _totals(self, strands: Iterable[Strand]) -> Matrix:
        """For every pair, the evidence and the number of shared fragments in these strands."""
        totals = np.zeros((2, self._size, self._size), np.float32)
        for strand in sorted(strands):
            holders = self._holders[strand]
            vectoriser = CountVectorizer(analyzer=list, vocabulary=list(holders), dtype=np.float32)
            has = vectoriser.transform(each.strands.get(strand, ()) for each in self._writings)
            # Two students who each wrote, or took, the published answer did not take each other's.
            published = set(self._published.strands.get(strand, ()))
            weights = self._weights(strand[1], np.array(list(holders.values())))
            weights *= [text not in published for text in holders]
            shared = (has @ has.T).toarray()
            rare = (has.multiply(weights.astype(np.float32)).tocsr() @ has.T).toarray()
            totals[0] += rare * _ramp(_cosines(shared), *_ALIKE)
            totals[1] += shared
        return totals

    def _weights(self, kind: FragmentKind, holders: NDArray[np.int_]) -> NDArray[np.float64]:
        """A shared fragment counts most if only two have it, and for nothing if a crowd has."""
        crowd = min(self._size + 1.0, 4 + self._size / (3 if kind == "prose" else 25))
        rarity = np.log(crowd / np.maximum(holders, 2)) / math.log(max(crowd, 3) / 2)
        return np.asarray(self._worths[kind] * np.maximum(rarity, 0))

    def _published_weights(
        self, kind: FragmentKind, holders: NDArray[np.int_]
    ) -> NDArray[np.float64]:
        """Published prose counts however many took it, but one stock answer is too little."""
        if len(holders) < _SHORTEST.get(kind, 0):  # so little can be put in only a few ways
            return np.zeros(len(holders))
        if kind != "prose":
            return self._weights(kind, holders + 1)
        is_stock = np.median(holders) > max(2, self._size / 10)
        most = 0.6 * _LEAST_PUBLISHED / len(holders) if is_stock else math.inf
        return np.full(len(holders), min(self._worths[kind], most))

    def _strength(self, totals: Matrix) -> Matrix:
        """Evidence over what is needed: more for long work, less for work alike all through."""
        evidence, shared = totals
        lengths = np.sqrt(shared.diagonal() / max(1, np.median(shared.diagonal())))
        chance = self._chance(_usual(evidence) * np.maximum(np.outer(lengths, lengths), 1))
        likeness = _cosines(shared)
        relief = 0.2 + 0.8 * np.minimum((1.05 - likeness) / (1.05 - _usual(likeness)), 1)
        least = _LEAST_EVIDENCE * np.maximum(relief, _SHORT / np.maximum(shared, _SHORT))
        return np.asarray(evidence / (least + relief * chance))

    def _chance(self, usual: Matrix | float) -> Matrix:
        """What an honest pair may share by luck. A small class says less about what is rare."""
        times_usual = min(4.5, 1.8 + 90 / self._size)
        return np.asarray(times_usual * usual + _DOUBT / max(2, self._size - 1), np.float32)

    def _like_published(self, first: int) -> float:
        """The model's code is what honest students write too, so it needs far more."""
        for_code = 2 * float(_LEAST_EVIDENCE + self._chance(self._usual_code))
        return sum(
            overlap.evidence / (_LEAST_PUBLISHED if overlap.strand[1] in _SHORTEST else for_code)
            for overlap in self._overlaps(first, None)
        )

    def _overlaps(self, first: int, second: int | None) -> Iterator[Overlap]:
        other = self._published if second is None else self._writings[second]
        for strand, own in self._writings[first].strands.items():
            shared = set(own).intersection(other.strands.get(strand, ()))
            likeness = len(shared) / math.sqrt(len(own) * len(other.strands.get(strand, "-")))
            low, high = _ALIKE_PUBLISHED if second is None else _ALIKE
            if likeness <= low:
                continue
            if second is not None:
                shared -= set(self._published.strands.get(strand, ()))
            holders = np.array([self._holders[strand][text] for text in shared], int)
            weigh = self._published_weights if second is None else self._weights
            worth = weigh(strand[1], holders)
            if evidence := float(worth.sum() * _ramp(likeness, low, high)):
                counted = frozenset(text for text, each in zip(shared, worth) if each)
                typical = int(np.median(holders[worth > 0]))
                yield Overlap(strand, counted, likeness, typical, evidence)


def _worths(holders: Mapping[Strand, Counter[str]], size: int) -> dict[FragmentKind, float]:
    """What a fragment is worth if only two have it. Code counts for more where it varies more."""
    counts = [n for (_, kind), held in holders.items() if kind == "code" for n in held.values()]
    originality = counts.count(1) / max(1, sum(counts))
    code = _trust(size) * (0.3 + originality)
    return {"prose": 0.5, "comments": 0.5, "code": code, "names": 2 * code}  # two runs to a word


def _trust(size: int) -> float:
    return min(1, math.log(size + 1, _WELL_KNOWN_CLASS))


def _ramp(likeness: Matrix | float, low: float, high: float) -> Matrix:
    return np.asarray(np.clip((likeness - low) / (high - low), 0, 1))


def _cosines(shared: Matrix) -> Matrix:
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1))
    return np.asarray(shared / lengths / lengths[:, None])


def _usual(pairs: Matrix) -> float:
    """A typical student's score with their second closest classmate: the closest may be a copy."""
    if len(pairs) < 4:
        return 0
    others = pairs.copy()
    np.fill_diagonal(others, 0)
    others.partition(-2)
    return float(np.median(others[:, -2]))
