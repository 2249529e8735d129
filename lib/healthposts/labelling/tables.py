"""The output formats. Each looks over the input's rows before any is labelled, and then writes them in a stream."""

import csv
import math
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, time
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from healthposts.coding import CodedReaction
from healthposts.data.formats import reader_for
from healthposts.data.formats.delimited import guarded
from healthposts.data.formats.parquet import parquet_rows
from healthposts.data.source import Row, Source
from healthposts.errors import InputError
from healthposts.labelling.batching import batched
from healthposts.labelling.cells import as_json, as_text
from healthposts.posts import encodable

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel shows a longer whole number as 1.23457E+11, and keeps only 15 digits of it.
EXCEL_DIGITS = 11
PARQUET_GROUP_ROWS, PARQUET_GROUP_CHARACTERS = 20_000, 20_000_000

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


class Table(ABC):
    """`write` takes whole rows, and `added`: the column that each of Answer's fields has in them."""

    nests: ClassVar[bool] = False

    def __init__(self, source: Source) -> None:
        self.source = source
        self.columns: dict[str, None] = {}
        self.rows = 0

    def note(self, row: Row) -> None:
        self.rows += 1
        if not row.cells.keys() <= self.columns.keys():
            self.columns |= dict.fromkeys(row.cells)

    @abstractmethod
    def write(self, path: Path, rows: Iterator[Row], added: Mapping[str, str]) -> None: ...

    def _grid(self, rows: Iterator[Row], added: Mapping[str, str]) -> Iterator[tuple[str, Iterable[Any]]]:
        header = [*self.columns, *added.values()]
        return chain([("the header", header)], ((row.place, map(row.cells.get, header)) for row in rows))


class JsonLines(Table):
    nests = True

    def write(self, path: Path, rows: Iterator[Row], added: Mapping[str, str]) -> None:
        # Half of an emoji is written as the JSON escape that it came in.
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.writelines(as_json(row.cells) + "\n" for row in rows)


class Csv(Table):
    separator = ","

    def write(self, path: Path, rows: Iterator[Row], added: Mapping[str, str]) -> None:
        # Excel takes a file for UTF-8 only if it has a byte-order mark.
        with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = ([guarded(as_text(cell)) for cell in cells] for _, cells in self._grid(rows, added))
            csv.writer(file, delimiter=self.separator).writerows(lines)


class Tsv(Csv):
    separator = "\t"


class Workbook(Table):
    def note(self, row: Row) -> None:
        super().note(row)
        if self.rows >= EXCEL_ROWS:
            raise self._too_much(f"{EXCEL_ROWS - 1:,} rows", row.place)
        if len(self.columns) > EXCEL_COLUMNS:
            raise self._too_much(f"{EXCEL_COLUMNS:,} columns", row.place)
        for cell in row.cells.values():
            self._text(cell, row.place)

    def write(self, path: Path, rows: Iterator[Row], added: Mapping[str, str]) -> None:
        import openpyxl
        from openpyxl.cell import WriteOnlyCell

        def as_cell(value: Any, place: str) -> Any:
            value = _number_if_plain(value) if isinstance(value, str) else value
            if _excel_holds(value):
                return value
            cell = WriteOnlyCell(sheet, self._text(value, place))
            cell.data_type = "s"  # never a formula or an error code
            return cell

        workbook = openpyxl.Workbook(write_only=True)
        sheet = workbook.create_sheet("Posts")
        sheet.freeze_panes = "A2"
        try:
            for place, cells in self._grid(rows, added):
                sheet.append([as_cell(cell, place) for cell in cells])
        finally:
            # Saving is also what removes the temporary file that holds the rows.
            workbook.save(path)

    def _text(self, value: Any, place: str) -> str:
        text = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", encodable(as_text(value)))
        if len(text.encode("utf-16-le")) > 2 * EXCEL_CHARACTERS:
            raise self._too_much(f"{EXCEL_CHARACTERS:,} characters in a cell", place)
        return text

    def _too_much(self, limit: str, place: str) -> InputError:
        return self.source.error(f"an xlsx file holds at most {limit}. Write .csv, .jsonl or .parquet instead.", place)


def _number_if_plain(text: str) -> str | float:
    """A CSV file's 12 or -0.5 as a number. 007, 1.50 and long ids would change, so they stay text."""
    if len(text) <= EXCEL_DIGITS and _PLAIN_NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text else text
    return text


def _excel_holds(value: Any) -> bool:
    if isinstance(value, int | float):
        return abs(value) < 10**EXCEL_DIGITS and math.isfinite(value)
    return value is None or (isinstance(value, date | time) and getattr(value, "tzinfo", None) is None)


class Parquet(Table):
    """A column keeps its type if it has one, and is text otherwise."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._kinds: defaultdict[str, set[object]] = defaultdict(set)

    def note(self, row: Row) -> None:
        super().note(row)
        for name, value in row.cells.items():
            if type(value) is int and abs(value) > 2**53:
                self._kinds[name].add("long" if abs(value) < 2**63 else str)
            elif value is not None:
                self._kinds[name].add(type(value))

    def write(self, path: Path, rows: Iterator[Row], added: Mapping[str, str]) -> None:
        import pyarrow
        import pyarrow.parquet

        def array(values: list[Any], kind: Any) -> Any:
            if kind == pyarrow.string():
                values = [None if value is None else encodable(as_text(value)) for value in values]
            return pyarrow.array(values, kind)

        types = self._types(added)
        schema = pyarrow.schema({encodable(name): kind for name, kind in types.items()})
        with pyarrow.parquet.ParquetWriter(path, schema) as file:
            for group in batched(rows, _characters, PARQUET_GROUP_ROWS, PARQUET_GROUP_CHARACTERS):
                arrays = [array([row.cells.get(name) for row in group], kind) for name, kind in types.items()]
                file.write_table(pyarrow.Table.from_arrays(arrays, schema=schema))

    def _types(self, added: Mapping[str, str]) -> dict[str, Any]:
        import pyarrow as pa
        import pyarrow.parquet

        narrowest_first: list[tuple[set[object], Any]] = [
            (set(), pa.string()),
            ({bool}, pa.bool_()),
            ({int, "long"}, pa.int64()),
            ({int, float}, pa.float64()),
            ({datetime}, pa.timestamp("us")),
        ]
        types = {
            name: next((kind for held, kind in narrowest_first if self._kinds[name] <= held), pa.string())
            for name in self.columns
        }
        if reader_for(self.source.path) is parquet_rows:
            types |= {field.name: field.type for field in pyarrow.parquet.read_schema(self.source.path)}
        offset = pa.int64()
        span = {"label": pa.string(), "start": offset, "end": offset, "text": pa.string()}
        own = {"score": pa.float64(), "spans": pa.list_(pa.struct(span | {"fragments": pa.list_(pa.list_(offset))}))}
        reaction = {name: offset if name in ("start", "end") else pa.string() for name in CodedReaction._fields}
        own["reactions"] = pa.list_(pa.struct(reaction))
        return types | {name: own.get(field, pa.string()) for field, name in added.items()}


def _characters(row: Row) -> int:
    return sum(len(str(cell)) for cell in row.cells.values())


_TABLES: dict[str, type[Table]] = {
    ".csv": Csv,
    ".tsv": Tsv,
    ".xlsx": Workbook,
    ".jsonl": JsonLines,
    ".parquet": Parquet,
}


def table_for(out: Path, source: Source) -> Table:
    if out.suffix.lower() not in _TABLES:
        raise InputError(f"{out}: the output's name must end in one of {', '.join(_TABLES)}.")
    return _TABLES[out.suffix.lower()](source)
