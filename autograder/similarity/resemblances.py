"""This module gathers students with alike writing into groups, and puts the evidence into words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from autograder.similarity.matching import Comparison, Match, Overlap
from autograder.similarity.writing import ELSEWHERE, Passage, Writing

PUBLISHED = "the published solutions"

_MOST_REASONS = 6
_LONGEST_QUOTE = 90
_WHAT = {"code": "code is", "names": "names are", "comments": "comments are", "prose": "wording is"}

Stretch = tuple[str, bool]  # some text, and whether both sides have it


@dataclass(frozen=True)
class AuthoredWriting:
    """This pairs some writing with who handed it in: one student, or the members of a group."""

    students: list[str]
    writing: Writing
    group: str = ""


@dataclass(frozen=True)
class Pairing:
    """A pairing shows two submissions side by side, with the reasons why they match."""

    sides: tuple[list[str], list[str]]  # the second has no students if it is the solutions
    reasons: list[str]
    places: dict[str, tuple[list[Stretch], list[Stretch]]]


@dataclass(frozen=True)
class Resemblance:
    """A resemblance joins students who are too alike, or one who is too like the solutions."""

    students: list[str]
    pairings: list[Pairing]  # the strongest that join them all

    @property
    def evidence(self) -> list[str]:
        """Return every reason, each with the two sides that it is about."""
        return [
            f"{' and '.join(' + '.join(side) or PUBLISHED for side in pairing.sides)}: {reason}"
            for pairing in self.pairings
            for reason in pairing.reasons
        ]


def find_resemblances(entries: Sequence[AuthoredWriting], published: Writing) -> list[Resemblance]:
    """Return groups of alike classmates, then students like the solutions, each strongest first."""
    if not entries:
        return []
    comparison = Comparison([entry.writing for entry in entries], published)
    joined = DisjointSet(range(len(entries)))
    spanning, like_solutions = [], []
    for match in comparison.find_matches():
        first = entries[match.first]
        if match.second is None:
            pairing = _pair_up(comparison, match, first, AuthoredWriting([], published))
            like_solutions += [Resemblance([student], [pairing]) for student in first.students]
            continue
        second = entries[match.second]
        is_team = first.group and first.group == second.group
        if not is_team and joined.merge(match.first, match.second):
            spanning.append((match.first, _pair_up(comparison, match, first, second)))
    groups: defaultdict[int, list[Pairing]] = defaultdict(list)
    for member, pairing in spanning:
        groups[joined[member]].append(pairing)
    resemblances = []
    for root, pairings in groups.items():
        students = [student for each in joined.subset(root) for student in entries[each].students]
        resemblances.append(Resemblance(sorted(students), pairings))
    return resemblances + like_solutions


def _pair_up(
    comparison: Comparison, match: Match, first: AuthoredWriting, second: AuthoredWriting
) -> Pairing:
    overlaps = comparison.find_overlaps(match.first, match.second)
    places = {}
    for place in dict.fromkeys(overlap.strand[0] for overlap in overlaps):
        shared = {text for each in overlaps if each.strand[0] == place for text in each.fragments}
        left, right = (_highlight_place(side.writing, place, shared) for side in (first, second))
        places[place] = left, right
    weighty = [each for each in overlaps if each.evidence >= overlaps[0].evidence / 10]
    reasons = [_describe_overlap(each, first.writing, bool(second.students)) for each in weighty]
    if first.writing.passages == second.writing.passages:
        reasons.insert(0, "Apart from supplied text, the two are identical.")
    return Pairing((first.students, second.students), reasons[:_MOST_REASONS], places)


def _describe_overlap(overlap: Overlap, writing: Writing, is_classmate: bool) -> str:
    place, kind = overlap.strand
    where = "Outside the answers" if place == ELSEWHERE else f"In {place}"
    aside = ", names aside" if kind == "code" else ""
    others = overlap.holders - (2 if is_classmate else 1)
    if others:
        noun = "others" if others > 1 else "other"
        rarity = f"A typical shared piece is in the work of {others} {noun}."
    else:
        rarity = "Most of what counts is in nobody else's work."
    alike = f"{_WHAT[kind]} {overlap.likeness:.0%} the same{aside}"
    return f"{where}, the {alike}, as in “{_quote_overlap(overlap, writing)}”. {rarity}"


def _quote_overlap(overlap: Overlap, writing: Writing) -> str:
    """Return the longest shared passage, its whole line if it is code, or else the names."""
    place, kind = overlap.strand
    if kind == "names":  # the lines that they stand in may be everyone's
        return ", ".join(sorted(overlap.fragments, key=lambda name: (-len(name), name))[:4])
    stretches = _highlight_place(writing, place, set(overlap.fragments))
    lengths = [len(text) if is_shared else 0 for text, is_shared in stretches]
    longest = lengths.index(max(lengths))
    texts = [text for text, _ in stretches]
    quote = texts[longest]
    if kind == "code":
        before, after = "".join(texts[:longest]), "".join(texts[longest + 1 :])
        quote = before.rpartition("\n")[2] + quote + after.partition("\n")[0]
    quote = " ".join(quote.split())
    return quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE].rstrip()}…"


def _highlight_place(writing: Writing, place: str, shared: set[str]) -> list[Stretch]:
    """Return what was written in one place, split into shared and unshared stretches.

    Of the cells outside the answers, only those with something in common are included.
    """
    stretches: list[Stretch] = []
    for passage in (passage for passage in writing.passages if passage.place == place):
        own = list(_split_stretches(passage, shared))
        if place != ELSEWHERE or len(own) > 1:
            stretches += [("\n\n", False), *own]
    return stretches[1:]


def _split_stretches(passage: Passage, shared: set[str]) -> Iterator[Stretch]:
    """Yield a passage's text as stretches that are by turns unshared and shared."""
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
