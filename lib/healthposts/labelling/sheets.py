"""Tables that a person fills in."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from healthposts.data.formats.delimited import guarded
from healthposts.posts import encodable
from healthposts.storage import write_atomically


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Path:
    """Write a CSV file that a spreadsheet opens as text. One that exists may hold a person's work, and is kept."""
    if not path.exists():
        table = io.StringIO()
        csv.writer(table).writerows([header, *([guarded(cell) for cell in row] for row in rows)])
        # The byte-order mark is for Excel.
        write_atomically(path, "\ufeff" + encodable(table.getvalue()))
    return path
