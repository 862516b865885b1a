"""The page that shows alike work side by side. It is one file, with no scripts."""

from collections.abc import Mapping, Sequence

from autograder.reports.pages import render
from autograder.similarity.resemblances import Resemblance


def similar_page(
    lesson: str,
    findings: Sequence[Resemblance],
    labels: Mapping[str, str],
    left_out: Sequence[str],
) -> str:
    """`labels` has an entry for each student who was compared."""
    return render(
        "similar.html", lesson=lesson, findings=findings, labels=labels, left_out=left_out
    )
