"""The share of posts over time, the commonest drugs and terms, and the forest plot."""

import math
from collections import Counter

import seaborn as sns
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from pandas import DataFrame

from healthposts.experiment.datasets import dataset_name
from healthposts.report.drawing import GREY, NO_BARS, PALETTE, Figure, canvas, draw_intervals, finish
from healthposts.report.markup import Html, note
from healthposts.scores.reporting import MAX_FDR
from healthposts.studies.your_posts.findings import Findings
from healthposts.studies.your_posts.trends import yes_share

MOST_ROWS = 12


def share_over_time(findings: Findings) -> Figure:
    trend = yes_share(findings.posts)
    overall, periods = trend.overall, trend.periods
    spoken = f"{overall.value:.0%} of {overall.posts:,} posts are flagged as reporting a reaction"
    with canvas(3 if periods else 1.4) as figure:
        ax = figure.subplots()
        ax.set_title(_title(findings), loc="left")
        if not periods:
            draw_intervals(ax, DataFrame([overall], index=["All posts (none has a date)"]), [PALETTE[0]], "{:.0%}")
            ax.set(xlim=(0, 1), xlabel="Posts flagged, with a 95% interval")
            ax.xaxis.set_major_formatter(PercentFormatter(1))
            return finish(figure, f"{spoken}.")
        rows = DataFrame(periods)
        starts = date2num(rows["start"])
        ax.axhline(overall.value, color=GREY, linewidth=1, linestyle="--", label="All posts")
        ax.vlines(starts, rows["low"], rows["high"], color=PALETTE[0], alpha=0.45, linewidth=2)
        sns.scatterplot(x=starts, y=rows["value"], color=PALETTE[0], s=36, zorder=3, label=f"Each {trend.unit}", ax=ax)
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        undated = overall.posts - rows["posts"].sum()
        left_out = f" ({undated:,} posts have no date)" if undated else ""
        left_out += f" ({NO_BARS})" * bool(rows["low"].isna().any())
        ax.set(ylim=(0, None), xlabel=f"Start of the {trend.unit}{left_out}", ylabel="Posts flagged (95% interval)")
        ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98))
        return finish(figure, f"{spoken}: from {rows['value'].min():.0%} to {rows['value'].max():.0%} by {trend.unit}.")


def commonest(findings: Findings) -> Figure | Html:
    reports = list(findings.reports())
    named = {
        "Drugs that are blamed": {(who, drug) for who, drug, _ in reports if drug},
        "Reactions": {(who, term) for who, _, term in reports if term},
    }
    counts = {
        title: {
            name: reporters
            for name, reporters in Counter(sorted(name for _, name in pairs)).most_common(MOST_ROWS)
            if findings.may_name(reporters)
        }
        for title, pairs in named.items()
    }
    if not any(counts.values()):
        return note("No drug or reaction was found often enough to show.")
    with canvas(1 + 0.24 * max(map(len, counts.values()))) as figure:
        for ax, colour, (title, terms) in zip(figure.subplots(1, 2), PALETTE, counts.items(), strict=False):
            if terms:
                sns.barplot(x=list(terms.values()), y=list(terms), orient="h", color=colour, ax=ax)
            ax.set_yticks(range(len(terms)), [_short(term, 24) for term in terms])
            ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
            ax.set(xlabel="Reporters")
            ax.set_title(title, loc="left")
        spoken = (f"{title}: " + ", ".join(f"{k} {n}" for k, n in terms.items()) for title, terms in counts.items())
        return finish(figure, f"Reporters of each. {'. '.join(spoken)}.")


def forest_plot(findings: Findings) -> Figure | Html:
    """The pairs that stand out, and after them those whose intervals start highest."""
    ratios = [
        (f"{_short(each.drug, 24)}: {_short(each.term, 28)} ({each.a})", *each.statistics.ror[:3], each.stands_out)
        for each in findings.signals
        if each.statistics and not math.isnan(each.statistics.ror.estimate) and findings.may_name(each.a)
    ]
    if not ratios:
        return note("No pair has enough reporters for a ratio.")
    every = DataFrame(ratios, columns=["pair", "value", "low", "high", "stands_out"]).set_index("pair")
    rows = every.sort_values(["stands_out", "low"], ascending=False).head(MOST_ROWS + 4)
    with canvas(1.4 + 0.27 * len(rows)) as figure:
        ax = figure.subplots()
        ax.axvline(1, color=GREY, linewidth=1)
        draw_intervals(ax, rows, [PALETTE[0] if each else GREY for each in rows["stands_out"]], "{:,.1f}")
        for label, stands_out in zip(ax.get_yticklabels(), rows["stands_out"], strict=True):
            label.set_fontweight("bold" if stands_out else "normal")
        ax.set(xscale="log", xlabel="Reporting odds ratio")
        key = f"Bars are 95% intervals. Bold and blue: a signal, at a false discovery rate of {MAX_FDR:.0%}."
        figure.supxlabel(key, fontsize="small")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ax.tick_params(which="minor", labelbottom=False)
        tested = sum(each.statistics is not None for each in findings.signals)
        title = f"{_title(findings)}: {len(rows)} of {tested:,} pairs, with their reporters in brackets"
        figure.suptitle(title, fontsize="medium")
        return finish(figure, "Reporting odds ratios. " + "; ".join(f"{k}: {v:.1f}" for k, v in rows["value"].items()))


def _title(findings: Findings) -> str:
    return dataset_name(findings.params.file) + " (model-written)" * findings.is_sample


def _short(name: str, width: int) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"
