"""A page as a notebook, for an LMS that gives a returned file the name of the student's own."""

import html
import json
import re
from xml.etree import ElementTree

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_FORMS = {
    "msub": "{}<sub>{}</sub>",
    "munder": "{}<sub>{}</sub>",
    "msup": "{}<sup>{}</sup>",
    "mover": "{}<sup>{}</sup>",
    "msubsup": "{}<sub>{}</sub><sup>{}</sup>",
    "munderover": "{}<sub>{}</sub><sup>{}</sup>",
    "mfrac": "({})/({})",
    "mroot": "({})<sup>1/({})</sup>",
}
_JOINTS = {"mtable": "; ", "mtr": " "}


def as_notebook(page: str) -> bytes:
    """The page's body is a cell's output, which Jupyter shows without running anything."""
    body = re.sub(r"\A.*?<body[^>]*>|</body>\s*</html>\s*\Z", "", page, flags=re.DOTALL)
    body = re.sub(r"<math\b.*?</math>", _without_mathml, body, flags=re.DOTALL)
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/html": body}}
    cell = {"id": "feedback", "cell_type": "code", "execution_count": None, "outputs": [output]}
    source = "# Your feedback is below. Running this cell would clear it."
    cells = [cell | {"metadata": {"editable": False}, "source": source}]
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": _KERNEL}}
    return json.dumps(notebook | {"cells": cells}).encode()


def _without_mathml(formula: re.Match[str]) -> str:
    """Jupyter drops MathML's tags, which would turn a power of ten into 103."""
    try:
        return _in_one_line(ElementTree.fromstring(formula[0]))
    except ElementTree.ParseError:  # a student's control character
        return formula[0]


def _in_one_line(element: ElementTree.Element) -> str:
    parts, form = list(map(_in_one_line, element)), _FORMS.get(element.tag, "")
    if form and form.count("{}") == len(parts):
        return form.format(*parts)
    text = html.escape(element.text or "") + _JOINTS.get(element.tag, "").join(parts)
    return f"√({text})" if element.tag == "msqrt" else text
