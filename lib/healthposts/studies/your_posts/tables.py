"""reactions.csv and signals.csv."""

import csv
import json
import weakref
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from healthposts.coding import CodedReaction
from healthposts.data.formats.delimited import guarded
from healthposts.labelling.cells import as_text
from healthposts.posts import Post
from healthposts.scores.reporting import Signal
from healthposts.storage import make_private

STATISTICS = [f"{name}{end}" for name in ("ror", "prr", "ic") for end in ("", "_low", "_high")]
WITHHELD = "(withheld)"


class ReactionsFile:
    """Its rows wait on disk until the study finishes. Unless it `may_quote`, `text` and `sentence` stay empty."""

    def __init__(self, may_quote: bool) -> None:
        self._may_quote = may_quote
        self._rows = TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        weakref.finalize(self, self._rows.close)

    def add(self, post: Post, reaction: CodedReaction, sentence: str) -> None:
        text, sentence = (reaction.text, sentence) if self._may_quote else ("", "")
        about = [post.id, post.author if self._may_quote else "", as_text(post.date)]
        rest = [reaction.term, reaction.code, reaction.who, text, reaction.start, reaction.end, sentence]
        print(json.dumps([about, reaction.drug, rest]), file=self._rows)

    def write(self, folder: Path, unnamed: Container[str]) -> None:
        self._rows.seek(0)
        with _open(folder / "reactions.csv") as file:
            _write_row(
                file, ["id", "author", "date", "drug", "term", "code", "who", "text", "start", "end", "sentence"]
            )
            for about, drug, rest in map(json.loads, self._rows):
                _write_row(file, [*about, WITHHELD if drug in unnamed else drug, *rest])


def write_signals(
    folder: Path, signals: Sequence[Signal], codes: Mapping[str, str | None], unnamed: Container[str]
) -> None:
    with _open(folder / "signals.csv") as file:
        counts = ["reporters", "drug_reporters", "a", "b", "c", "d"]
        _write_row(file, ["drug", "term", "code", *counts, *STATISTICS, "p", "fdr", "signal"])
        for signal in signals:
            found, row = signal.statistics, [signal.a, signal.a + signal.b, signal.a, signal.b, signal.c, signal.d]
            figures = [*found.ror[:3], *found.prr, *found.ic, found.p, signal.q] if found else [None] * 11
            rounded = [None if figure is None else float(f"{figure:.6g}") for figure in figures]
            drug = WITHHELD if signal.drug in unnamed else signal.drug
            _write_row(file, [drug, signal.term, codes[signal.term], *row, *rounded, signal.stands_out])


def _open(path: Path) -> IO[str]:
    # The byte-order mark is for Excel.
    return make_private(path).open("w", encoding="utf-8-sig", errors="replace", newline="")


def _write_row(file: IO[str], cells: Iterable[Any]) -> None:
    csv.writer(file).writerow(guarded(as_text(cell)) for cell in cells)
