"""What study 3 derives from its runs: scores without a type, errors, new strings and two claims."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from healthposts.data.fingerprint import posts_fingerprint
from healthposts.data.splits import Split
from healthposts.data.writing import write_bioc, write_brat
from healthposts.experiment.claims import Claim, Criterion, describe, judge, verdict_of, why_untestable
from healthposts.experiment.runs import Run
from healthposts.methods.tagger import RefitTagger
from healthposts.posts import Post
from healthposts.scores import interval_text, paired_test, score_spans
from healthposts.storage import make_private
from healthposts.studies.redose_ner.span_errors import KINDS, by_novelty, count_outcomes


def without(label: str, runs: Sequence[Run]) -> list[Run]:
    """The runs scored on all types but one, as the subset "without LABEL". Corpora that lack the type are left out."""
    return [
        replace(run.only(f"without {label}", lambda _: True), dataset=replace(run.dataset, labels=others))
        for run in runs
        if label in run.dataset.labels and (others := tuple(each for each in run.dataset.labels if each != label))
    ]


def dropping_effect(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """What dropping entity-free sentences changes, for each pair of sentence taggers that differ only in that."""
    taggers = [(run, run.method.model_dump()) for run in runs if run.method.kind == "sentence_tagger"]
    pairs = [
        (kept, dropped)
        for kept, settings in taggers
        for dropped, other in taggers
        if kept.corpus == dropped.corpus and settings != other == settings | {"drop_entity_free": True}
    ]
    rows = []
    for kept, dropped in pairs:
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


def general_beats_biomedical(claim: str, runs: Sequence[Run], method: str, biomedical: Collection[str]) -> list[Claim]:
    """A verdict for each general encoder against each of the `biomedical` ones, under one method."""
    ran = [run for run in runs if run.family == method]
    special = [run for run in ran if run.method.model_dump()["model"] in biomedical]
    pairs = product([run for run in ran if run not in special], special)
    verdicts = [Claim(claim, *judge(a, b, runs, Criterion())) for a, b in pairs if a.corpus == b.corpus]
    return verdicts or [Claim(claim, "not tested", f"It needs {method} on both encoders and biomedical_encoders.")]


def hardest_type(claim: str, runs: Sequence[Run], method: str, label: str) -> list[Claim]:
    """Whether every other type has a higher exact F1 than `label`, by the 95% interval of each difference."""
    verdicts = []
    for run in runs:
        marked = {span.label for post in run.posts for span in post.spans}
        if run.family == method and label in marked and len(marked) > 1:
            reason = why_untestable(run, runs, Criterion())
            others = [each for each in run.dataset.labels if each in marked - {label}]
            verdicts.append(Claim(claim, "not tested", reason) if reason else _rank(claim, run, label, others))
    return verdicts or [Claim(claim, "not tested", f"{method} ran on no corpus with {label} and another type.")]


def _rank(claim: str, run: Run, label: str, others: Sequence[str]) -> Claim:
    own = run.score("exact", label)
    gaps = {other: paired_test(run.score("exact", other), own) for other in others}
    leads = "; ".join(
        f"{name} {g.estimate:+.3f} (95% interval {interval_text(g.low, g.high, '+.3f')})" for name, g in gaps.items()
    )
    # Unlike Python's, this minimum is NaN if any interval is missing.
    verdict = verdict_of(*np.min([(gap.low, gap.high) for gap in gaps.values()], axis=0))
    opening = f"On {own.n:,} test posts of {run.corpus}, {describe(run)} has F1 {own.f1:.3f} for {label}."
    return Claim(claim, verdict, f"{opening} The other types differ from that by: {leads}.")


def _scope(run: Run) -> dict[str, Any]:
    return {"corpus": run.corpus, "method": run.name, "posts": len(run.posts)}
