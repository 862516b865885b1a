"""This module picks the files that go beside a student's notebooks, and gives them their names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

Place = tuple[int, int]  # the index of an attempt, newest first, and of a file in it

# What a browser, a file manager, Jupyter or an LMS adds to a name that is already taken.
_COPY_SUFFIX = re.compile(
    r"(?<=.)(-[0-9a-f]{8}(-[0-9a-f]+){4}|-(Copy)?\d+| - Copy| copy( \d+)?| ?\(\d+\))(?=\.\w+$)"
)


def list_former_names(name: str) -> list[str]:
    """Return a file's name and those that it may have had: `a (1)-2.py`, `a (1).py` and `a.py`."""
    shorter = _COPY_SUFFIX.sub("", name)
    return [name] if shorter == name else [name, *list_former_names(shorter)]


def name_files(
    paths: Mapping[Place, PurePosixPath], homes: list[str]
) -> tuple[dict[Place, str], dict[Place, Place]]:
    """Return each file's path from the nearest notebook above it, or else its bare name.

    `homes` are the notebooks' folders. A file in one of those wins over a namesake from elsewhere.
    Namesakes in two of them clash, so also return the file that replaces each one left out.
    """
    deepest_first = sorted(homes, key=len, reverse=True)
    at_home: dict[tuple[int, str], Place] = {}
    strays: dict[tuple[int, str], Place] = {}
    replaced = {}
    for place, path in paths.items():
        if inside := [path.relative_to(h) for h in deepest_first if path.is_relative_to(h)]:
            if (first := at_home.setdefault((place[0], str(inside[0])), place)) != place:
                replaced[place] = first
        else:
            strays.setdefault((place[0], path.name), place)
    return {place: name for (_, name), place in (strays | at_home).items()}, replaced


def restore_names(names: Mapping[Place, str], text: str) -> tuple[dict[str, Place], list[str]]:
    """Return the files by the names under which `text` uses them, and any review flags.

    Of several files for one name, the newest attempt's wins. Within an attempt, it is the one that
    has that very name, as it would be in Jupyter, or else the latest copy.
    """
    rivals: dict[str, list[Place]] = defaultdict(list)
    for place, name in names.items():
        used = (each for each in list_former_names(name) if is_used(each, text))
        rivals[next(used, name)].append(place)
    found, flags = {}, []
    for name, places in rivals.items():
        best = max(places, key=lambda at: (-at[0], names[at] == name, *_read_numbers(names[at])))
        found[name] = best
        if others := {names[at]: at for at in places if at != best and at[0] == best[0]}:
            found |= others
            flags.append(
                f"{names[best]} was used as {name}, but there is also {', '.join(others)}."
            )
    return found, flags


def is_used(name: str, text: str) -> bool:
    """Return whether a text names a file, imports it, or builds names like it in a loop."""
    path = PurePosixPath(name)
    patterns = [re.escape(path.name)]
    if path.suffix == ".py":
        patterns.append(rf"(import|from|run)\b.*\b{re.escape(path.stem)}")
    if numbered := re.fullmatch(r"(.+-)\d+", path.stem):
        patterns.append(rf"""{re.escape(numbered[1])}[{{%*?\["'].*""")
    return any(re.search(rf"(?<![\w-]){pattern}(?![\w-])", text) for pattern in patterns)


def _read_numbers(name: str) -> Iterator[int]:
    """Yield the numbers in a name, which are highest in the latest copy."""
    return map(int, re.findall(r"\d{1,9}", name))
