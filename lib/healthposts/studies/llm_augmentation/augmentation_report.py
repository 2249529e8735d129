"""What the augmenters wrote, and what it did for the encoder."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from healthposts.report.drawing import GREY, NO_BARS, PALETTE, Figure, canvas, finish
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.studies.llm_augmentation.grid import ORIGINALS, REPETITION, Grid
from healthposts.studies.llm_augmentation.labelling_report import Row, Rows, by_corpus, plus_minus
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS
from healthposts.studies.llm_augmentation.paraphrases import QUALITIES, ParaphraseSet

MARKERS = "osD^v"
# Arms stand a little apart, so that their bars do not hide each other.
DODGE = 0.12


def qualities(sets: Sequence[ParaphraseSet]) -> Html:
    def cells(row: Row) -> Row:
        asked = SLOTS * row["sources"]
        shares = {kind.capitalize(): f"{row[kind] / asked:.0%}" for kind in QUALITIES}
        return {"Augmenter": f"{row['augmenter']}, {asked:,} paraphrases", **shares}

    return by_corpus([each.row() for each in sets], cells)


def grid_table(grids: Sequence[Grid]) -> Html:
    """F1 at every point, with a column for each number of posts added."""
    parts = []
    for grid in grids:
        rows = grid.rows()
        lines = [
            {"Sources": f"{share:.0%}", "Added": _added(arm)}
            | {f"+{row['added']}": plus_minus(row) for row in _line(rows, share, arm)}
            for share in grid.shares
            for arm in (REPETITION, *grid.augmenters)
        ]
        parts += [sentence(f"On {grid.floor.corpus}:"), table(lines)]
    return stack(parts)


def grid_figure(grids: Sequence[Grid]) -> Figure | Html:
    """F1 against the posts added for each source: a row per corpus, a panel per share, and a line per arm."""
    if not grids:
        return note(NOTHING_RAN)
    shares, arms, spoken = grids[0].shares, [REPETITION, *grids[0].augmenters], []
    with canvas(0.6 + 2.6 * len(grids)) as figure:
        for grid, band in zip(grids, figure.subfigures(len(grids), squeeze=False)[:, 0], strict=True):
            rows, axes = grid.rows(), band.subplots(1, len(shares), sharey=True, squeeze=False)[0]
            for ax, share in zip(axes, shares, strict=True):
                ax.axhline(grid.floor.score().f1, color=GREY, linewidth=1, linestyle=":", label="always Yes")
                for number, arm in enumerate(arms):
                    line = _line(rows, share, arm)
                    _draw_line(ax, pd.DataFrame(line), number, len(arms), _added(arm))
                    ends = f"{line[0]['mean']:.3f} to {line[-1]['mean']:.3f}"
                    spoken.append(f"{grid.floor.corpus}, {share:.0%} of the sources, {_added(arm)}: {ends}")
                ax.set(title=f"{share:.0%}", xticks=[row["added"] for row in line])
            interval = NO_BARS if grid.floor.score().too_few_groups else "with its 95% interval"
            bars = "± SD over folds" if rows[0]["folds"] > 1 else interval
            axes[0].set(ylabel=f"F1, {bars}")
            heading = f"{grid.floor.corpus}, {rows[0]['n']:,} test posts, by the share of the sources trained on"
            band.suptitle(heading, x=0.01, ha="left", fontsize="medium")
            band.supxlabel("Posts added for each source", fontsize="medium")
        figure.legend(
            *ax.get_legend_handles_labels(), loc="outside lower center", ncols=2 + (len(arms) == 2), frameon=False
        )
        return finish(figure, f"F1 with no posts added and with the most. {'; '.join(spoken)}.")


def _added(arm: str) -> str:
    return "plain copies" if arm == REPETITION else f"paraphrases by {arm}"


def _line(rows: Rows, share: float, arm: str) -> Rows:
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
