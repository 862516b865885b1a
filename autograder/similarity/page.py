"""The page that shows alike work side by side. It is one file, with no scripts."""

from collections.abc import Mapping, Sequence

import jinja2

from autograder import reports
from autograder.similarity.findings import Finding


def similar_page(
    lesson: str,
    findings: Sequence[Finding],
    labels: Mapping[str, str],
    left_out: Sequence[str],
) -> str:
    """`labels` has an entry for each student who was compared."""
    loaders = [jinja2.PackageLoader(package) for package in (__package__, reports.__name__)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("similar.html")
    return page.render(lesson=lesson, findings=findings, labels=labels, left_out=left_out)
