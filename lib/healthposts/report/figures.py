"""Figures of scores and of training."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.ticker import MaxNLocator

from healthposts.experiment import Run
from healthposts.experiment.runs import split_name
from healthposts.report.drawing import GREY, NO_BARS, PALETTE, Figure, canvas, draw_intervals, finish
from healthposts.report.markup import NOTHING_RAN, Html, note

TRIVIAL = ("always_yes", "majority", "lexicon", "whole_post")


def score_figure(frame: pd.DataFrame, papers: Sequence[str] = ()) -> Figure | Html:
    """F1 and its interval for every method, from what `Study.score` returned. A panel per corpus and matching rule.

    The methods named in `papers` are marked as the paper's.
    """
    if frame.empty:
        return note(NOTHING_RAN)
    rows = frame[frame["metric"].str.endswith("f1")]
    rows = rows[rows["label"].isna()] if "label" in rows else rows
    is_papers = rows["method"].map(lambda name: split_name(name)[0] in papers)
    rows = rows.assign(is_papers=is_papers, title=rows["title"].mask(is_papers, "the paper's: " + rows["title"]))
    panels = [panel for _, panel in rows.groupby(["corpus", "metric"], sort=False)]
    spoken = []
    with canvas(0.5 + sum(0.5 + 0.28 * len(panel) for panel in panels)) as figure:
        axes = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=list(map(len, panels)))[:, 0]
        for ax, panel in zip(axes, panels, strict=True):
            first = panel.iloc[0]
            rule = f", {first['metric'].removesuffix('_f1')} match" if first["metric"] != "f1" else ""
            title = f"{first['corpus']}{rule}, {first['n']:,} test posts"
            colours = [
                GREY if row.method in TRIVIAL else PALETTE[3 if row.is_papers else 0] for row in panel.itertuples()
            ]
            draw_intervals(ax, panel.set_index("title"), colours, "{:.3f}")
            ax.set_title(title, loc="left")
            title += f" ({NO_BARS})" * bool(panel["low"].isna().all())
            spoken.append(f"{title}: " + ", ".join(f"{row.title} {row.value:.3f}" for row in panel.itertuples()))
        axes[-1].set(
            xlim=(-0.02, max(1, rows[["value", "high"]].max().max()) + 0.02), xlabel="F1, with its 95% interval"
        )
        return finish(figure, f"F1 on {'. '.join(spoken)}.")


def learning_curves(runs: Sequence[Run]) -> Figure | Html:
    """Development F1 after each epoch, a line per fold, with a dot on the epoch that was kept."""
    rows = pd.DataFrame(
        {"run": f"{run.corpus}, {run.title}", "fold": fold, "kept": row["epoch"] == fit.details["epoch"], **row}
        for run in runs
        for fold, fit in enumerate(run.fits)
        for row in fit.details.get("history", ())
    )
    if rows.empty:
        return note(NOTHING_RAN)
    with canvas(3) as figure:
        ax, kept = figure.subplots(), rows[rows["kept"]]
        lines: dict[str, Any] = {"x": "epoch", "y": "dev_f1", "hue": "run", "style": "run", "ax": ax}
        sns.lineplot(rows, units="fold", estimator=None, linewidth=1.3, **lines)
        sns.scatterplot(kept, legend=False, zorder=3, s=45, **lines | {"style": None})
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set(xlabel="Epoch", ylabel="Development F1")
        ax.legend(title=None, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
        best = "; ".join(f"{name} {f1:.3f}" for name, f1 in kept.groupby("run", sort=False)["dev_f1"].mean().items())
        return finish(figure, f"Development F1 by epoch. At the epoch kept: {best}.")


def svm_grid(runs: Sequence[Run]) -> Figure | Html:
    """Development F1 over the SVM's grid, averaged over folds."""
    rows = pd.DataFrame(
        {"corpus": run.corpus, **row} for run in runs for fit in run.fits for row in fit.details.get("grid", ())
    )
    if rows.empty:
        return note(NOTHING_RAN)
    with canvas(2.8) as figure:
        ax = figure.subplots()
        sns.lineplot(rows, x="cost", y="dev_f1", hue="corpus", style="kernel", markers=True, errorbar=None, ax=ax)
        ax.set(xlabel="Cost C", ylabel="Development F1", xticks=rows["cost"].unique())
        sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5), frameon=False)
        low, high = rows["dev_f1"].min(), rows["dev_f1"].max()
        return finish(figure, f"Development F1 by cost and kernel. It ranges from {low:.3f} to {high:.3f}.")


def confusion(runs: Sequence[Run], method: str) -> Figure | Html:
    """For each corpus, how many posts of each label the method gave each label. Shading is the share of the row."""
    chosen = [run for run in runs if run.family == method]
    if not chosen:
        return note(NOTHING_RAN)
    spoken = []
    with canvas(sum(1.2 + 0.36 * len(run.dataset.labels) for run in chosen)) as figure:
        for ax, run in zip(figure.subplots(len(chosen), squeeze=False)[:, 0], chosen, strict=True):
            pairs = Counter((a.label, b.label or "failed") for a, b in zip(run.posts, run.predictions, strict=True))
            said = list(dict.fromkeys([*run.dataset.labels, *(label for _, label in pairs)]))
            counts = pd.DataFrame(
                {label: {truth: pairs[truth, label] for truth in run.dataset.labels} for label in said}
            )
            shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
            sns.heatmap(shares, annot=counts, fmt="d", cmap="Blues", vmin=0, vmax=1, cbar=False, linewidths=1, ax=ax)
            ax.set_xticklabels([textwrap.fill(label, 12) for label in said], rotation=0)
            ax.tick_params(axis="y", rotation=0)
            ax.set(xlabel="Predicted", ylabel="Label in the corpus")
            ax.set_title(f"{run.corpus}, {run.title}", loc="left")
            slips = [f"{n} {truth} posts as {label}" for (truth, label), n in pairs.most_common() if truth != label]
            spoken.append(f"On {run.corpus} its commonest error: {slips[0] if slips else 'none'}.")
        return finish(figure, f"Confusion matrix of {chosen[0].title}. {' '.join(spoken)}")
