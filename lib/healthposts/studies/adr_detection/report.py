"""Study 1's results: its methods side by side, across corpora, and on hard posts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.ticker import StrMethodFormatter

from healthposts.experiment import Run, Study
from healthposts.experiment.claims import SIGNIFICANCE
from healthposts.experiment.runs import split_name
from healthposts.posts import YES
from healthposts.report import score_figure, score_grid
from healthposts.report.drawing import GREY, NO_BARS, PALETTE, Figure, canvas, finish
from healthposts.report.markup import NOTHING_RAN, Html, note, table
from healthposts.scores import Score, interval_text, paired_test
from healthposts.studies.adr_detection.transfer import Detector

# The paper's two methods and their chief rivals, with their markers.
MAIN_METHODS = {
    "cot_tuned": "D",
    "clustered_cot": "X",
    "svm": "o",
    "encoder": "s",
    "pooled": "h",
    "probe": "<",
    "plain_tuned": "^",
    "zero_shot": "v",
    "few_shot": "P",
}
CELL = Markup("{}<br><small>{}</small>")


def headline(study: Study[Any], scores: pd.DataFrame) -> Figure | Html:
    """The paper's methods among their chief rivals or, if neither ran, all that did."""
    families, papers = scores["method"].map(lambda name: split_name(name)[0]), study.design.paper_methods
    main = families.isin([*MAIN_METHODS, "always_yes", "encoder_same_posts"])
    return score_figure(scores[main] if families.isin(papers).any() else scores, papers)


def summary(runs: Sequence[Run]) -> list[str]:
    """What each of the paper's methods gains over the plain use of the same LLM, on the first corpus."""
    sentences = []
    for use, ours, plain in (("Fine-tuned", "cot_tuned", "plain_tuned"), ("Prompted", "clustered_cot", "few_shot")):
        first, second = (next((run for run in runs if run.family == name), None) for name in (ours, plain))
        if first and second:
            gap = paired_test(after := first.score(), before := second.score())
            verdict = "a clear difference" if gap.p_value < SIGNIFICANCE else "no clear difference"
            if max(after.f1, before.f1) <= next(run for run in runs if run.method.trivial).score().f1:
                verdict = "neither beats saying Yes to everything"
            sentences.append(
                f"{use} to reason first, {first.method.pretrained} has an F1 of {after.f1:.3f} on {first.corpus}, "
                f"against {before.f1:.3f} when plainly {use.lower()}: {verdict}."
            )
    return sentences


def across_corpora(detectors: Sequence[Detector]) -> Html:
    """A row per detector and a column per corpus. A score on a corpus that it never learnt from is bold."""
    alone = all(len(each.scores) < 2 for each in detectors)
    return table(
        [
            {
                "Method": each.run.title,
                "Trained on": ", ".join(each.trained_on),
                **{
                    f"{corpus} ({score.n:,} posts)": _f1(
                        score, bold=bool(each.trained_on) and corpus not in each.trained_on
                    )
                    for corpus, score in each.scores.items()
                },
                "Mean development F1": each.dev_f1,
            }
            for each in detectors
        ]
    ) + note("F1 and its 95% interval." + " Name two or more corpora to see how a detector travels." * alone)


