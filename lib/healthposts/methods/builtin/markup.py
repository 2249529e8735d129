"""The markup of the training corpus, which corpus/README.md describes."""

import re

from healthposts.errors import InputError
from healthposts.methods.builtin.events import ADR, DRUG, SPAN_LABELS
from healthposts.posts import NO, YES, Post, Span

LABELS = dict(zip(("d", "adr", "neg", "fear", "gen", "ind", "ben", "oth"), (DRUG, *SPAN_LABELS), strict=True))
MARK = re.compile(rf"\{{(?P<text>[^{{}}|]+)\|(?P<tag>{'|'.join(LABELS)})(?P<drugs>\d+(?:,\d+)*)?(?P<other>o)?\}}")
COLUMN_END, COLUMN_DRUG = " :: ", "0"


def split_column(line: str) -> tuple[str | None, str]:
    """The drug column, if the line has one, and the marked text."""
    column, found, marked = line.partition(COLUMN_END)
    return (column, marked) if found else (None, line)


def parse(line: str, id: str = "") -> Post:
    """A post whose spans have the numbers of their `drugs`, and `who`, in `extra`."""
    column, marked = split_column(line)
    text, spans, at = "", [], 0
    for mark in MARK.finditer(marked):
        text += marked[at : mark.start()]
        extra = {"drugs": mark["drugs"] or "", "who": "other" if mark["other"] else "self"}
        spans.append(Span(LABELS[mark["tag"]], ((len(text), len(text) + len(mark["text"])),), extra))
        text, at = text + mark["text"], mark.end()
    text += marked[at:]
    if re.search("[{}]", text + (column or "")):
        raise InputError(f"Post {id} has a brace that is no part of a mark such as {{rash|adr1}}: {line}")
    return Post(id, text, YES if any(span.label == ADR for span in spans) else NO, tuple(spans), drug=column)


def drug_numbers(span: Span) -> list[str]:
    return re.findall(r"\d+", span.extra["drugs"])
