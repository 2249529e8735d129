"""Markdown, code and notebook outputs as HTML that needs no script."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pygments
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound
from selectolax.lexbor import LexborHTMLParser

TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Heading(NamedTuple):
    level: int
    anchor: str
    text: str


@dataclass(frozen=True)
class Body:
    html: Markup
    contents: list[Heading]


def markdown(source: str) -> Markup:
    return Markup(_MARKDOWN.render(source))


def headings_of(source: str) -> list[tuple[int, int]]:
    """The line and level of each heading. A comment in a block of code is none."""
    tokens = _MARKDOWN.parse(source)
    return [(token.map[0], int(token.tag[1])) for token in tokens if token.type == "heading_open" and token.map]


def code(source: str, language: str = "python") -> Markup:
    return Markup('<pre class="highlight"><code>{}</code></pre>').format(Markup(_coloured(source, language)))


def output(record: Any, picture: Callable[[bytes], str]) -> Markup:
    """One output of a cell. `picture` gives the address of a PNG's bytes."""
    data = record.get("data", {})
    if record.output_type == "error":
        return _text("\n".join(record.traceback), "failure")
    if "text/html" in data:
        return Markup(data["text/html"])
    if "image/png" in data:
        about = record.metadata.get("image/png", {})
        return Markup('<figure><img src="{}" alt="{}" width="{}"></figure>').format(
            picture(base64.b64decode(data["image/png"])), about.get("alt", "A figure"), about.get("width", "")
        )
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    return _text(record.get("text") or data.get("text/plain", ""), "printed")


def data_address(content: bytes, media_type: str = "image/png") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def typeset(html: str, address: Callable[[str], str | None]) -> Body:
    """Anchor the headings, let wide things scroll, and point each link at its `address`, or make it text."""
    body = LexborHTMLParser(f"<body>{html}").body
    assert body
    for node in body.css("a[href], img[src]"):
        attribute = "href" if node.tag == "a" else "src"
        if target := address(node.attrs[attribute] or ""):
            node.attrs[attribute] = target
        elif node.tag == "a":
            node.unwrap()
        else:
            node.replace_with(node.attrs.get("alt") or "")
    # Displayed source comes with colours for Jupyter's light page. Here it gets those of all other code.
    for node in body.css(".source pre"):
        node.replace_with(_node(code(node.text())))
    contents: list[Heading] = []
    for node in body.css("h2, h3, h4"):
        text = node.text().strip()
        # As GitHub makes them, so that a link in the manual works there and here.
        stem = anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") or "section"
        repeats = 0
        while any(each.anchor == anchor for each in contents):
            repeats += 1
            anchor = f"{stem}-{repeats}"
        node.attrs["id"] = anchor
        node.insert_child(_node(f'<a class="anchor" href="#{anchor}" aria-label="Link to this section"></a>'))
        contents.append(Heading(int(str(node.tag)[1]), anchor, text))
    for node in reversed(body.css("table, pre:not(.printed, .failure), math[display=block]")):
        node.replace_with(_node(f'<div class="scroll {node.tag}">{node.html}</div>'))
    return Body(Markup(body.inner_html or ""), [each for each in contents if each.level < 4])


def _node(html: str) -> Any:
    return LexborHTMLParser(html).css_first("body > *")


def _text(text: str, kind: str) -> Markup:
    return Markup('<pre class="{}">{}</pre>').format(kind, TERMINAL_COLOURS.sub("", text))


def _coloured(source: str, language: str) -> str:
    try:
        return str(pygments.highlight(source, get_lexer_by_name(language), HtmlFormatter(nowrap=True))).rstrip("\n")
    except ClassNotFound:
        return escape(source.rstrip("\n"))


def _mathematics(latex: str, options: dict[str, Any]) -> str:
    try:
        return convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter's errors share no base class.
        return Markup("<code>{}</code>").format(latex)


_MARKDOWN = (
    MarkdownIt(
        "commonmark",
        {"typographer": True, "highlight": lambda source, language, _: str(code(source, language or "text"))},
    )
    .enable(["table", "strikethrough", "smartquotes"])
    # "$5 or $10" is no mathematics.
    .use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True, renderer=_mathematics)
)
