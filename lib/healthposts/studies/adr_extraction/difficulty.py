"""The claim that one kind of text is harder than another. The posts differ, so no test of it can be paired."""

import math
from collections.abc import Sequence
from itertools import product

from healthposts.experiment.claims import NO_RUNS, Claim, Criterion, describe, verdict_of, why_untestable
from healthposts.experiment.runs import Run
from healthposts.scores import interval_text


def check_harder(claim: str, harder: Sequence[Run], easier: Sequence[Run], method: str, by: Criterion) -> list[Claim]:
    """A verdict for each model of `method`, and each pair of corpora, on whether its F1 is lower on the first."""
    verdicts = [
        _judge(claim, hard, easy, easier, by)
        for hard, easy in product(harder, easier)
        if hard.name == easy.name and hard.family == method and hard.posts and easy.posts
    ]
    return verdicts or [Claim(claim, "not tested", NO_RUNS)]


def _judge(claim: str, hard: Run, easy: Run, others: Sequence[Run], by: Criterion) -> Claim:
    if reason := why_untestable(easy, others, by) or why_untestable(hard, [], by):
        return Claim(claim, "not tested", reason)
    upper, lower = by.score(easy), by.score(hard)
    (upper_low, upper_high), (lower_low, lower_high) = (score.intervals()["f1"] for score in (upper, lower))
    # The two are independent, so the arms of their intervals add as squares.
    gap = upper.f1 - lower.f1
    low = gap - math.hypot(upper.f1 - upper_low, lower_high - lower.f1)
    high = gap + math.hypot(upper_high - upper.f1, lower.f1 - lower_low)
    evidence = (
        f"The {describe(easy)} has {by.match} F1 {upper.f1:.3f} on {upper.n:,} test posts of {easy.corpus} and "
        f"{lower.f1:.3f} on {lower.n:,} of {hard.corpus} ({hard.dataset.kind}): a difference of {gap:+.3f} "
        f"(95% interval {interval_text(low, high, '+.3f')})."
    )
    return Claim(claim, verdict_of(low, high), evidence)
