"""The tables that are particular to study 2."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from healthposts.experiment.published import published_figures
from healthposts.llm import ModelSpec
from healthposts.posts import Prediction
from healthposts.report.markup import Html, note, stack, table
from healthposts.report.quotes import highlight
from healthposts.scores import interval_text

Rows = Sequence[Mapping[str, Any]]


def by_rule(frame: pd.DataFrame) -> Html:
    """What `Study.score` returned, with the F1 under each matching rule side by side."""
    lines: dict[tuple[str, str], dict[str, Any]] = {}
    for row in _f1_rows(frame):
        scope = {"Corpus": row["corpus"], "Method": row["method"], "Posts": row["n"], "Failed": row["failed"] or None}
        lines.setdefault((row["corpus"], row["method"]), scope)[row["metric"].removesuffix("_f1")] = _f1(row)
    corpora = [corpus for corpus, _ in lines]
    return table(sorted(lines.values(), key=lambda line: corpora.index(line["Corpus"])))


def grid(frame: pd.DataFrame, llms: Sequence[ModelSpec]) -> Html:
    """F1 for each corpus and model, a column per prompt."""
    lines: dict[tuple[str, str], dict[str, Any]] = {}
    for row in _f1_rows(frame):
        prompt, _, model = row["method"].partition("@")
        scope = {"Corpus": row["corpus"], "Model": model or llms[0].name, "Posts": row["n"]}
        failed = f", {row['failed']:,} failed" if row["failed"] else ""
        lines.setdefault((row["corpus"], model), scope)[prompt] = _f1(row) + failed
    return table(list(lines.values()))


def matched(text: str, predictions: Sequence[Prediction]) -> Html:
    """What became of several replies to one post."""
    return table(
        [
            {
                "Phrase": each.reply,
                "In the post": highlight(text, each.spans),
                "Match": each.spans[0].extra["match"] if each.spans else "ungrounded",
            }
            for each in predictions
        ]
    )


def matches(rows: Rows) -> Html:
    """What `how_matched` returned."""
    names = {"f1": "F1", "f1_without_matcher": "F1 without matcher"}
    return table([{names.get(name, name.capitalize()): value for name, value in row.items()} for row in rows])


def false_grounding(rows: Rows) -> Html:
    """What `false_grounding` returned."""
    return table(
        [
            {
                "Corpus": row["corpus"],
                "Method": row["method"],
                "Phrases": row["phrases"],
                "Grounded": f"{row['grounded']:.0%} ({interval_text(row['low'], row['high'], '.0%')})",
                "Landed on a reaction": f"{row['landed']:.0%}",
            }
            for row in rows
        ]
    )


def published_taggers() -> Html:
    """The F1 of the supervised models that the paper quotes, a column per corpus."""
    figures = published_figures("adr_extraction", "published_taggers.yaml")
    lines: dict[str, dict[str, float | None]] = defaultdict(lambda: dict.fromkeys(each.corpus for each in figures))
    for figure in figures:
        lines[figure.method][figure.corpus] = figure.value
    notes = dict.fromkeys(f"{figure.source}. {figure.differences}" for figure in figures)
    return stack([table([{"Published method": name, **line} for name, line in lines.items()]), *map(note, notes)])


def _f1_rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return [row for row in frame.to_dict("records") if row["metric"].endswith("f1")]


def _f1(row: Mapping[str, Any]) -> str:
    return f"{row['value']:.3f} ({interval_text(row['low'], row['high'], '.2f')})"
