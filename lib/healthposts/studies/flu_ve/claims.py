"""The claim that one method leads another by more on one task than on another."""

import math
from collections.abc import Sequence
from itertools import product

from healthposts.experiment.claims import Claim, Criterion, describe, verdict_of, why_untestable
from healthposts.experiment.runs import Run
from healthposts.scores import interval_text, paired_test


def check_larger_lead(claim: str, runs: Sequence[Run], stronger: str, weaker: str, tasks: Sequence[str]) -> list[Claim]:
    """Whether the lead is larger on the first of two `tasks`: a verdict for each pair of models.

    Each task is judged on its first corpus.
    """
    corpora = [next((run.corpus for run in runs if run.dataset.task == task), None) for task in tasks]
    named = {(run.corpus, run.name): run for run in runs}
    firsts, seconds = (dict.fromkeys(run.name for run in runs if run.family == each) for each in (stronger, weaker))
    verdicts = [
        _judge(claim, [(named[str(corpus), first], named[str(corpus), second]) for corpus in corpora], runs)
        for first, second in product(firsts, seconds)
        if all(key in named for key in product(corpora, (first, second)))
    ]
    return verdicts or [Claim(claim, "not tested", "It needs both methods to have run on both tasks.")]


def _judge(claim: str, pairs: Sequence[tuple[Run, Run]], runs: Sequence[Run]) -> Claim:
    for stronger, _ in pairs:
        if reason := why_untestable(stronger, runs, Criterion()):
            return Claim(claim, "not tested", reason)
    more, less = (paired_test(stronger.score(), weaker.score()) for stronger, weaker in pairs)
    # The corpora are independent, so the two intervals' arms add in squares.
    gap = more.estimate - less.estimate
    low = gap - math.hypot(more.estimate - more.low, less.high - less.estimate)
    high = gap + math.hypot(more.high - more.estimate, less.estimate - less.low)
    (stronger, weaker), (other, _) = pairs
    evidence = (
        f"{describe(stronger)} leads {describe(weaker)} in F1 by {more.estimate:+.3f} on {stronger.corpus} and by "
        f"{less.estimate:+.3f} on {other.corpus}: a difference of {gap:+.3f} "
        f"(95% interval {interval_text(low, high, '+.3f')})."
    )
    return Claim(claim, verdict_of(low, high), evidence)
