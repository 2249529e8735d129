"""Two claims that are not simply one method against another, and the sentences that sum up a run."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from healthposts.experiment.claims import Claim, Criterion, describe, judge, verdict_of, why_untestable
from healthposts.experiment.runs import Run
from healthposts.scores import interval_text, paired_test


def general_beats_biomedical(claim: str, runs: Sequence[Run], biomedical: Collection[str]) -> list[Claim]:
    """A verdict for each general encoder against each of the `biomedical` ones, as sentence taggers."""
    ran = [run for run in runs if run.family == "sentence_tagger"]
    special = [run for run in ran if run.method.model_dump()["model"] in biomedical]
    pairs = product([run for run in ran if run not in special], special)
    verdicts = [Claim(claim, *judge(a, b, runs, Criterion())) for a, b in pairs if a.corpus == b.corpus]
    on_sample = all(run.dataset.is_sample for run in runs) and why_untestable(runs[0], runs, Criterion())
    reason = on_sample or "This run did not train both a general and a biomedical encoder."
    return verdicts or [Claim(claim, "not tested", reason)]


def hardest_type(claim: str, runs: Sequence[Run], label: str) -> list[Claim]:
    """Whether every other type has a higher exact F1 than `label`, by the 95% interval of each difference."""
    verdicts = []
    for run in runs:
        marked = {span.label for post in run.posts for span in post.spans}
        if run.family == "sentence_tagger" and label in marked and len(marked) > 1:
            reason = why_untestable(run, runs, Criterion())
            others = [each for each in run.dataset.labels if each in marked - {label}]
            verdicts.append(Claim(claim, "not tested", reason) if reason else _rank(claim, run, label, others))
    return verdicts or [
        Claim(claim, "not tested", f"No sentence tagger ran on a corpus with {label} and another type.")
    ]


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


def summary(runs: Sequence[Run], dropping: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """What was measured of the paper's questions, each on the first corpus and model that can answer it."""
    for run in [run for run in runs if run.family == "sentence_tagger" and len(run.dataset.labels) > 1][:1]:
        scores = {label: run.score("exact", label) for label in run.dataset.labels}
        by_type = ", ".join(f"{score.f1:.2f} for {label}" for label, score in scores.items() if score.total.gold)
        yield f"On {run.corpus}, the paper's sentence tagger has an exact F1 of {by_type}."
    for row in [row for row in dropping if row["rate"] == "f1"][:1]:
        yield (
            "Training a tagger only on sentences that hold an entity, as the paper does, "
            f"takes its F1 on {row['corpus']} from {row['kept']:.2f} to {row['dropped']:.2f}."
        )
    fixed, retrieved = ([run for run in runs if run.family == family] for family in ("one_shot", "retrieval"))
    for before, after in zip(fixed[:1], retrieved, strict=False):
        yield (
            f"Retrieved examples in place of fixed ones take the document F1 of {after.method.pretrained} from "
            f"{before.score('document').f1:.2f} to {after.score('document').f1:.2f}, on {len(after.posts):,} posts of "
            f"{after.corpus}."
        )
