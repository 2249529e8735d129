"""The claims of study 5 that set the same learner against itself on other training posts."""

from collections.abc import Callable, Sequence

import numpy as np

from healthposts.experiment.claims import Claim, Criterion, Verdict, judge, verdict_of
from healthposts.experiment.runs import Run
from healthposts.scores.score import BOOTSTRAP_SAMPLES
from healthposts.studies.llm_augmentation.grid import ORIGINALS, REPETITION, Grid

Judgement = tuple[Verdict, str]


def label_rivals(on_gold: Sequence[Run], on_llm: Sequence[Run]) -> list[tuple[Run, Run]]:
    """Each encoder's run on gold labels, with its run on an LLM's labels for the same posts."""
    encoders = (gold for gold in on_gold if gold.method.pretrained)
    return [
        (gold, run) for gold in encoders for run in on_llm if (gold.corpus, gold.method) == (run.corpus, run.method)
    ]


def gold_beats_llm(claim: str, rivals: Sequence[tuple[Run, Run]], others: Sequence[Run]) -> list[Claim]:
    """`others` holds the trivial baseline."""
    verdicts = [Claim(claim, *judge(*pair, others, Criterion())) for pair in rivals]
    return verdicts or [Claim(claim, "not tested", "No encoder was trained on an LLM's labels.")]


def on_grids(claim: str, grids: Sequence[Grid], test: Callable[[Grid], Judgement]) -> list[Claim]:
    return [Claim(claim, *test(grid)) for grid in grids] or [Claim(claim, "not tested", "The grid did not run.")]


def strong_helps(grid: Grid) -> Judgement:
    """With all the sources, the last augmenter beats the sources alone. Much of such a gain can be more updates."""
    verdict, evidence = _compare(grid, grid.augmenters[-1], ORIGINALS, share := max(grid.shares))
    if verdict != "supported":
        return verdict, evidence
    copies = grid.fullest(REPETITION, share).score().f1
    return verdict, f"{evidence} Plain copies in place of the paraphrases reach {copies:.3f}."


def weak_harms(grid: Grid) -> Judgement:
    """With all the sources, they alone beat the first augmenter."""
    return _compare(grid, ORIGINALS, grid.augmenters[0], max(grid.shares))


def beats_repetition(grid: Grid) -> Judgement:
    """With the fewest sources, the last augmenter beats as many steps on copies."""
    return _compare(grid, grid.augmenters[-1], REPETITION, min(grid.shares))


def helps_most_with_little(grid: Grid) -> Judgement:
    """The last augmenter helps with the fewest sources, and by more than with all of them."""
    strong, fewest, most = grid.augmenters[-1], min(grid.shares), max(grid.shares)
    if fewest == most:
        return "not tested", "The grid has only one share of the sources."
    verdict, evidence = _compare(grid, strong, ORIGINALS, fewest)
    if verdict != "supported":
        return verdict, evidence
    low, high = _gap_between_gains(
        [grid.fullest(arm, share) for share in (fewest, most) for arm in (strong, ORIGINALS)]
    )
    more = f"That gain less the one with {most:.0%} of the sources has a 95% interval of {low:+.3f} to {high:+.3f}."
    return verdict_of(low, high), f"{evidence} {more}"


def _compare(grid: Grid, stronger: str, weaker: str, share: float) -> Judgement:
    return judge(grid.fullest(stronger, share), grid.fullest(weaker, share), [grid.floor], Criterion())


def _gap_between_gains(runs: Sequence[Run]) -> tuple[float, float]:
    """The 95% interval of (a - b) - (c - d) in F1, resampling the same groups of test posts for all four runs."""
    tallies = np.stack([run.score().by_group for run in runs])
    groups = tallies.shape[1]
    draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), BOOTSTRAP_SAMPLES)
    right, predicted, _, gold = np.moveaxis(draws @ tallies, -1, 0)
    a, b, c, d = 2 * right / np.maximum(predicted + gold, 1)
    low, high = np.percentile((a - b) - (c - d), [2.5, 97.5])
    return float(low), float(high)
