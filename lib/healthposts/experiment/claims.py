"""A paper's claim that one method beats another, put to a paired test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from healthposts.experiment.runs import Run, title_of
from healthposts.scores import Match, Score, interval_text, paired_test

Verdict = Literal["supported", "contradicted", "inconclusive", "not tested"]
SIGNIFICANCE = 0.05
NO_RUNS = "This run has no results for the methods and the kind of text that the claim is about."


@dataclass(frozen=True)
class Claim:
    claim: str
    verdict: Verdict
    evidence: str


@dataclass(frozen=True)
class Criterion:
    """What a claim is judged by. With a `margin`, the claim is only that one method is at most that far behind."""

    match: Match = "exact"
    label: str | None = None
    rate: str = "f1"
    margin: float | None = None

    def score(self, run: Run) -> Score:
        return run.score(self.match, self.label)


def check_claim(claim: str, runs: Sequence[Run], stronger: str, weaker: str, by: Criterion) -> list[Claim]:
    """A verdict for each corpus, and each pair of models, on which both methods ran."""
    if not runs:
        return [Claim(claim, "not tested", NO_RUNS)]
    verdicts = []
    for corpus in dict.fromkeys(run.corpus for run in runs):
        here = [run for run in runs if run.corpus == corpus and run.posts]
        verdicts += [Claim(claim, *judge(*pair, here, by)) for pair in _pairs(here, stronger, weaker)]
    both = " and ".join(title_of(name, runs[0].titles) for name in (stronger, weaker))
    return verdicts or [Claim(claim, "not tested", f"No suitable corpus has results for both {both}.")]


def why_untestable(run: Run, others: Sequence[Run], by: Criterion) -> str | None:
    """Why this run can bear no claim: model-written posts, too few groups, or no lead over a trivial run."""
    if run.dataset.is_sample:
        return f"{run.corpus} is model-written, so it can neither support nor refute a paper."
    score = by.score(run)
    opening = _opening(run, score, by.match, "f1")
    if score.too_few_groups:
        return f"{opening}, but those posts come from too few independent groups for a test."
    for baseline in (other for other in others if other.method.trivial and other.corpus == run.corpus):
        gain = paired_test(score, floor := by.score(baseline))
        if gain.estimate <= 0 or gain.p_value >= SIGNIFICANCE:
            return f"{opening}, which does not clearly beat the {floor.f1:.3f} of {baseline.title}."
    return None


def judge(stronger: Run, weaker: Run, others: Sequence[Run], by: Criterion) -> tuple[Verdict, str]:
    """The verdict on two runs over the same posts, with its evidence. `others` holds the trivial baseline."""
    if reason := why_untestable(stronger, others, by):
        return "not tested", reason
    first, second = by.score(stronger), by.score(weaker)
    gap = paired_test(first, second, rate=by.rate)
    evidence = (
        f"{_opening(stronger, first, by.match, by.rate)} and {describe(weaker)} {getattr(second, by.rate):.3f}: "
        f"a difference of {gap.estimate:+.3f} (95% interval {interval_text(gap.low, gap.high, '+.3f')}"
    )
    if by.margin is not None:
        return verdict_of(gap.low + by.margin, gap.high + by.margin), f"{evidence}; {-by.margin:+.3f} is allowed)."
    evidence += ", p < 0.001)." if gap.p_value < 0.001 else f", p = {gap.p_value:.3f})."
    if gap.p_value >= SIGNIFICANCE:
        return "inconclusive", evidence
    return "supported" if gap.estimate > 0 else "contradicted", evidence


def verdict_of(low: float, high: float) -> Verdict:
    """The verdict on a claim that some quantity is above 0, from its 95% interval."""
    if math.isnan(low):
        return "not tested"
    return "supported" if low > 0 else "contradicted" if high < 0 else "inconclusive"


def describe(run: Run) -> str:
    model = run.method.pretrained
    return run.title + (f" ({model})" if model and model not in run.title else "")


def _pairs(runs: Sequence[Run], stronger: str, weaker: str) -> list[tuple[Run, Run]]:
    """Two ways of using a model are compared on the same model; otherwise each meets each."""
    firsts, seconds = ([run for run in runs if name in (run.family, run.name)] for name in (stronger, weaker))
    pairs = list(product(firsts, seconds))
    return [(first, second) for first, second in pairs if first.method.pretrained == second.method.pretrained] or pairs


def _opening(run: Run, score: Score, match: Match, rate: str) -> str:
    posts = f"{score.n:,} test posts of {run.corpus}"
    metric = f"{match} " * run.dataset.has_spans + rate.replace("f1", "F1")
    return f"On {posts}, {describe(run)} has {metric} {getattr(score, rate):.3f}"
