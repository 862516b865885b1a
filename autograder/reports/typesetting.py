"""Anyone's Markdown, code and saved outputs as HTML that can run nothing and fetch nothing."""

import base64
import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from autograder.notebooks.reading import IMAGE_TYPES
from autograder.reports.formulas import mathml

Images = Mapping[str, tuple[str, str]]  # by name: type, base 64

MAX_TYPESET = 20_000  # characters; longer text is shown as it was typed
MAX_OUTPUT = 5_000

_PICTURE = re.compile(
    r"!\[[^\]\n]{0,200}\]\(\s*<?(?P<link>data:[^()\s<>]+|[^()<>\n\"]{1,500})>?(?:\s*\"[^\"\n]*\")?\)"
    r"|<img\s[^<>]{0,300}?src=[\"'](?P<source>[^\"'<>]+)[\"'][^<>]{0,300}>"
)
# As in Jupyter, formulas are lifted out before Markdown can see their stars and underscores.
_IN_PARAGRAPH = r"(?:\\.|[^\\$\n]|\n(?!\s*\n))"
_FORMULA = re.compile(
    r"(?P<code>^ {0,3}```.*?^ {0,3}```|``[^\n]+?``|`[^`\n]+`|\\\$)"
    r"|\$\$(?P<block>.{1,3000}?)\$\$"
    r"|\\?\\\[(?=[^\]]{0,99}?(?:[\^_=]|\\\w))(?P<bracketed>.{1,1000}?)\\?\\\]"
    r"|(?P<environment>\\begin\{(?P<name>\w+\*?)\}.{1,3000}?\\end\{(?P=name)\})"
    r"|\\?\\\((?P<round>[^\n]{1,500}?)\\?\\\)"
    rf"|\$(?P<inline>{_IN_PARAGRAPH}{{1,1000}}?)\$(?!\d)"
    r"|<br ?/?>|<(?P<script>su[bp])>(?P<small>[\w +-]{1,40})</(?P=script)>",
    re.DOTALL | re.MULTILINE,
)
# Stands either side of the number of what was lifted out. No text can hold half a surrogate pair,
# and Markdown refuses a character reference to one.
_SLOT = "\ud800"
_LIFTED = re.compile(rf"{_SLOT}(\d+){_SLOT}([.,;:?)]*)")


def prose(markdown: str, images: Images | None = None) -> Markup:
    """Markdown with its formulas typeset, and with every pasted picture, mentioned or not."""
    lifted: list[str] = []
    unused = dict(images or {})

    def lift(markup: str) -> str:
        lifted.append(markup)
        return f"{_SLOT}{len(lifted) - 1}{_SLOT}"

    def picture(match: re.Match[str]) -> str:
        unused.pop(name := _name(match), None)
        found = (images or {}).get(name) or _embedded(name)
        return lift(_image(*found)) if found else match[0][:600]

    text = _PICTURE.sub(picture, markdown.replace(_SLOT, ""))
    if len(text) > MAX_TYPESET:
        page = f'<p class="verbatim">{escape(text)}</p>'
    else:
        text = _FORMULA.sub(lambda match: match["code"] or lift(_formula(match)), text)
        page = _markdown().render(text)
    page = _LIFTED.sub(lambda match: _punctuated(lifted[int(match[1])], match[2]), page)
    return Markup(page.replace(_SLOT, "") + "".join(_image(*each) for each in unused.values()))


def picture_names(markdown: str) -> list[str]:
    """The attachments and files that some Markdown shows."""
    return [_name(match) for match in _PICTURE.finditer(markdown)]


def _name(picture: re.Match[str]) -> str:
    return unquote((picture["link"] or picture["source"]).strip().removeprefix("attachment:"))


@functools.lru_cache(maxsize=1024)
def shared_prose(markdown: str) -> Markup:
    """`prose` for what a whole class is shown: rubric items and comments."""
    return prose(markdown)


