"""Values as text, for the formats that have no type for them."""

import json
from datetime import date, time
from typing import Any

from healthposts.data.span_cells import span_record
from healthposts.posts import Span


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list | tuple):
        return as_json(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None or value != value else str(value)


def as_json(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:  # NaN and infinity, which JSON lacks
        return _ENCODER.encode(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))


def _plain(value: Any) -> Any:
    return span_record(value) if isinstance(value, Span) else as_text(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)
