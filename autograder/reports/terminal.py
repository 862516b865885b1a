"""Marks and summaries in the terminal."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import Console

from autograder.gradebook.rows import Standing
from autograder.grading.results import Report

_LONGEST_LIST = 25


def say(text: str = "", style: str | None = None, *, error: bool = False) -> None:
    """Print text that may be a student's: it can set neither markup nor terminal codes."""
    safe = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)
    console = Console(stderr=error, markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(safe, style=style)


def headline(report: Report) -> str:
    if report.score is None:
        return f"{report.path}: {report.status.replace('_', ' ')}. {' '.join(report.notes)}"
    return f"{report.path}: {report.score:g} of {report.max_score:g} points in {report.lesson}"


def show_report(report: Report) -> None:
    say(headline(report), "bold")
    for result in report.exercises:
        passed = result.status == "passed"
        status = result.status.replace("_", " ")
        named = f" ({', '.join(result.mistakes)})" if result.mistakes else ""
        line = f"{result.name:26}{result.score:5g} / {result.max_score:g}  {status}{named}"
        say(f"  {'✓' if passed else '✗'} {line}", "green" if passed else "red")
        for text in result.message.splitlines() if result.status != "not_attempted" else []:
            for wrapped in [text] if text.startswith(" ") else textwrap.wrap(text, 92):
                say(f"      {wrapped}")
    for note in report.notes if report.exercises else []:
        say(f"  Note: {note}", "yellow")


def show_list(title: str, lines: Iterable[str], in_full: bool = False) -> None:
    if listed := list(lines):
        say(f"\n{title} ({len(listed)})", "bold")
        for line in listed if in_full else listed[:_LONGEST_LIST]:
            say(f"  {line}")
        if len(listed) > _LONGEST_LIST and not in_full:
            say(f"  and {len(listed) - _LONGEST_LIST} more, in the class report")


def show_class(rows: Sequence[Standing]) -> None:
    results = [result for row in rows if row.report for result in row.report.exercises]
    made = Counter(f"{r.name}: {mistake}" for r in results for mistake in r.mistakes)
    show_list("Commonest mistakes", (f"{n:3}  {mistake}" for mistake, n in made.most_common(5)))
    show_list("Needs a look", (f"{r.label}: {' '.join(r.attention)}" for r in rows if r.attention))
    late = [row for row in rows if row.flagged_late]
    show_list("Flagged late by the LMS, with nothing deducted", (row.label for row in late))
    show_list("Nothing handed in", (row.label for row in rows if row.status == "missing"))
    if waiting := sum(row.status == "needs_marking" for row in rows):
        say(f"\nStudents with answers to mark in Formgrader: {waiting}")


def show_marks(rows: Sequence[Standing]) -> None:
    """A line for each student, with the automatic score and the reasons for it."""
    for row in rows:
        report = row.report
        if not report or report.score is None:
            say(f"  {row.label:34}{'':10}{row.status}")
            continue
        lost = [result for result in report.exercises if result.status != "passed"]
        tried = [result for result in lost if result.status != "not_attempted"]
        reasons = [f"{r.name}: {' + '.join(r.mistakes) or r.status}" for r in tried]
        reasons += [f"{len(lost) - len(tried)} not attempted"] if lost != tried else []
        say(f"  {row.label:34}{report.score:4g}/{report.max_score:g}   {'; '.join(reasons)}")