def precision_recall(runs: Sequence[Run]) -> Figure | Html:
    """On the first corpus: a curve for each method that ranks posts, and a mark where each method decides."""
    from sklearn.metrics import average_precision_score, precision_recall_curve

    if not (main := _main(runs)):
        return note(NOTHING_RAN)
    truth, spoken = [post.label == YES for post in runs[0].posts], []
    with canvas(4.6) as figure:
        ax = figure.subplots()
        ax.axhline(float(np.mean(truth)), color=GREY, linewidth=1, linestyle="--", label="always Yes")
        for run, look in main:
            score, chances = run.score(), [prediction.score for prediction in run.predictions]
            spoken.append(f"{run.title}: precision {score.precision:.2f} at recall {score.recall:.2f}")
            if None not in chances and any(truth):
                precision, recall, _ = precision_recall_curve(truth, chances)
                ax.step(recall, precision, where="post", color=look["color"], linewidth=1.2)
                spoken[-1] += f", average precision {average_precision_score(truth, chances):.2f}"
            ax.scatter(score.recall, score.precision, **look)
        ax.set(xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        return _finish(figure, runs[0], f"Precision against recall. {'; '.join(spoken)}.")


def accuracy_and_speed(runs: Sequence[Run]) -> Figure | Html:
    """On the first corpus: each method's F1, against the time that labelling took in its first run."""
    if not (main := _main(runs)):
        return note(NOTHING_RAN)
    spoken = []
    with canvas(4.2) as figure:
        ax = figure.subplots()
        for run, look in main:
            seconds = 1000 * sum(fit.predict_seconds for fit in run.fits) / sum(len(f.predictions) for f in run.fits)
            score = run.score()
            ax.vlines(seconds, *score.intervals()["f1"], color=look["color"], linewidth=1.5)
            ax.scatter(seconds, score.f1, **look)
            spoken.append(f"{run.title}: F1 {score.f1:.3f} in {seconds:,.1f} seconds")
        bars = NO_BARS if score.too_few_groups else "with its 95% interval"
        ax.set(xscale="log", xlabel="Seconds to label 1,000 posts", ylabel=f"F1, {bars}")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        ax.tick_params(which="minor", labelbottom=False)
        return _finish(figure, runs[0], f"F1 against the time for 1,000 posts. {'; '.join(spoken)}.")


def by_cluster_count(study: Study[Any], runs: Sequence[Run]) -> Html:
    """F1 with a row for each LLM, and a column for each number of clusters."""
    swept = [run for run in runs if run.family in ("clustered_cot", "clusters")]
    counts = {run.name: len(run.fits[0].details["examples"]) for run in swept}
    models = {run.name: run.method.pretrained for run in swept}
    scores = study.score(sorted(swept, key=lambda run: counts[run.name]))
    return score_grid(
        scores,
        lambda row: f"{counts[row['method']]} clusters",
        lambda row: {"Model": models[row["method"]]},
    )


def by_subset(study: Study[Any], runs: Sequence[Run]) -> Html:
    """The main methods' F1, with a column for each subset of the test posts."""

    def column(row: Any) -> str:
        subset = (row.get("subset") or "all").replace("llm_posts", "all").partition(" of ")[0]
        return f"{subset.capitalize()}, n = {row['n']:,}"

    return score_grid(study.score([run for run in runs if run.method.trivial or run.family in MAIN_METHODS]), column)


def inflation(study: Study[Any], grouped: Sequence[Run], leaky: Sequence[Run]) -> Html:
    """F1 under both kinds of folds. Where both test every post, the difference gets a paired interval."""
    rows = []
    for run in leaky:
        honest = next(each for each in grouped if (each.corpus, each.name) == (run.corpus, run.name))
        rows.append({"Method": run.title, "Grouped folds": _f1(honest.score()), "Random folds": _f1(run.score())})
        by_id = {prediction.id: prediction for prediction in run.predictions}
        if by_id.keys() == {post.id for post in honest.posts}:
            aligned = replace(honest, predictions=[by_id[post.id] for post in honest.posts])
            gap = paired_test(aligned.score(), honest.score())
            rows[-1]["Difference"] = CELL.format(f"{gap.estimate:+.3f}", interval_text(gap.low, gap.high, "+.3f"))
    study.score(leaky)
    if not rows:
        return note(NOTHING_RAN)
    unpaired = " The two test on different posts; run all five folds for a paired difference."
    return table(rows) + note(f"F1 and its 95% interval on {run.corpus}." + unpaired * ("Difference" not in rows[0]))


def _f1(score: Score, *, bold: bool = False) -> Markup:
    value = Markup("<b>{:.3f}</b>" if bold else "{:.3f}").format(score.f1)
    return CELL.format(value, interval_text(*score.intervals()["f1"], ".2f"))


def _main(runs: Sequence[Run]) -> list[tuple[Run, dict[str, Any]]]:
    """The main methods on the first corpus, each with its colour and shape."""
    main = [run for name in MAIN_METHODS for run in runs if (run.family, run.corpus) == (name, runs[0].corpus)]
    common = {"s": 75, "zorder": 3, "edgecolor": "white", "linewidth": 0.6}
    return [
        (run, {"color": PALETTE[at % len(PALETTE)], "marker": MAIN_METHODS[run.family], "label": run.title, **common})
        for at, run in enumerate(main)
    ]


def _finish(figure: Any, run: Run, alt: str) -> Figure:
    figure.axes[0].set_title(f"{run.corpus}, {len(run.posts):,} test posts", loc="left")
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return finish(figure, alt)
