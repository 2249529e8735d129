"""What study 3 derives from its runs: scores by type, errors, recall on new strings, and files of spans."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from healthposts.data.fingerprint import posts_fingerprint
from healthposts.data.splits import Split
from healthposts.data.writing import write_bioc, write_brat
from healthposts.experiment import Run, Study
from healthposts.methods.tagger import RefitTagger
from healthposts.posts import Post
from healthposts.scores import Match, paired_test, score_spans
from healthposts.storage import make_private
from healthposts.studies.redose_ner.span_errors import KINDS, by_novelty, count_outcomes


def score_by_type(study: Study[Any], runs: Sequence[Run], match: Match) -> pd.DataFrame:
    """The scores for all types together, for each, and for all but DOSE."""
    frames = [study.score(runs, match, per_label=True), study.score(without("DOSE", runs), match)]
    return pd.concat(frames, ignore_index=True)


def without(label: str, runs: Sequence[Run]) -> list[Run]:
    """The runs scored on all types but one, as the subset "without LABEL". Corpora that lack the type are left out."""
    return [
        replace(run.only(f"without {label}", lambda _: True), dataset=replace(run.dataset, labels=others))
        for run in runs
        if label in run.dataset.labels and (others := tuple(each for each in run.dataset.labels if each != label))
    ]


def dropping_effect(taggers: Sequence[Run], ablations: Sequence[Run]) -> list[dict[str, Any]]:
    """What dropping entity-free sentences changes. The ablation is of the first sentence tagger."""
    rows = []
    for pair in zip(taggers[:1], ablations, strict=False):
        kept, dropped = sorted(pair, key=lambda run: run.method.model_dump()["drop_entity_free"])
        before, after = kept.score(), dropped.score()
        for rate in ("precision", "recall", "f1"):
            gap = paired_test(after, before, rate=rate)
            scores = {"rate": rate, "kept": getattr(before, rate), "dropped": getattr(after, rate)}
            change = {"value": gap.estimate, "low": gap.low, "high": gap.high}
            rows.append({"corpus": kept.corpus, "model": kept.method.pretrained, **scores, **change})
    return rows


def errors_by_kind(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """A row of counts for each run and span type."""
    return [
        {**_scope(run), "label": label, **{kind: counts[kind] for kind in KINDS}}
        for run in runs
        for label, counts in count_outcomes(run.posts, run.predictions, run.dataset.labels).items()
    ]


def seen_and_unseen(run: Run, split: Split) -> dict[str, list[Post]]:
    """The run's test posts twice, divided by `by_novelty`. Each is judged by what its own fold learnt from."""
    by_id: dict[str, tuple[Post, Post]] = {}
    for fold in split.folds:
        learnt = [*fold.train, *fold.dev] if isinstance(run.method, RefitTagger) else fold.train
        by_id |= {pair[0].id: pair for pair in zip(*by_novelty(fold.test, learnt), strict=True)}
    return {name: [by_id[post.id][at] for post in run.posts] for at, name in enumerate(("seen", "unseen"))}


def recall_by_novelty(runs: Sequence[Run], splits: Mapping[str, Split]) -> list[dict[str, Any]]:
    """Exact recall on gold spans whose string was marked in training, and on the others. A row for each that exists."""
    rows = []
    for run in runs:
        for strings, gold in seen_and_unseen(run, splits[run.corpus]).items():
            score = score_spans(gold, run.predictions)
            if score.total.gold:
                low, high = score.intervals()["recall"]
                counted = {"strings": strings, "spans": score.total.gold}
                rows.append({**_scope(run), **counted, "value": score.recall, "low": low, "high": high})
    return rows


def predicted_posts(run: Run) -> list[Post]:
    """The test posts with the predicted spans, and without their authors or other columns."""
    return [Post(post.id, post.text, spans=said.spans) for post, said in zip(run.posts, run.predictions, strict=True)]


def write_annotations(posts: Sequence[Post], folder: Path, name: str) -> tuple[Path, ...]:
    """The posts as BioC and, if it can name their types, as brat. Named by content, neither replaces corrections."""
    stem = f"{name}-{posts_fingerprint(posts)[:8]}"
    make_private(folder, folder=True)
    bioc, brat = folder / f"{stem}.xml", folder / stem
    if not bioc.exists():
        write_bioc(posts, bioc)
    if any(len(span.label.split()) > 1 for post in posts for span in post.spans):
        return (bioc,)
    if not brat.exists():
        write_brat(posts, brat)
    return bioc, brat


def _scope(run: Run) -> dict[str, Any]:
    return {"corpus": run.corpus, "method": run.name, "posts": len(run.posts)}
