"""The augmentation grid: shares of the training posts by new posts for each, beside plain repetition."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from statistics import fmean
from typing import Any, NamedTuple

from healthposts.data.splits import Split
from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.methods import Method, SameLabel
from healthposts.studies.llm_augmentation.augmenting import Generated, augmented, with_share
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS
from healthposts.studies.llm_augmentation.paraphrases import Writing
from healthposts.studies.llm_augmentation.reliability import fold_scores, mean_and_sd
from healthposts.studies.llm_augmentation.unsaved_runs import Trial, run_unsaved

ORIGINALS, REPETITION = "originals", "repetition"

Slots = tuple[int, ...]


class Point(NamedTuple):
    """`arm` is an augmenter's name, `REPETITION`, or `ORIGINALS`, for which 0 posts are `added` per source."""

    arm: str
    share: float
    added: int

    def __str__(self) -> str:
        fixed = {ORIGINALS: "alone", REPETITION: f"with {self.added} copies of each"}
        return f"{self.share:.0%} of the sources " + fixed.get(self.arm, f"with {self.added} each by {self.arm}")


@dataclass(frozen=True)
class Design:
    """`subsets` caps the choices of n posts out of the five that are tried and averaged; None tries them all."""

    shares: Sequence[float]
    counts: Sequence[int]
    subsets: int | None
    seed: int

    def slots(self, count: int) -> list[Slots]:
        choices = list(combinations(range(SLOTS), count))
        return random.Random(self.seed).sample(choices, len(choices))[: self.subsets]

    def points(self, share: float, augmenters: Sequence[str]) -> dict[Point, list[Slots]]:
        """The fits of one share on one fold. Copies are all alike, so repetition needs one for each count."""
        points: dict[Point, list[Slots]] = {Point(ORIGINALS, share, 0): [()]}
        for count in filter(None, self.counts):
            points[Point(REPETITION, share, count)] = self.slots(count)[:1]
            points |= {Point(augmenter, share, count): self.slots(count) for augmenter in augmenters}
        return points


@dataclass(frozen=True)
class Grid:
    """One corpus's results: for each point, a run per subset. `floor` is the trivial baseline on the same posts."""

    design: Design
    augmenters: Sequence[str]
    runs: Mapping[Point, Sequence[Run]]
    floor: Run

    def rows(self) -> list[dict[str, Any]]:
        """F1 at each point, averaged over subsets: its mean and SD over folds, and the interval of the pooled posts."""
        rows = []
        for point, runs in self.runs.items():
            by_fold = [fmean(score.f1 for score in scores) for scores in zip(*map(fold_scores, runs), strict=True)]
            low, high = map(fmean, zip(*(run.score().intervals()["f1"] for run in runs), strict=True))
            sizes = {"subsets": len(runs), "folds": len(by_fold), "n": len(self.floor.posts)}
            f1 = mean_and_sd(by_fold) | {"low": low, "high": high}
            rows.append({"corpus": self.floor.corpus, **point._asdict(), **sizes, **f1})
        return rows


def run_grid(
    study: Study, learner: Method, design: Design, splits: Mapping[str, Split], writings: Sequence[Writing]
) -> list[Grid]:
    """Train the learner at every point of the design, on every fold of every corpus."""
    grids = []
    for corpus, split in splits.items():
        generated = {writing.augmenter: writing.generated for writing in writings if writing.corpus == corpus}
        runs: dict[Point, list[Run]] = {}
        # A share at a time, so that only its training sets are in memory.
        for share in design.shares:
            points = design.points(share, list(generated))
            trials = [
                Trial(
                    str(point), learner, corpus, at_point(split, share, generated.get(point.arm, {}), own, design.seed)
                )
                for point, subsets in points.items()
                for own in subsets
            ]
            finished = iter(run_unsaved(study, trials))
            runs |= {point: list(islice(finished, len(subsets))) for point, subsets in points.items()}
        (floor,) = run_unsaved(study, [Trial("always_yes", SameLabel(), corpus, split)])
        grids.append(Grid(design, list(generated), runs, floor))
    study.findings["augmentation_grid"] = [row for grid in grids for row in grid.rows()]
    return grids


def at_point(split: Split, share: float, generated: Generated, slots: Slots, seed: int) -> Split:
    """The folds that one run of the grid trains on. The share is drawn first, so a dropped source leaves no trace."""
    return replace(split, folds=[augmented(with_share(fold, share, seed), generated, slots) for fold in split.folds])
