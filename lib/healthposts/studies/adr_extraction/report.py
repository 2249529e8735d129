"""The tables and the figure that are particular to study 2."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from healthposts.experiment import Run, Study
from healthposts.experiment.published import published_figures
from healthposts.posts import Post, Prediction
from healthposts.prompting.embeddings import Vectors
from healthposts.prompting.grounding import MATCHES
from healthposts.prompting.matcher import SIMILAR, Candidate, PhraseMatcher, cosine
from healthposts.report.drawing import GREY, PALETTE, Figure, canvas, draw_intervals, finish
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import WITHHELD, highlight
from healthposts.report.score_tables import match_of, score_grid
from healthposts.scores import Match, interval_text

Rows = Sequence[Mapping[str, Any]]
SHOWN_CANDIDATES = 8
KEY = "Orange: the paper's methods. Blue: trained taggers. Grey: baselines. Bars: 95% intervals."
NO_POSITIVES = "No test post holds a reaction."
OUTCOMES = dict.fromkeys(MATCHES, "located") | {SIMILAR: "matched"}


def by_rule(frame: pd.DataFrame) -> Html:
    """What `Study.score` returned, with the F1 under each matching rule side by side."""
    return score_grid(frame, match_of)


def headline(study: Study[Any], runs: Sequence[Run], *rules: Match) -> Figure:
    """F1 on positives: a row of panels for each corpus, and a column for each rule."""
    papers = [run for run in runs if run.family in study.design.paper_methods]
    baselines = [run for run in runs if run.method.trivial or run.family == "decoy"]
    rivals = [run for run in runs if not any(run is other for other in (*papers, *baselines))]
    groups = ((papers, PALETTE[3]), (rivals, PALETTE[0]), (baselines, GREY))
    colours = {run.name: colour for group, colour in groups for run in group}
    scores = study.score([*papers, *rivals, *baselines], *rules)
    if scores.empty:
        with canvas(1) as figure:
            figure.suptitle(NO_POSITIVES)
            return finish(figure, NO_POSITIVES)
    corpora = [own for _, own in scores[scores["metric"].str.endswith("f1")].groupby("corpus", sort=False)]
    heights, spoken = [0.7 + 0.26 * own["method"].nunique() for own in corpora], []
    with canvas(0.7 + sum(heights)) as figure:
        figure.supxlabel(KEY, fontsize="small")
        parts = figure.subfigures(len(corpora), squeeze=False, height_ratios=heights)[:, 0]
        for part, own in zip(parts, corpora, strict=True):
            posts = f"{own['n'].iloc[0]:,} test posts of {own['corpus'].iloc[0]} that hold a reaction"
            part.suptitle(posts, fontsize="medium")
            for ax, rule in zip(part.subplots(1, len(rules), sharey=True, squeeze=False)[0], rules, strict=True):
                rows = own[own["metric"] == f"{rule}_f1"].set_index("title")
                draw_intervals(ax, rows, [colours[name] for name in rows["method"]], "{:.2f}")
                ax.set(xlim=(-0.04, max(1, rows[["value", "high"]].max().max()) + 0.04))
                ax.set_xlabel(f"{rule} F1")
                values = ", ".join(f"{title} {value:.3f}" for title, value in rows["value"].items())
                spoken.append(f"By {rule} F1 on {posts}: {values}.")
        return finish(figure, " ".join(spoken))


def replies(study: Study[Any], runs: Sequence[Run]) -> Html:
    """What the first model wrote to each prompt about the shortest test post that holds a reaction."""
    own = [run for run in runs if (run.corpus, run.method.pretrained) == (runs[0].corpus, runs[0].method.pretrained)]
    if not own or not own[0].posts:
        return note(NOTHING_RAN)
    if not study.may_quote(own[0].dataset):
        return WITHHELD
    index, post = min(enumerate(own[0].posts), key=lambda each: (not each[1].spans, len(each[1].text)))
    rows = [
        {"Prompt": run.title, "Reply": highlight(said.reply or "", ()), "Failed because": said.error}
        for run in own
        for said in [run.predictions[index]]
    ]
    return table([{"The post, as the corpus marks it": highlight(post.text, post.spans)}]) + table(rows)


def grounded(post: Post, predictions: Sequence[Prediction]) -> Html:
    """What became of several one-phrase replies to a post."""
    return table(
        [
            {
                "Phrase": each.reply,
                "Found as": ", ".join(span.text_in(post.text) for span in each.spans),
                "Outcome": OUTCOMES[each.spans[0].extra["match"]] if each.spans else "ungrounded",
            }
            for each in predictions
        ]
    )


def choice(matcher: PhraseMatcher, phrase: str, nearest: Sequence[Candidate], vectors: Mapping[str, Vectors]) -> Html:
    """The matcher's first candidates for a phrase, and the one that it chose wherever that stands."""
    if not vectors:
        return note(NOTHING_RAN)
    chosen = matcher.choose(phrase, nearest, vectors)
    cosines = [cosine(vectors[phrase], vectors[each.words]) for each in nearest]
    rows = [
        {"Candidate": each.words, "Edits": each.edits, "Cosine": similarity, "Chosen": "yes" * (each == chosen)}
        for rank, (each, similarity) in enumerate(zip(nearest, cosines, strict=True))
        if rank < SHOWN_CANDIDATES or each == chosen
    ]
    passing = sum(similarity > matcher.threshold for similarity in cosines)
    return table(rows) + sentence(
        f"These are {len(rows)} of the {len(nearest)} candidates for “{phrase}”. "
        f"The threshold of {matcher.threshold:g} passes {passing} of the {len(nearest)}."
    )


def matches(study: Study[Any], rows: Rows) -> Html:
    """What `how_matched` returned."""
    return table(
        [
            {
                "Corpus": row["corpus"] if len(study.splits) > 1 else None,
                "Method": study.title(row["method"]),
                "Located": sum(row[match] for match in MATCHES),
                "Matched": row[SIMILAR],
                "Ungrounded": row["ungrounded"],
                "F1": row["f1"],
                "F1 without matcher": row["f1_without_matcher"],
            }
            for row in rows
        ]
    )


def false_grounding(study: Study[Any], rows: Rows) -> Html:
    """What `false_grounding` returned."""
    return table(
        [
            {
                "Corpus": row["corpus"] if len(study.splits) > 1 else None,
                "Method": study.title(row["method"]),
                "Phrases": row["phrases"],
                "Became spans": f"{row['grounded']:.0%} ({interval_text(row['low'], row['high'], '.0%')})",
                "Fell on a reaction": f"{row['landed']:.0%}",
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
