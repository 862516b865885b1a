"""The HTML pages. Each is one file, with no scripts and nothing to fetch."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jinja2
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from autograder.gradebook.rows import Standing

_BARS = 10


@dataclass(frozen=True)
class _Mistake:
    exercise: str
    id: str
    advice: str
    students: list[str]


def feedback_page(lesson: str, row: Standing, prompts: Mapping[str, str]) -> str:
    results = {result.name: result for result in row.report.exercises} if row.report else {}
    page = _templates().get_template("feedback.html")
    return page.render(lesson=lesson, row=row, results=results, prompts=prompts)


def class_page(lesson: str, rows: Sequence[Standing], unplaced: Sequence[str], course: str) -> str:
    scored = [row for row in rows if row.score is not None and row.report]
    reports = [row.report for row in scored if row.report and row.report.score is not None]
    # Until everything is marked, totals would make the class look worse than it is.
    is_final = all(row.status == "graded" for row in scored)
    scores = [(row.score or 0, row.max_score) for row in scored]
    if not is_final:
        scores = [(report.score or 0, report.max_score or 1) for report in reports]
    bins = Counter(min(math.floor(_BARS * s / out_of + 1e-9), _BARS - 1) for s, out_of in scores)
    statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for result in (result for report in reports for result in report.exercises):
        statuses[result.name][result.status] += 1
    page = _templates().get_template("class.html")
    return page.render(
        lesson=lesson,
        course=course,
        rows=rows,
        counts=Counter(row.status for row in rows),
        is_final=is_final,
        scores=sorted(score for score, _ in scores),
        out_of=scores[0][1] if scores else 0,
        bars=[bins[index] for index in range(_BARS)],
        statuses=statuses,
        mistakes=_mistakes(scored),
        unplaced=unplaced,
    )


def _mistakes(rows: Sequence[Standing]) -> list[_Mistake]:
    found: dict[tuple[str, str], _Mistake] = {}
    for row in rows:
        for result in row.report.exercises if row.report else []:
            for id_, advice in result.advice.items():
                new = _Mistake(result.name, id_, advice, [])
                found.setdefault((result.name, id_), new).students.append(row.label)
    return sorted(found.values(), key=lambda mistake: -len(mistake.students))


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"points": _points, "prose": _prose, "inline_code": _inline_code}
    return environment


def _points(number: float | None) -> str:
    return "–" if number is None else f"{round(number, 2):g}"


def _inline_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@functools.cache
def _prose(markdown: str) -> Markup:
    """The instructor's Markdown, with its formulas as MathML, which needs no script."""
    formulas: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        formulas.append(convert(match[2], display="block" if match[1] == "$$" else "inline"))
        return f"\ue000{len(formulas) - 1}\ue000"

    text = re.sub(r"(\$\$?)(.+?)\1", set_aside, markdown, flags=re.DOTALL)
    page = MarkdownIt("js-default").disable("image").render(text)
    return Markup(re.sub("\ue000(\\d+)\ue000", lambda match: formulas[int(match[1])], page))
