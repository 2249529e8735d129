"""What the augmenters wrote, and what it did for the encoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from healthposts.data.splits import Split
from healthposts.experiment import Study
from healthposts.report.drawing import GREY, NO_BARS, PALETTE, Figure, canvas, finish
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import highlight
from healthposts.report.tables import splits
from healthposts.studies.llm_augmentation.grid import ORIGINALS, REPETITION, Grid
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS
from healthposts.studies.llm_augmentation.paraphrases import QUALITIES, Writing
from healthposts.studies.llm_augmentation.roles_report import plus_minus

MARKERS = "osD^v"
# Arms stand a little apart, so that their bars do not hide each other.
DODGE = 0.12


def sources(by_corpus: Mapping[str, Split], too_small: Sequence[str]) -> Html:
    """The posts that the grid starts from, and why a corpus has no grid."""
    advice = "Raise source_words, source_posts or the least of grid_shares."
    left_out = [sentence(f"{name} gets no grid: a fit would have too few posts. {advice}") for name in too_small]
    return stack([splits(by_corpus), *left_out])


def qualities(writings: Sequence[Writing]) -> Html:
    return table(
        [
            {"Corpus": row["corpus"], "Augmenter": row["augmenter"], "Asked for": SLOTS * row["sources"]}
            | {kind.capitalize(): f"{row[kind]:,} ({row[kind] / (SLOTS * row['sources']):.0%})" for kind in QUALITIES}
            for row in map(Writing.row, writings)
        ]
    )


def examples(study: Study, writings: Sequence[Writing]) -> Html:
    """For each augmenter on the first corpus, its first post of each quality, beside the source."""
    shown = [writing for writing in writings if writing.corpus == writings[0].corpus]
    if shown and not (study.params.quote_posts or study.datasets[shown[0].corpus].is_sample):
        return note("No generated post is shown, because quote_posts is false.")
    rows = []
    for writing in shown:
        pairs = [(post, each) for post, five in zip(writing.sources, writing.paraphrases, strict=True) for each in five]
        for kind in reversed(QUALITIES):
            rows += [
                {"Augmenter": writing.augmenter, "Kind": kind, "Label": source.label}
                | {"Source": highlight(source.text, ()), "Generated": highlight(each.text, ())}
                for source, each in pairs
                if each.quality == kind and each.text
            ][:1]
    return table(rows)


def grid_table(grids: Sequence[Grid]) -> Html:
    """F1 at every point, with a column for each number of new posts."""
    lines = []
    for grid in grids:
        rows = grid.rows()
        for share in grid.design.shares:
            for arm in (REPETITION, *grid.augmenters):
                scores = {f"+{row['added']}": plus_minus(row) for row in _line(rows, share, arm)}
                lines.append({"Corpus": grid.floor.corpus, "Sources": f"{share:.0%}", "New posts": arm, **scores})
    return table(lines)


def grid_figure(grids: Sequence[Grid]) -> Figure | Html:
    """F1 against the new posts for each source: a row per corpus, a panel per share, and a line per arm."""
    if not grids:
        return note(NOTHING_RAN)
    shares, arms, spoken = grids[0].design.shares, [REPETITION, *grids[0].augmenters], []
    with canvas(0.6 + 2.6 * len(grids)) as figure:
        for grid, band in zip(grids, figure.subfigures(len(grids), squeeze=False)[:, 0], strict=True):
            rows, axes = grid.rows(), band.subplots(1, len(shares), sharey=True, squeeze=False)[0]
            for ax, share in zip(axes, shares, strict=True):
                ax.axhline(grid.floor.score().f1, color=GREY, linewidth=1, linestyle=":", label="always Yes")
                for number, arm in enumerate(arms):
                    line = _line(rows, share, arm)
                    _draw_line(ax, pd.DataFrame(line), number, len(arms), arm)
                    spoken.append(f"{grid.floor.corpus}, {share:.0%}, {arm}: {_ends(line)}")
                ax.set(title=f"{share:.0%} of sources", xticks=[row["added"] for row in line])
            interval = NO_BARS if grid.floor.score().too_few_groups else "with its 95% interval"
            bars = "± SD over folds" if rows[0]["folds"] > 1 else interval
            axes[0].set(ylabel=f"F1, {bars}")
            band.suptitle(f"{grid.floor.corpus}, {rows[0]['n']:,} test posts", x=0.01, ha="left", fontsize="medium")
            band.supxlabel("New posts for each source", fontsize="medium")
        figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
        return finish(figure, f"F1 with no new posts and with the most. {'; '.join(spoken)}.")


def _line(rows: Sequence[Mapping[str, Any]], share: float, arm: str) -> list[Mapping[str, Any]]:
    """An arm's points at one share. Every arm starts from the sources alone."""
    return [row for row in rows if row["share"] == share and row["arm"] in (ORIGINALS, arm)]


def _draw_line(ax: Any, line: pd.DataFrame, number: int, arms: int, label: str) -> None:
    """The first arm is the control, in grey."""
    spread = line["folds"].max() > 1
    low, high = (line["mean"] - line["sd"], line["mean"] + line["sd"]) if spread else (line["low"], line["high"])
    places = line["added"] + DODGE * (number - (arms - 1) / 2) * (line["added"] > 0)
    colour = PALETTE[(number - 1) % len(PALETTE)] if number else GREY
    ax.vlines(places, low, high, color=colour, linewidth=1.2, alpha=0.6)
    style = {"marker": MARKERS[number % len(MARKERS)], "linestyle": "-" if number else "--"}
    ax.plot(places, line["mean"], color=colour, markersize=4.5, label=label, **style)


def _ends(line: Sequence[Mapping[str, Any]]) -> str:
    return f"{line[0]['mean']:.3f} to {line[-1]['mean']:.3f}"
