"""LaTeX as MathML, which browsers typeset with no script and no network."""

import functools
import html
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

# Those that only shape a formula. Links, colours and styles are left out.
_ATTRIBUTES = re.compile(
    "display|displaystyle|scriptlevel|mathvariant|stretchy|fence|form|accent|accentunder|largeop|"
    "movablelimits|linethickness|columnalign|linebreak|[lr]space|minsize|maxsize|width"
)
_MODEST = re.compile(r"[a-z -]*|-?\d?(\.\d+)?[a-z]{0,2}")
_BARS = ("&#x02016;", "&#x0007C;")
_MACRON = "&#x000AF;"
# A few nested macros can expand without bound.
_DEFINITION = re.compile(r"\\([gex]?def|let|\w*new(command|environment))(?![a-zA-Z])")
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(equation|gather|align|aligned|eqnarray)\*?\}")


@functools.lru_cache(maxsize=4096)
def mathml(latex: str, is_block: bool) -> str | None:
    """The formula as safe markup, or None if it cannot be typeset."""
    braces = re.sub(r"\\.", "", latex)  # the library would drop what an open one holds
    if _DEFINITION.search(latex) or braces.count("{") != braces.count("}"):
        return None
    plain = _ENVIRONMENT.sub(lambda m: "" if m[2] == "equation" else f"\\{m[1]}{{align*}}", latex)
    if "\\\\" in plain and "\\begin" not in plain:  # Chromium would run the lines together
        plain = f"\\begin{{align*}}{plain}\\end{{align*}}"
    try:
        return _markup(convert_to_element(plain, display="block" if is_block else "inline"))
    except Exception:  # the library has a dozen errors with no common parent
        return None


def _markup(element: Element) -> str:
    """The library's own serialiser unescapes everything, a student's `\\text{<img>}` too."""
    _touch_up(element)
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if _ATTRIBUTES.fullmatch(name) and _MODEST.fullmatch(value)
    )
    text = html.escape(html.unescape(element.text or ""))
    return f"<{element.tag}{attributes}>{text}{''.join(map(_markup, element))}</{element.tag}>"


def _touch_up(element: Element) -> None:
    """Where browsers' defaults differ from TeX's."""
    if element.tag == "mo" and element.text in _BARS:  # only \left and \right make one grow
        element.attrib.setdefault("stretchy", "false")
    elif element.tag == "mover" and element[-1].text == _MACRON:  # or it shrinks to a dot
        element.set("accent", "true")
    elif element.tag == "mi" and re.fullmatch("[a-z]{2,}", element.text or ""):  # sin x
        element.text = f"{element.text}\N{THIN SPACE}"
