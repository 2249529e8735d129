"""Spans from a `spans` field: a list in JSON and Parquet, or that list written into a table's cell."""

from collections.abc import Callable, Sequence
from typing import Any

from healthposts.data.cells import list_in
from healthposts.data.offsets import Fragments, Mark, counting_by, on_word_edges, settle
from healthposts.data.source import Source
from healthposts.posts import Span

_SPELLINGS = {"start_offset": "start", "end_offset": "end"}


def read_spans(cell: Any, text: str, source: Source, place: str) -> tuple[Span, ...]:
    try:
        if (items := list_in(cell)) is None:
            raise TypeError
        spans = [span for item in items for span in _plain_spans(item)]
        countings = _countings(text, [pair for span in spans for pair in _fragments(span)])
        marks = [_mark(span, countings) for span in spans]
    except (TypeError, ValueError, KeyError, AttributeError, RecursionError) as error:
        raise source.error(
            'its spans are not a list like [{"label": "ADR", "start": 4, "end": 8}], '
            'or with "fragments": [[0, 3], [12, 16]] in place of start and end.',
            place,
        ) from error
    if countings[0] is not int and any(not mark.text for mark in marks):
        source.account.remarks["Posts whose offsets were counted as in a browser, which puts them on whole words"] += 1
    return settle(marks, text, source, place)


def are_spans(items: list[Any]) -> bool:
    """Whether the list has something in it, and that has offsets and a label."""
    try:
        return any({"start", "end", "label"} <= span.keys() for item in items for span in _plain_spans(item))
    except TypeError, ValueError, AttributeError:
        return False


def _plain_spans(item: Any) -> list[dict[str, Any]]:
    """doccano writes [4, 8, "ADR"] or start_offset and end_offset, and Label Studio a list of labels."""
    if isinstance(item, list | tuple):
        start, end, label = item
        return [{"start": _offset(start), "end": _offset(end), "label": label}]
    span = {_SPELLINGS.get(key, key): value for key, value in item.items()}
    if "label" not in span and isinstance(span.get("labels"), list):
        if span.get("text"):
            span["text"] = span["text"].replace("\\n", "\n")  # as Label Studio quotes a line break
        return [span | {"label": label} for label in span["labels"]]
    return [span]


def _fragments(item: dict[str, Any]) -> Fragments:
    return [(_offset(start), _offset(end)) for start, end in item.get("fragments") or [(item["start"], item["end"])]]


def _countings(text: str, fragments: Fragments) -> list[Callable[[int], int]]:
    """The ways to read the offsets, likeliest first: code points, unless only another puts them all on whole words.

    Annotation tools that run in a browser count an emoji as two, and doccano a Windows line ending as one.
    """
    if "\r\n" not in text and (text.isascii() or max(text) <= "\uffff"):
        return [int]
    units = [1 + (character > "\uffff") for character in text]
    joined = [0 if text.startswith("\r\n", at) else width for at, width in enumerate(units)]
    ways: list[Callable[[int], int]] = [int, counting_by(units), counting_by(joined)]
    return sorted(ways, key=lambda way: not all(on_word_edges(way(a), way(b), text) for a, b in fragments))


def _mark(item: dict[str, Any], countings: Sequence[Callable[[int], int]]) -> Mark:
    # Only quoted words can settle it otherwise.
    ways = countings if item.get("text") else [countings[0]] * len(countings)
    readings = [[(way(start), way(end)) for start, end in _fragments(item)] for way in ways]
    extra = {
        key: value for key, value in item.items() if isinstance(value, str) and key not in ("label", "start", "end")
    }
    return Mark(item["label"].strip() or "ENTITY", readings, extra.get("text"), extra)


def _offset(value: Any) -> int:
    if not float(value).is_integer():
        raise ValueError(value)
    return int(float(value))


def span_record(span: Span) -> dict[str, Any]:
    """A span as `read_posts` takes it."""
    record = {"label": span.label, "start": span.start, "end": span.end}
    return record | {"fragments": span.fragments} if len(span.fragments) > 1 else record
