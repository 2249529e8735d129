"""What the models found in the user's own posts."""

import math
import textwrap
from collections.abc import Mapping, Sequence

import seaborn as sns
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from pandas import DataFrame

from healthposts.data import CATALOGUE
from healthposts.data.splits import sample_posts
from healthposts.experiment import Run, Study
from healthposts.experiment.datasets import dataset_name
from healthposts.posts import YES, Post
from healthposts.report.drawing import GREY, NO_BARS, PALETTE, Figure, canvas, draw_intervals, finish
from healthposts.report.markup import Html, note, sentence, stack, table
from healthposts.report.quotes import FEWEST_UNQUOTED, highlight
from healthposts.studies.your_posts.signals import DRUG, REACTION, Signal, count_terms
from healthposts.studies.your_posts.trends import Trend

MOST_ROWS = 12


def summary(file: str, posts: Sequence[Post], notes: Sequence[str], trained: Sequence[Run]) -> Html:
    flagged, failed = (sum(post.label == label for post in posts) for label in (YES, None))
    warnings = []
    if failed:
        warnings.append(f"A model failed on {failed:,} posts. They are left out of all that follows.")
    if _is_sample(file):
        warnings.append("These posts are model-written, so nothing below is a finding about any drug.")
    if any(run.dataset.is_sample for run in trained):
        warnings.append(
            "A model here learnt from the small, model-written sample, and is too weak for real findings. "
            "Obtain cadec and use --profile cpu, or give saved models or labelled posts of your own."
        )
    if any(run.dataset.kind == "case reports" for run in trained):
        warnings.append(
            "A model here learnt from doctors' case reports, and will miss most reactions in patients' own words. "
            "Obtain cadec, or give labelled posts of your own as corpora."
        )
    if any(run.corpus == dataset_name(file) for run in trained):
        warnings.append("Most of these posts were trained on, so the models do better here than they would on yours.")
    found = f"Of the {len(posts):,} posts in {dataset_name(file)}, {flagged:,} are flagged as reporting a reaction."
    return stack([*map(sentence, [found, *warnings]), *map(note, notes)])


def share_over_time(file: str, trend: Trend) -> Figure:
    overall, periods = trend.overall, trend.periods
    spoken = f"{overall.value:.0%} of {overall.posts:,} posts are flagged as reporting a reaction"
    with canvas(3 if periods else 1.4) as figure:
        ax = figure.subplots()
        ax.set_title(dataset_name(file) + (" (model-written)" if _is_sample(file) else ""), loc="left")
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


def commonest(study: Study, posts: Sequence[Post], synonyms: Mapping[str, str]) -> Figure | Html:
    counts = {
        title: {
            term: authors
            for term, authors in count_terms(posts, types, synonyms).most_common(MOST_ROWS)
            if _may_name(study, authors)
        }
        for title, types in (("Drugs", DRUG), ("Reactions", REACTION))
    }
    if not any(counts.values()):
        return note("No drug or reaction was found often enough to show.")
    with canvas(1 + 0.24 * max(map(len, counts.values()))) as figure:
        for ax, colour, (title, terms) in zip(figure.subplots(1, 2), PALETTE, counts.items(), strict=False):
            if terms:
                sns.barplot(x=list(terms.values()), y=list(terms), orient="h", color=colour, ax=ax)
            ax.set_yticks(range(len(terms)), [_short(term, 24) for term in terms])
            ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            ax.set(xlabel="Authors")
            ax.set_title(title, loc="left")
        spoken = (f"{title}: " + ", ".join(f"{k} {n}" for k, n in terms.items()) for title, terms in counts.items())
        return finish(figure, f"Authors who name each term. {'. '.join(spoken)}.")


def flagged_posts(study: Study, posts: Sequence[Post], most: int = 8) -> Html:
    if not _may_quote(study):
        return note("No post is shown, because quote_posts is false.")
    shown = sample_posts([post for post in posts if post.label == YES], most, study.params.seed)
    rows = [{"Score": post.extra["score"], "Post": highlight(post.text, post.spans)} for post in shown]
    return table(rows) if rows else note("No post was flagged.")


def pairs(study: Study, found: Sequence[Signal]) -> Html:
    """The pairs that most authors name."""
    rows = [
        {
            "Drug": signal.drug,
            "Reaction": signal.reaction,
            "Authors": signal.authors,
            "Out of": signal.drug_authors,
            "Reporting odds ratio": _odds_in_words(signal),
        }
        for signal in found[:MOST_ROWS]
        if _may_name(study, signal.authors)
    ]
    return table(rows) if rows else note("No drug and reaction share a sentence often enough to show.")


def signals(study: Study, found: Sequence[Signal]) -> Figure | Html:
    """The pairs whose intervals start highest."""
    ratios = [
        (f"{_short(signal.drug, 20)}, {_short(signal.reaction, 24)}", *signal.odds[:3])
        for signal in found
        if signal.odds and not math.isnan(signal.odds.estimate) and _may_name(study, signal.authors)
    ]
    if not ratios:
        return note("No pair has enough authors for a ratio.")
    rows = DataFrame(ratios, columns=["pair", "value", "low", "high"]).nlargest(MOST_ROWS, "low").set_index("pair")
    with canvas(1.1 + 0.3 * len(rows)) as figure:
        ax = figure.subplots()
        ax.axvline(1, color=GREY, linewidth=1)
        draw_intervals(ax, rows, [PALETTE[0] if low > 1 else GREY for low in rows["low"]], "{:,.1f}")
        ax.set(xscale="log", xlabel="Reporting odds ratio, with its 95% interval")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ax.tick_params(which="minor", labelbottom=False)
        ax.set_title(f"{len(rows)} of the {len(ratios):,} pairs with a ratio", loc="left")
        return finish(figure, "Reporting odds ratios. " + "; ".join(f"{k}: {v:.1f}" for k, v in rows["value"].items()))


def _odds_in_words(signal: Signal) -> str:
    odds = signal.odds
    if odds is None:
        return "too few authors"
    if math.isnan(odds.estimate):
        return "not estimable"
    estimate, low, high = (f"{value:,.{0 if value >= 10 else 2}f}" for value in odds[:3])
    return f"{estimate} ({low} to {high}{', corrected for an empty cell' if odds.corrected else ''})"


def _is_sample(file: str) -> bool:
    return file in CATALOGUE and CATALOGUE[file].sample


def _may_quote(study: Study) -> bool:
    return study.params.quote_posts or _is_sample(getattr(study.params, "file", ""))


def _may_name(study: Study, authors: int) -> bool:
    return _may_quote(study) or authors >= FEWEST_UNQUOTED


def _short(term: str, width: int) -> str:
    return textwrap.fill(term, width, max_lines=1, placeholder="…")
