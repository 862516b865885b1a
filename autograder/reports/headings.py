"""What people call the parts of a lesson: "Question 1", where the gradebook says `q_limits`."""

import functools
import re
from collections import Counter

from markupsafe import Markup

from autograder.notebooks.outline import Outline
from autograder.notebooks.template import Part
from autograder.reports.typesetting import shared_prose

_TITLE = r"(?P<title>(?:Question|Exercise|Problem|Task|Part) (?:\d+(?:\.\d+)*[a-z]?|[A-Z]))\b"
_OPENING = re.compile(rf"[\s#*_-]*{_TITLE}")
# An opening that says no more than the heading does, such as "**Question 1 (2 points).**".
_ONLY_A_TITLE = re.compile(rf"\A[\s-]*(\*\*|#+ ){_TITLE}( \([\d.]+ \w+\))?[.:]?(\*\*|\n)")
_LAYOUT = re.compile(r"</?(div|span|font|center|p|b|i|em|strong)\b[^<>$]*>|<!--.*?-->", re.DOTALL)


@functools.lru_cache(maxsize=16)
def headings(outline: Outline) -> dict[str, str]:
    """By part: the title that its question opens with, or else its number or its name."""
    found: dict[str, str] = {}
    for notebook in outline.templates:
        parts = [part for part in outline.parts.values() if part.notebook == notebook]
        opening = f"{notebook}: " if len(outline.templates) > 1 else ""
        found |= {name: opening + title for name, title in _titles(parts).items()}
    return found


def question(part: Part) -> Markup:
    """What a part asks, typeset, without the title that its heading has."""
    return _question(part.prompt)


@functools.lru_cache(maxsize=256)
def _question(prompt: str) -> Markup:
    return shared_prose(_ONLY_A_TITLE.sub("", _LAYOUT.sub("", prompt)).strip())


def _titles(parts: list[Part]) -> dict[str, str]:
    titles, counts = {}, Counter[bool]()
    for part in parts:
        counts[part.by_hand] += 1
        name = part.name.rpartition("/")[2]
        if opening := _OPENING.match(part.prompt):
            titles[part.name] = opening["title"]
        elif part.by_hand:
            titles[part.name] = f"Question {counts[True]}"
        else:  # nbgrader makes up an id where the author gives none
            titles[part.name] = f"Test {counts[False]}" if name.startswith("cell-") else name
    used = Counter(titles.values())
    return {
        name: title if used[title] == 1 else f"{title} ({name.rpartition('/')[2]})"
        for name, title in titles.items()
    }
