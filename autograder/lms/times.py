"""This module parses submission times. It rejects unclear ones, which could cost a penalty."""

import functools
import re
from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo

from dateutil import parser, tz

_LANGUAGES = "ca cs da de el es et eu fi fr gl hr hu id it lt lv nb nl pl pt ro ru sk sl sv tr uk"
_ZONE_BY_PLACE = re.compile(r"(.+) ([A-Za-z]+(?:/[\w+-]+)+)")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]\W*\w*\W*?(\d\d:\d\d)")
SERIAL_TIME = re.compile(r"[45]\d{4}[.,]\d+")  # days since 1900, as a spreadsheet stores a time
_NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2(\d{4})")


class SheetTimes:
    """This parses the times on one sheet, which a spreadsheet may have rewritten.

    A date such as 25/10/2026 shows that 05/10/2026 on the same sheet has its day first too.
    """

    def __init__(self, cells: Iterable[str], zone: tzinfo) -> None:
        dates = [match for cell in cells if (match := _NUMERIC_DATE.search(cell))]
        is_day_first = any(int(match[1]) > 12 for match in dates)
        is_month_first = any(int(match[3]) > 12 for match in dates)
        orders = {(True, False): r"\4-\3-\1", (False, True): r"\4-\1-\3"}
        self._rewrite = orders.get((is_day_first, is_month_first), r"\g<0>")
        self._zone = zone
        self.parse = functools.cache(self._parse)  # most of a class has the same due date

    def _parse(self, text: str) -> datetime | None:
        """Return the one moment that a cell can mean, or None."""
        if not SERIAL_TIME.fullmatch(text):
            return parse_time(_NUMERIC_DATE.sub(self._rewrite, text), self._zone)
        minutes = float(text.replace(",", ".")) * 24 * 60
        if abs(minutes - round(minutes)) > 1 / 60:  # an LMS gives whole minutes, so digits are lost
            return None
        return datetime(1899, 12, 30, tzinfo=self._zone) + timedelta(minutes=round(minutes))


def parse_time(text: str, zone: tzinfo) -> datetime | None:
    """Return the one moment that `text` can mean, or None. It is in `zone` unless it names one."""
    if named := _ZONE_BY_PLACE.fullmatch(text.strip()):  # as early versions of nbgrader wrote it
        own = tz.gettz(named[2])
        return _parse_strictly(named[1], own) if own else None
    return _parse_strictly(text, zone) or _parse_strictly(_translate_date(text), zone)


def _parse_strictly(text: str, zone: tzinfo) -> datetime | None:
    """Parse an English or numeric date and time. Return None if it can be read in two ways."""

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


def _translate_date(text: str) -> str:
    """Rewrite a date in another language as 2026-10-05 15:04. Return "" if it is unclear."""
    if match := _YEAR_FIRST.fullmatch(text.strip()):
        return "{}-{}-{} {}".format(*match.groups())
    clock = re.search(r"(\d\d?)[:.](\d\d(?::\d\d)?(?: ?[AP]M)?)\s*$", text, re.IGNORECASE)
    rest = text[: clock.start()] if clock else ""
    numbers = sorted(re.findall(r"\d+", rest), key=len)
    if not clock or len(numbers) != 2 or len(numbers[1]) != 4:
        return ""
    month = _find_month(set(re.findall(r"[^\W\d]+", rest.casefold())))
    return f"{numbers[1]}-{month}-{numbers[0]} {clock[1]}:{clock[2]}" if month else ""


def _find_month(words: set[str]) -> int | None:
    """Return the number of the month that one of the words names, if only one month fits."""
    fits = [(months, days) for months, days in _load_calendars() if words & months.keys()]
    # Listopad is November in Polish and October in Croatian; the weekday shows which.
    fits = [fit for fit in fits if words & fit[1]] or fits
    found = {months[word] for months, _ in fits for word in words & months.keys()}
    return found.pop() if len(found) == 1 else None


@functools.cache
def _load_calendars() -> list[tuple[dict[str, int], set[str]]]:
    """Return each language's month numbers by name, and its names for the days of the week."""
    from babel.dates import get_day_names, get_month_names

    calendars = []
    for language in _LANGUAGES.split():
        months = {
            re.split(r"\W", name.casefold())[-1]: number
            for form in ("format", "stand-alone")
            for number, name in get_month_names("wide", form, language).items()
        }
        days = {name.casefold() for name in get_day_names("wide", locale=language).values()}
        calendars.append((months, days))
    return calendars
