"""What study 1 shows of its rationales, its clusters, and the trade-offs between its methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import StrMethodFormatter

from healthposts.experiment import Run, Study
from healthposts.posts import YES
from healthposts.prompting import Examples
from healthposts.report.drawing import GREY, NO_BARS, PALETTE, Figure, canvas, finish
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, table
from healthposts.report.quotes import highlight
from healthposts.scores import interval_text, paired_test

# The methods that the figures of trade-offs show, with their markers.
MAIN_METHODS = {
    "svm": "o",
    "encoder": "s",
    "pooled": "h",
    "probe": "<",
    "cot_tuned": "D",
    "plain_tuned": "^",
    "zero_shot": "v",
    "few_shot": "P",
    "clustered_cot": "X",
}
SOURCES = {
    "written": "came with the post or the worksheet",
    "teacher": "are the teacher's",
    "spans": "were made from the gold spans, with no teacher",
    "contradicting": "were made from the spans, because the teacher's contradicted the label",
    "unusable": "were made from the spans, because the teacher's failed or had no verdict",
}


def rationales(counts: Mapping[str, int]) -> Html:
    """Where the rationales came from."""
    if not counts:
        return note(NOTHING_RAN)
    parts = [f"{counts[source]:,} {words}" for source, words in SOURCES.items() if source in counts]
    return sentence(f"Of {sum(counts.values()):,} rationales, {'; '.join(parts)}.")


def worksheet(path: Path | None) -> Html:
    return note(f"The worksheet is {path.name}, in this study's folder." if path else "No worksheet was written.")


def replies(study: Study, runs: Sequence[Run], method: str, each: int = 2) -> Html:
    """What a method wrote about the first few test posts of each label."""
    run = next((run for run in runs if run.family == method), None)
    if run is None:
        return note(NOTHING_RAN)
    if not (study.params.quote_posts or run.dataset.is_sample):
        return note("No reply is shown, because quote_posts is false.")
    pairs = list(zip(run.posts, run.predictions, strict=True))
    shown = [pair for label in run.dataset.labels for pair in [p for p in pairs if p[0].label == label][:each]]
    return table([{"Label": post.label, "Post": highlight(post.text, ()), "Reply": said.reply} for post, said in shown])


def clusters(chosen: Sequence[Examples]) -> Figure | Html:
    """The first fold's training posts on the two main axes of their embeddings, with the chosen ones marked."""
    from sklearn.decomposition import PCA

    if not chosen or (found := chosen[0].clusters) is None:
        return note(NOTHING_RAN)
    points = PCA(2, random_state=0).fit_transform(found.embeddings)
    sizes, spoken = np.bincount(found.assignment), []
    with canvas(4) as figure:
        ax = figure.subplots()
        for number, (row, post) in enumerate(zip(found.central, chosen[0].posts, strict=True)):
            members, colour = found.assignment == number, PALETTE[number % len(PALETTE)]
            share = np.mean([chosen[0].candidates[at].label == YES for at in np.flatnonzero(members).tolist()])
            spoken.append(f"{number + 1}: {sizes[number]:,} posts, {share:.0%} Yes; chosen: {post.label}")
            (xs, ys), (x, y) = points[members].T, points[row]
            ax.scatter(xs, ys, color=colour, s=min(18, 4 + 6000 / len(points)), alpha=0.45, linewidth=0)
            ax.scatter(x, y, color=colour, s=170, edgecolor="black", zorder=3, label=spoken[-1])
            ax.text(x, y, str(number + 1), ha="center", va="center_baseline", weight="bold", zorder=4)
        ax.set(xlabel="First principal component", ylabel="Second principal component")
        ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), markerscale=0.7, fontsize="small")
        return finish(figure, f"{len(sizes)} clusters of training posts. Cluster {'. Cluster '.join(spoken)}.")


