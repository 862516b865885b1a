"""Submission times. A wrong one costs a late penalty, so a doubtful one is no time at all."""

import re
from datetime import datetime, tzinfo

from dateutil import parser, tz


def parse_time(text: str, zone: tzinfo) -> datetime | None:
    """The one moment that `text` can mean, in `zone` unless it names its own."""

    def find_zone(name: str | None, offset: int | None) -> tzinfo | int:
        found = offset if offset is not None else tz.gettz(name) if name else zone
        if found is None:
            raise ValueError(f"unknown time zone {name}")
        return found

    if not (re.search(r"\d{4}", text) and re.search(r"\d:\d\d", text)):
        return None
    year_first = re.match(r"\s*\d{4}", text)
    try:
        # The readings differ if day and month can be swapped, or if one of them is missing.
        one = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=find_zone)
        other = parser.parse(
            text, default=datetime(2004, 3, 3), tzinfos=find_zone, dayfirst=not year_first
        )
        return one if one.timestamp() == other.timestamp() else None
    except (ValueError, OverflowError):
        return None
