"""Figures of the flu study's estimates, and of what can bias them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from healthposts.report.drawing import GREY, PALETTE, Figure, canvas, draw_intervals, finish
from healthposts.report.markup import Html, note
from healthposts.scores.effectiveness import Effectiveness
from healthposts.studies.flu_ve.adjusted import Week
from healthposts.studies.flu_ve.post_table import PostTable
from healthposts.studies.flu_ve.seasons import Curve, Estimates

# Effectiveness has no lower bound, so an axis stops here.
LOWEST = -1.0
NOT_ESTIMABLE = "Nothing is estimable, so there is nothing to draw."
COLOURS = {"naive": PALETTE[1], "corrected": PALETTE[0], "validation only": PALETTE[2]}


def estimates(posts: PostTable, by_name: Mapping[str, Effectiveness]) -> Figure | Html:
    rows = _frame(by_name).dropna()
    if rows.empty:
        return note(NOT_ESTIMABLE)
    floor = min(LOWEST, rows["value"].min() - 0.1)
    with canvas(1.1 + 0.3 * len(rows)) as figure:
        ax = figure.subplots()
        ax.axvline(0, color=GREY, linewidth=1)
        draw_intervals(ax, rows.clip(lower=floor), [PALETTE[0]] * len(rows), "{:.0%}")
        ax.set_xlim(max(floor, ax.get_xlim()[0]), 1)
        _mark_truth(ax.axvline, posts.true_effectiveness)
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set(xlabel="Vaccine effectiveness, with its 95% interval")
        ax.set_title(_title(posts), loc="left")
        return finish(figure, f"{_title(posts)}. " + "; ".join(f"{name}: {each}" for name, each in by_name.items()))


def weekly(posts: PostTable, weeks: Sequence[Week], min_authors: int) -> Figure | Html:
    estimable = [week for week in weeks if week.effectiveness.estimable]
    if not estimable:
        return note(NOT_ESTIMABLE if weeks else f"There is no curve: fewer than {min_authors:,} authors are counted.")
    with canvas(3) as figure:
        ax = figure.subplots()
        _band(ax, _frame({week.ending: week.effectiveness for week in weeks}), marker="o", markersize=3)
        _mark_truth(ax.axhline, posts.true_effectiveness)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator(), show_offset=False))
        ax.set(xlabel="Week ending", ylabel="Effectiveness so far")
        ax.set_title(_title(posts), loc="left")
        ends = (
            f"{week.ending}, {week.authors:,} authors: {week.effectiveness}" for week in (estimable[0], estimable[-1])
        )
        return finish(figure, f"{posts.title}, week by week. On {'. On '.join(ends)}.")


def selection(posts: PostTable, estimate: Effectiveness) -> Figure | Html:
    """The effectiveness that an estimate implies, against how selectively cases post."""
    if not estimate.estimable:
        return note(NOT_ESTIMABLE)
    erasing = 1 / (1 - estimate.estimate)
    factors = np.geomspace(min(0.5, erasing / 1.3), max(2, erasing * 1.5), 60)
    with canvas(3) as figure:
        ax = figure.subplots()
        _band(ax, _frame({factor: estimate.allowing_for(factor) for factor in factors}))
        ax.scatter([1, erasing], [estimate.estimate, 0], color=[PALETTE[0], PALETTE[3]], zorder=3)
        for words, at in (("as estimated", (1, estimate.estimate)), (f"erased at {erasing:.2f}×", (erasing, 0))):
            ax.annotate(words, at, xytext=(6, 6), textcoords="offset points")
        ax.set(xscale="log", ylabel="True effectiveness")
        ax.set_xlabel("How many times as readily unvaccinated cases post as vaccinated cases")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 1.5, 2, 3, 5, 7)), minor_formatter=NullFormatter())
        ax.xaxis.set_major_formatter(FuncFormatter(lambda factor, _: f"{factor:g}×"))
        ax.set_title(posts.title, loc="left")
        alt = f"Its {estimate.estimate:.0%} is erased if unvaccinated cases post {erasing:.2f} times as readily."
        return finish(figure, f"{posts.title}. {alt}")


def seasons(by_method: Mapping[str, Estimates]) -> Figure | Html:
    """How the estimates of many simulated seasons spread."""
    rows = pd.DataFrame({"method": name, "value": value} for name, each in by_method.items() for value in each.estimate)
    if rows.empty or (rows := rows.dropna()).empty:
        return note(NOT_ESTIMABLE)
    truth = next(iter(by_method.values())).truth
    with canvas(2.8) as figure:
        ax = figure.subplots()
        shown = rows[rows["value"] > LOWEST]
        sns.histplot(shown, x="value", hue="method", palette=COLOURS, bins=50, element="step", alpha=0.15, ax=ax)
        _mark_truth(ax.axvline, truth)
        sns.move_legend(ax, "best", title=None, frameon=False)
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set(xlabel="Estimated effectiveness", ylabel="Seasons")
        ax.set_title(f"Simulated seasons; the dashed line is the true {truth:.0%}", loc="left")
        medians = ", ".join(f"{name} {x:.1%}" for name, x in rows.groupby("method")["value"].median().items())
        return finish(figure, f"Histograms of simulated estimates of a true {truth:.0%}. Medians: {medians}.")


def error_ratios(curves: Sequence[Curve]) -> Figure | Html:
    """Whether classifiers are worth having, against their accuracy. A panel for each number of authors."""
    if not curves:
        return note(NOT_ESTIMABLE)
    rows = pd.DataFrame(
        {"authors": curve.authors, "Validated": f"{curve.validated:,}", "accuracy": accuracy, "ratio": ratio}
        for curve in curves
        for accuracy, ratio in curve.ratios.items()
    )
    sizes = rows["authors"].unique().tolist()
    with canvas(3.2) as figure:
        for ax, size in zip(figure.subplots(1, len(sizes), sharey=True, squeeze=False)[0], sizes, strict=True):
            lines: dict[str, Any] = {"hue": "Validated", "style": "Validated", "markers": True, "dashes": False}
            own = rows[rows["authors"] == size]
            sns.lineplot(own, x="accuracy", y="ratio", errorbar=None, legend=size == sizes[-1], ax=ax, **lines)
            _mark_truth(ax.axhline, 1)
            ax.set(yscale="log", ylim=(0.04, 10), xlabel="Accuracy of both classifiers")
            ax.set_ylabel("Typical error, corrected\nover validation only")
            ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            ax.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            ax.yaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}×"))
            ax.set_title(f"{size:,} authors", loc="left")
        return finish(figure, "The corrected estimate's error over that of validation only, against accuracy.")


def unequal_errors(by_error: Mapping[float, Mapping[str, Estimates]], in_controls: float) -> Figure | Html:
    """The estimates of simulated seasons, against how often vaccination is misread among cases."""
    rows = pd.DataFrame(
        {"error": error, "method": name, "value": value, "truth": each.truth}
        for error, by_method in by_error.items()
        for name, each in by_method.items()
        for value in each.estimate
        if name != "validation only" and not np.isnan(value)
    )
    if rows.empty:
        return note(NOT_ESTIMABLE)
    with canvas(3) as figure:
        ax, truth = figure.subplots(), rows["truth"].iloc[0]
        lines: dict[str, Any] = {"hue": "method", "style": "method", "palette": COLOURS, "dashes": False}
        sns.lineplot(rows, x="error", y="value", estimator="median", errorbar=("pi", 95), markers=True, ax=ax, **lines)
        _mark_truth(ax.axhline, truth)
        ax.legend(title=None, frameon=False)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set(xlabel=f"Vaccination misread among cases (among controls: {in_controls:.0%})", xticks=list(by_error))
        ax.set_ylabel("Estimated effectiveness")
        ax.set_title(f"Simulated seasons; the dashed line is the true {truth:.0%}", loc="left")
        medians = rows.groupby(["method", "error"])["value"].median().reset_index().to_dict("records")
        spoken = "; ".join("{method} {value:.0%} at {error:.0%}".format_map(row) for row in medians)
        return finish(figure, f"Simulated estimates of a true {truth:.0%}, by the error rate among cases: {spoken}.")


def _frame(by_key: Mapping[Any, Effectiveness]) -> pd.DataFrame:
    rows = [(each.estimate, each.low, each.high) for each in by_key.values()]
    return pd.DataFrame(rows, index=list(by_key), columns=["value", "low", "high"], dtype=float)


def _band(ax: Any, rows: pd.DataFrame, **line: Any) -> None:
    floor = min(LOWEST, rows["value"].median() - 0.5)
    ax.axhline(0, color=GREY, linewidth=1)
    ax.fill_between(rows.index, rows["low"].clip(lower=floor), rows["high"], color=PALETTE[0], alpha=0.2, linewidth=0)
    ax.plot(rows.index, rows["value"], color=PALETTE[0], **line)
    ax.set_ylim(max(floor, ax.get_ylim()[0]), 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _mark_truth(draw_line: Any, truth: float | None) -> None:
    if truth is not None:
        draw_line(truth, color="#333333", linestyle="--", linewidth=1)


def _title(posts: PostTable) -> str:
    truth = posts.true_effectiveness
    return posts.title if truth is None else f"{posts.title}; the dashed line is the true {truth:.0%}"
