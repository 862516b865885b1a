"""Gathers students with alike writing into groups, and puts the evidence into words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from autograder.similarity.matching import Comparison, Link, Overlap
from autograder.similarity.writing import ELSEWHERE, Passage, Writing

PUBLISHED = "the published solutions"

_MOST_REASONS = 6
_LONGEST_QUOTE = 90
_WHAT = {"code": "code is", "names": "names are", "comments": "comments are", "prose": "wording is"}

Stretch = tuple[str, bool]  # some text, and whether both sides have it


@dataclass(frozen=True)
class Authored:
    """Some writing and who handed it in: one student, or the members of a group submission."""

    students: list[str]
    writing: Writing
    group: str = ""


@dataclass(frozen=True)
class Pairing:
    """Two submissions side by side."""

    sides: tuple[list[str], list[str]]  # the second has no students if it is the solutions
    reasons: list[str]
    places: dict[str, tuple[list[Stretch], list[Stretch]]]


@dataclass(frozen=True)
class Resemblance:
    """Students whose work is too alike, or one whose work is too like the published solutions."""

    students: list[str]
    pairings: list[Pairing]  # the strongest that join them all

    @property
    def evidence(self) -> list[str]:
        """Every reason, with the two whom it is about."""
        return [
            f"{' and '.join(' + '.join(side) or PUBLISHED for side in pairing.sides)}: {reason}"
            for pairing in self.pairings
            for reason in pairing.reasons
        ]


def find(entries: Sequence[Authored], published: Writing) -> list[Resemblance]:
    """The groups of classmates, and then those like the solutions; each strongest first."""
    if not entries:
        return []
    comparison = Comparison([entry.writing for entry in entries], published)
    joined, links, alone = DisjointSet(range(len(entries))), [], []
    for link in comparison.links():
        first = entries[link.first]
        if link.second is None:
            pairing = _pairing(comparison, link, first, Authored([], published))
            alone += [Resemblance([student], [pairing]) for student in first.students]
            continue
        second = entries[link.second]
        is_team = first.group and first.group == second.group
        if not is_team and joined.merge(link.first, link.second):
            links.append((link.first, _pairing(comparison, link, first, second)))
    groups: defaultdict[int, list[Pairing]] = defaultdict(list)
    for member, pairing in links:
        groups[joined[member]].append(pairing)
    return [
        Resemblance(
            sorted(s for each in joined.subset(root) for s in entries[each].students), pairings
        )
        for root, pairings in groups.items()
    ] + alone


def _pairing(comparison: Comparison, link: Link, first: Authored, second: Authored) -> Pairing:
    overlaps = comparison.overlaps(link.first, link.second)
    places = {}
    for place in dict.fromkeys(overlap.strand[0] for overlap in overlaps):
        shared = {text for each in overlaps if each.strand[0] == place for text in each.fragments}
        places[place] = (
            _marked(first.writing, place, shared),
            _marked(second.writing, place, shared),
        )
    weighty = [each for each in overlaps if each.evidence >= overlaps[0].evidence / 10]
    reasons = [_reason(each, first.writing, bool(second.students)) for each in weighty]
    if first.writing.passages == second.writing.passages:
        reasons.insert(0, "Apart from supplied text, the two are identical.")
    return Pairing((first.students, second.students), reasons[:_MOST_REASONS], places)


def _reason(overlap: Overlap, writing: Writing, is_classmate: bool) -> str:
    place, kind = overlap.strand
    where = "Outside the answers" if place == ELSEWHERE else f"In {place}"
    aside = ", names aside" if kind == "code" else ""
    others = overlap.holders - (2 if is_classmate else 1)
    rarity = f"A typical shared piece is in the work of {others} other{'s' * (others > 1)}."
    rarity = rarity if others else "Most of what counts is in nobody else's work."
    alike = f"{_WHAT[kind]} {overlap.likeness:.0%} the same{aside}"
    return f"{where}, the {alike}, as in “{_quote(overlap, writing)}”. {rarity}"


def _quote(overlap: Overlap, writing: Writing) -> str:
    """The longest shared passage; for code, its whole line."""
    place, kind = overlap.strand
    stretches = _marked(writing, place, set(overlap.fragments))
    lengths = [len(text) * is_shared for text, is_shared in stretches]
    longest = lengths.index(max(lengths))
    texts = [text for text, _ in stretches]
    quote = texts[longest]
    if kind in ("code", "names"):
        before, after = "".join(texts[:longest]), "".join(texts[longest + 1 :])
        quote = before.rpartition("\n")[2] + quote + after.partition("\n")[0]
    quote = " ".join(quote.split())
    return quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE].rstrip()}…"


def _marked(writing: Writing, place: str, shared: set[str]) -> list[Stretch]:
    """What was written in one place. Of the other cells, only those with something in common."""
    stretches: list[Stretch] = []
    for passage in (passage for passage in writing.passages if passage.place == place):
        own = list(_stretches(passage, shared))
        if place != ELSEWHERE or len(own) > 1:
            stretches += [("\n\n", False), *own]
    return stretches[1:]


def _stretches(passage: Passage, shared: set[str]) -> Iterator[Stretch]:
    spans: list[list[int]] = []
    for start, end in sorted((f.start, f.end) for f in passage.fragments() if f.text in shared):
        if spans and start <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    done = 0
    for start, end in spans:
        yield from ((passage.text[done:start], False), (passage.text[start:end], True))
        done = end
    yield passage.text[done:], False