def precision_recall(runs: Sequence[Run]) -> Figure | Html:
    """On the first corpus: a curve for each method that ranks posts, and a mark where each method decides."""
    from sklearn.metrics import average_precision_score, precision_recall_curve

    if not (main := _main(runs)):
        return note(NOTHING_RAN)
    truth, spoken = [post.label == YES for post in main[0].posts], []
    with canvas(3.8) as figure:
        ax = figure.subplots()
        ax.axhline(float(np.mean(truth)), color=GREY, linewidth=1, linestyle="--", label="always_yes")
        for run, look in zip(main, _looks(main), strict=True):
            score, chances = run.score(), [prediction.score for prediction in run.predictions]
            spoken.append(f"{run.name}: precision {score.precision:.2f} at recall {score.recall:.2f}")
            if None not in chances and any(truth):
                precision, recall, _ = precision_recall_curve(truth, chances)
                ax.step(recall, precision, where="post", color=look["color"], linewidth=1.2)
                spoken[-1] += f", average precision {average_precision_score(truth, chances):.2f}"
            ax.scatter(score.recall, score.precision, label=run.name, **look)
        ax.set(xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        return _finish(figure, main, f"Precision against recall. {'; '.join(spoken)}.")


def accuracy_and_speed(runs: Sequence[Run]) -> Figure | Html:
    """On the first corpus: each method's F1, against the time that labelling took in its first run."""
    if not (main := _main(runs)):
        return note(NOTHING_RAN)
    spoken = []
    with canvas(3.4) as figure:
        ax = figure.subplots()
        for run, look in zip(main, _looks(main), strict=True):
            seconds = 1000 * sum(fit.predict_seconds for fit in run.fits) / sum(len(f.predictions) for f in run.fits)
            score = run.score()
            ax.vlines(seconds, *score.intervals()["f1"], color=look["color"], linewidth=1.5)
            ax.scatter(seconds, score.f1, label=run.name, **look)
            spoken.append(f"{run.name}: F1 {score.f1:.3f} in {seconds:,.1f} seconds")
        bars = NO_BARS if main[0].score().too_few_groups else "with its 95% interval"
        ax.set(xscale="log", xlabel="Seconds to label 1,000 posts", ylabel=f"F1, {bars}")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ax.tick_params(which="minor", labelbottom=False)
        return _finish(figure, main, f"F1 against the time for 1,000 posts. {'; '.join(spoken)}.")


def cluster_sweep(runs: Sequence[Run]) -> Figure | Html:
    """F1 by the number of clusters."""
    rows = pd.DataFrame(
        (f"{run.corpus}, {run.method.pretrained}", len(run.fits[0].details["examples"]), score.f1, low, high)
        for run in runs
        if run.family in ("clustered_cot", "clusters")
        for score in [run.score()]
        for low, high in [score.intervals()["f1"]]
    )
    if rows.empty:
        return note(NOTHING_RAN)
    rows = rows.set_axis(["run", "clusters", "f1", "low", "high"], axis=1).sort_values("clusters")
    with canvas(2.6) as figure:
        ax = figure.subplots()
        sns.lineplot(rows, x="clusters", y="f1", hue="run", style="run", markers=True, errorbar=None, ax=ax)
        for colour, (_, line) in zip(PALETTE, rows.groupby("run", sort=False), strict=False):
            ax.vlines(line["clusters"], line["low"], line["high"], color=colour, alpha=0.5, linewidth=2)
        bars = NO_BARS if rows["low"].isna().any() else "with its 95% interval"
        ax.set(xlabel="Clusters, and so examples", ylabel=f"F1, {bars}", xticks=rows["clusters"].unique())
        ax.legend(title=None, frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        spoken = "; ".join(f"{row.run}, {row.clusters}: {row.f1:.3f}" for row in rows.itertuples())
        return finish(figure, f"F1 by the number of clusters. {spoken}.")


def by_subset(study: Study, everything: Sequence[Run], *subsets: Sequence[Run]) -> Html:
    """F1 on all of the posts and on each subset of them, side by side. The subsets' scores are recorded."""
    rows = []
    for run, *parts in zip(everything, *subsets, strict=True):
        if run.method.trivial or run.family in MAIN_METHODS:
            study.score(parts)
            cells = {str(part.subset).partition(" of ")[0].capitalize(): _f1(part) for part in parts}
            rows.append({"Corpus": run.corpus, "Method": run.name, "All": _f1(run), **cells})
    return table(rows)


def inflation(study: Study, grouped: Sequence[Run], leaky: Sequence[Run]) -> Html:
    """F1 under both kinds of folds. Where both test every post, the difference gets a paired interval."""
    rows = []
    for run in leaky:
        honest = next(each for each in grouped if (each.corpus, each.name) == (run.corpus, run.name))
        gap, by_id = "needs five folds", {prediction.id: prediction for prediction in run.predictions}
        if by_id.keys() == {post.id for post in honest.posts}:
            aligned = replace(honest, predictions=[by_id[post.id] for post in honest.posts])
            difference = paired_test(aligned.score(), honest.score())
            gap = f"{difference.estimate:+.3f} ({interval_text(difference.low, difference.high, '+.3f')})"
        rows.append(
            {"Corpus": run.corpus, "Method": run.name, "Grouped": _f1(honest), "Random": _f1(run), "Inflation": gap}
        )
    study.score(leaky)
    return table(rows)


def _f1(run: Run) -> str:
    if not run.posts:
        return "no posts"
    score = run.score()
    return f"{score.f1:.3f} ({interval_text(*score.intervals()['f1'], '.2f')}), n = {score.n:,}"


def _main(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.family in MAIN_METHODS and run.corpus == runs[0].corpus]


def _looks(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """A colour for each run, and a shape for each method."""
    common = {"s": 55, "zorder": 3, "edgecolor": "white", "linewidth": 0.6}
    return [
        {"color": PALETTE[number % len(PALETTE)], "marker": MAIN_METHODS[run.family], **common}
        for number, run in enumerate(runs)
    ]


def _finish(figure: Any, runs: Sequence[Run], alt: str) -> Figure:
    (ax,) = figure.axes
    ax.set_title(f"{runs[0].corpus}, {len(runs[0].posts):,} test posts", loc="left")
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return finish(figure, alt)
