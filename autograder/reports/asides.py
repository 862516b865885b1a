"""An aside is the part of a rubric item that speaks to markers, so feedback leaves it out.

It is a remark in brackets, such as "(or: any multiple)", or a closing instruction, such as
"; accept a sketch". The marking page shows asides in small print.
"""

import re

_VERBATIM = re.compile(r"`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|\[[^\]]*\]\([^)]*\)")  # code, maths, links
_INSIDE = r"(?:[^()]|\([^()]*\))*"
# A bracket that touches the word before it belongs to a formula, as in "f(x)".
_BRACKETS = re.compile(rf"(?:^|\s+)(?:\({_INSIDE}\)|\[[^\]]*\])|（[^）]*）")
_WORD = re.compile(r"[^\W\d_]{3,}|\bor\b|[\u3040-\ud7af]{2}")
_OPERATOR = re.compile(r"[=+*^]")
_INSTRUCTION = re.compile(
    r"(?:\s*[;,]|\s+[-–—]+|\s*—|(?<=[.!?]))\s*(?:but |also |please )?"
    r"(?:accept|allow|award|deduct|dock|ignore|condone|be (?:generous|lenient|strict|kind)"
    r"|give (?:full|half|partial|no|the (?:mark|point))"
    r"|(?:note )?(?:to |for )?(?:marker|grader|TA)s?(?=:)"
    r"|(?:do not|don['’]t) (?:accept|allow|award|deduct|give|penali[sz]e|insist|require)"
    r"|akzeptieren?|acceptez|accepter|aceptar|acepte|accettare|aceitar)\b.*",
    re.IGNORECASE | re.DOTALL,
)


def remove_asides(text: str) -> str:
    """Return a rubric item as students read it."""
    for start, end in reversed(_find_asides(text)):
        text = text[:start] + text[end:]
    return text.strip()


def shrink_asides(text: str) -> str:
    """Return a rubric item as markers read it, in Markdown with each aside in small print."""
    for start, end in reversed(_find_asides(text)):
        text = f"{text[:start]}<small>{text[start:end]}</small>{text[end:]}"
    return text


def _find_asides(text: str) -> list[tuple[int, int]]:
    """Return where each aside starts and ends, in order."""
    prose = _VERBATIM.sub(lambda match: "0" * len(match[0]), text)
    spans = [match.span() for match in _BRACKETS.finditer(prose) if _is_remark(match[0])]
    outside = _BRACKETS.sub(lambda match: "0" * len(match[0]), prose)
    if instruction := _INSTRUCTION.search(outside):
        return [span for span in spans if span[0] < instruction.start()] + [instruction.span()]
    return spans


def _is_remark(bracket: str) -> bool:
    """Return whether a bracket holds words, and not a label, numbers or a formula."""
    words = _WORD.findall(bracket)
    is_formula = _OPERATOR.search(bracket) and len(words) < 2 and "or" not in words
    return bool(words) and not is_formula
