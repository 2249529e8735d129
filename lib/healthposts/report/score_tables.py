"""Tables of what `Study.score` returned."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.scores import interval_text

Row = Mapping[str, Any]


def scores(frame: pd.DataFrame) -> Html:
    """A table for each corpus, with precision, recall and F1 side by side."""
    return _tables(frame, _scope, _rates, "Scores")


def score_grid(frame: pd.DataFrame, column: Callable[[Row], str], line: Callable[[Row], Row] | None = None) -> Html:
    """F1 with its interval, in a table for each corpus.

    For each of the frame's rows, `column` gives the heading that it stands under, and `line` the cells that open its
    line: by default, the method.
    """

    def cells(row: Row) -> Row:
        interval = interval_text(row["low"], row["high"], ".2f")
        return {column(row): Markup("{:.3f}<br><small>{}</small>").format(row["value"], interval)}

    f1 = frame if frame.empty else frame[frame["metric"].str.endswith("f1")]
    return _tables(f1, line or (lambda row: {"Method": row["title"]}), cells, "F1 and its 95% interval")


def match_of(row: Row) -> str:
    """The rule by which spans were matched, such as "exact". Empty for labels."""
    return str(row["metric"].rpartition("_")[0])


def _tables(frame: pd.DataFrame, line: Callable[[Row], Row], cells: Callable[[Row], Row], heading: str) -> Html:
    if frame.empty:
        return note(NOTHING_RAN)
    parts = []
    for corpus, own in frame.astype(object).where(frame.notna(), None).groupby("corpus", sort=False):
        lines: dict[tuple[Any, ...], dict[str, Any]] = {}
        counts: dict[tuple[Any, ...], Row] = {}
        for record in own.to_dict("records"):
            row = {str(name): value for name, value in record.items()}
            key = tuple(line(row).values())
            lines.setdefault(key, dict(line(row))).update(cells(row))
            if counts.setdefault(key, {"Posts": row["n"], "Failed": row["failed"] or None})["Posts"] != row["n"]:
                counts[key] = {**counts[key], "Posts": None}
        same_posts = own["n"].nunique() == 1
        posts = f"{own['n'].iloc[0]:,} test posts" if same_posts else "the test posts"
        columns = dict.fromkeys(name for each in lines.values() for name in each)
        rows = [{**columns, **lines[key], **counts[key], **({"Posts": None} if same_posts else {})} for key in lines]
        parts += [sentence(f"{heading} on {posts} of {corpus}:"), table(rows)]
    return stack(parts)


def _scope(row: Row) -> Row:
    label = row.get("label") or ("all" if "label" in row else None)
    return {"Method": row["title"], "Match": match_of(row), "Label": label}


def _rates(row: Row) -> Row:
    rate = row["metric"].rpartition("_")[2]
    interval = {"95% interval": interval_text(row["low"], row["high"])} if rate == "f1" else {}
    return {rate.capitalize(): row["value"], **interval}
