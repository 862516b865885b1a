"""Blackboard's download."""

import re
from dataclasses import replace
from datetime import datetime, tzinfo
from os.path import commonprefix

from autograder.integrations.lms.archive import Entry
from autograder.integrations.lms.claims import Claim, Placements, text_of

FILE_NAME = re.compile(r"(.+?_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")


def place(entries: list[Entry], lesson: str, zone: tzinfo) -> Placements:
    """Both halves of <Assignment>_<username> may hold underscores; a receipt tells them apart."""
    matches = [FILE_NAME.fullmatch(entry.file.name) for entry in entries]
    names, titles = {}, set()
    for entry, match in zip(entries, matches):
        if match and not match[3]:
            line = re.search(r"^Name: *(.*) \((.+)\)\s*$", text_of(entry.file), re.MULTILINE)
            if line and match[1].endswith(f"_{line[2]}"):
                names[match[1]] = line[1]
                titles.add(match[1].removesuffix(line[2]))
    shared = commonprefix([match[1][:-1] for match in matches if match])
    shared = shared[: shared.rfind("_") + 1]

    def claim(entry: Entry, match: re.Match[str] | None) -> Claim | str:
        if not match:
            return "not named as Blackboard names a submission"
        try:
            time = datetime.strptime(match[2], "%Y-%m-%d-%H-%M-%S").replace(tzinfo=zone)
        except ValueError:
            return "the time in its name is not a real one"
        sure = [title for title in (*sorted(titles), f"{lesson}_") if match[1].startswith(title)]
        owner = match[1].removeprefix(sure[0] if sure else shared)
        doubt = not sure and shared.count("_") != 1
        note = f"No receipt confirms that the username in {match[1]} is {owner}." if doubt else ""
        file = replace(entry.file, name=match[3]) if match[3] else None
        return Claim(owner, file, names.get(match[1], ""), time.timestamp(), time, note=note)

    return [claim(entry, match) for entry, match in zip(entries, matches)]