def code(source: str, at_fault: str | None = None) -> Markup:
    """Code, with the line at fault marked."""
    wanted = (at_fault or "").strip()
    lines = (
        f"<mark>{escape(line)}</mark>" if wanted and line.strip() == wanted else escape(line)
        for line in source.split("\n")
    )
    return Markup('<pre class="code">' + "\n".join(lines) + "</pre>")


def diagnosis(message: str) -> Markup:
    """The grader's message. A paragraph of several lines is an example, and keeps its layout."""
    return Markup().join(
        Markup("<pre>{}</pre>").format(each)
        if "\n" in each
        else Markup("<p>{}</p>").format(inline_code(each))
        for each in message.split("\n\n")
        if each
    )


def inline_code(text: str) -> Markup:
    """Plain text, but for what stands in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def outputs(saved: Iterable[Any]) -> Markup:
    """A cell's saved outputs as pictures and text. Their HTML and scripts are never used."""
    return Markup("".join(_output(each) for each in saved if isinstance(each, dict)))


def _output(output: dict[str, Any]) -> str:
    data = output["data"] if isinstance(output.get("data"), dict) else {}
    if kind := next((kind for kind in IMAGE_TYPES if kind in data), None):
        return _image(kind, _joined(data[kind]))
    if drawing := _joined(data.get("image/svg+xml")):  # inert, as the source of an <img>
        return _image("image/svg+xml", base64.b64encode(drawing.encode()).decode())
    if written := _joined(data.get("text/markdown") or data.get("text/latex")):
        return prose(written[:MAX_OUTPUT])
    error = f"{output['ename']}: {output.get('evalue')}" if "ename" in output else ""
    text = _joined(output.get("text") or data.get("text/plain") or error).rstrip()
    text = re.sub(r"\x1b\[[\d;]*m", "", text[:MAX_OUTPUT]) + "\n…" * (len(text) > MAX_OUTPUT)
    return f'<pre class="output">{escape(text)}</pre>' if text else ""


def _joined(value: Any) -> str:
    text = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return text.encode(errors="replace").decode()


def _embedded(link: str) -> tuple[str, str] | None:
    """The picture in a `data:` link, which is how Colab pastes one."""
    kind, found, content = link.removeprefix("data:").partition(";base64,")
    is_picture = kind in (*IMAGE_TYPES, "image/jpg", "image/webp", "image/svg+xml")
    return (kind, content) if found and is_picture else None


def _image(kind: str, content: str) -> str:
    return f'<img alt="Picture" src="data:{escape(kind)};base64,{escape(content.strip())}">'


def _punctuated(markup: str, punctuation: str) -> str:
    """A browser would start a line with the full stop after a formula."""
    if punctuation and markup.startswith('<math display="inline"'):
        return f'<span class="unbroken">{markup}{punctuation}</span>'
    return markup + punctuation


def _formula(match: re.Match[str]) -> str:
    if match["script"]:
        return f"<{match['script']}>{match['small']}</{match['script']}>"
    block = match["block"] or match["bracketed"] or match["environment"]
    if not (latex := block or match["inline"] or match["round"]):
        return "<br>"
    return mathml(latex, bool(block)) or f"<code>{escape(match[0])}</code>"


@functools.cache
def _markdown() -> MarkdownIt:
    """Links are spelt out, not followed. Indented text is prose: people indent paragraphs."""
    parser = MarkdownIt("js-default").disable(["image", "code", "reference", "autolink"])

    def link_open(_: Any, tokens: Any, index: int, _options: Any, state: Any) -> str:
        state["address"] = tokens[index].attrs["href"]
        return ""

    def link_close(_: Any, _tokens: Any, _index: int, _options: Any, state: Any) -> str:
        return f" ({escape(unquote(state['address']).replace(_SLOT, ''))})"

    parser.validateLink = lambda url: url.startswith("http")  # type: ignore[method-assign]
    parser.add_render_rule("link_open", link_open)
    parser.add_render_rule("link_close", link_close)
    parser.add_render_rule("fence", lambda _, tokens, index, *__: code(tokens[index].content[:-1]))
    return parser
