"""HTML for notebook outputs. Every string is escaped unless it is already `Markup`, so a post stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup, escape

NOTHING_RAN = "No method ran here: the parameters leave them out."
LONG_CELL = 45
FIGURES = re.compile(r"(\W|\d|to|of)*")
# Without these classes Jupyter would typeset "$5 or $10" as mathematics.
HTML_OPENING = '<div class="tex2jax_ignore mathjax_ignore">'


@dataclass(frozen=True)
class Html:
    markup: Markup

    def _repr_html_(self) -> str:
        return f"{HTML_OPENING}{self.markup}</div>"

    def __repr__(self) -> str:
        return Markup(self.markup.replace(Markup("><"), Markup("> <")).replace(Markup("<br>"), "; ")).striptags()

    def __add__(self, other: Html) -> Html:
        return Html(self.markup + other.markup)


def stack(parts: Iterable[Html]) -> Html:
    return Html(Markup("").join(part.markup for part in parts))


def sentence(text: str) -> Html:
    """A paragraph whose figures are computed."""
    return Html(Markup("<p>{}</p>").format(text))


def note(text: str) -> Html:
    return Html(Markup('<p class="note"><small>{}</small></p>').format(text))


def table(rows: Sequence[Mapping[str, Any]]) -> Html:
    """A column for each key. Integers get separators, floats three decimals, and empty columns are left out."""
    if not rows:
        return note(NOTHING_RAN)
    names = dict.fromkeys(name for row in rows for name in row)
    rows = [dict.fromkeys(names) | dict(row) for row in rows]
    columns = [name for name in names if any(row[name] not in (None, "") for row in rows)]
    align = {name: "right" if any(isinstance(row[name], int | float) for row in rows) else "left" for name in columns}
    head = Markup("").join(Markup('<th style="text-align:{}">{}</th>').format(align[name], name) for name in columns)
    body = Markup("").join(
        Markup("<tr>{}</tr>").format(Markup("").join(_cell(row[name], align[name]) for name in columns)) for row in rows
    )
    return Html(Markup("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>").format(head, body))


def _cell(value: Any, align: str) -> Markup:
    if isinstance(value, int | float):
        value = f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
    if isinstance(value, Mapping):
        value = ", ".join(f"{key}: {each}" for key, each in value.items())
    text = escape("" if value is None else value)
    words = text.striptags()
    # Figures stay on one line. Words may wrap, so that a table fits a phone.
    room = "min-width:12em" if len(words) > LONG_CELL else "white-space:nowrap" * bool(FIGURES.fullmatch(words))
    return Markup('<td style="text-align:{};{}">{}</td>').format(align, room, text)
