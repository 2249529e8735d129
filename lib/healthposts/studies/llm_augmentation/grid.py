"""The augmentation grid: shares of the source posts by paraphrases of each, beside plain repetition."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from statistics import fmean
from typing import Any, NamedTuple

from healthposts.data.splits import Fold, Split, Splits
from healthposts.experiment import Run, Study
from healthposts.experiment.setup import first_corpora, training
from healthposts.methods import EncoderClassifier, Method, SameLabel
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS
from healthposts.studies.llm_augmentation.paraphrases import ParaphraseSet, ParaphraseTexts, words_of
from healthposts.studies.llm_augmentation.reliability import fold_scores, mean_and_sd
from healthposts.studies.llm_augmentation.smaller_folds import can_train, capped, short_posts, with_share
from healthposts.studies.llm_augmentation.unsaved import Trial, run_unsaved

ORIGINALS, REPETITION = "originals", "repetition"


class Point(NamedTuple):
    """`arm` is an augmenter's name, `REPETITION` or `ORIGINALS`. `slots` say which of the five posts are added."""

    arm: str
    share: float
    slots: tuple[int, ...]

    @property
    def title(self) -> str:
        controls = {ORIGINALS: "alone", REPETITION: f"with {len(self.slots)} copies of each"}
        added = controls.get(self.arm, f"with {len(self.slots)} paraphrases of each by {self.arm}")
        return f"{self.share:.0%} of the sources {added}"


@dataclass(frozen=True)
class Grid:
    """One corpus's run at each point. `floor` is the trivial baseline on the same test posts."""

    runs: Mapping[Point, Run]
    floor: Run

    @property
    def shares(self) -> list[float]:
        return sorted({point.share for point in self.runs})

    @property
    def augmenters(self) -> list[str]:
        return list(dict.fromkeys(point.arm for point in self.runs if point.arm not in (ORIGINALS, REPETITION)))

    def fullest(self, arm: str, share: float) -> Run:
        """An arm's run with the most posts added. Of fewer than five, the first choice of slots stands for all."""
        own = (point for point in self.runs if (point.arm, point.share) == (arm, share))
        return self.runs[max(own, key=lambda point: len(point.slots))]

    def fullest_runs(self) -> list[Run]:
        """The runs with all the sources and the most posts added, under the names that their scores have."""
        arms = {arm: arm for arm in (ORIGINALS, REPETITION)} | {f"augmentation@{arm}": arm for arm in self.augmenters}
        runs = [replace(self.fullest(arm, self.shares[-1]), name=name) for name, arm in arms.items()]
        return [replace(run, subset="augmentation grid") for run in (self.floor, *runs)]

    def rows(self) -> list[dict[str, Any]]:
        """F1 averaged over the choices of slots: its mean and SD over folds, and the interval of the pooled posts."""
        rows = []
        for (arm, share, added), points in groupby(self.runs, lambda each: (each.arm, each.share, len(each.slots))):
            runs = [self.runs[point] for point in points]
            by_fold = [fmean(score.f1 for score in scores) for scores in zip(*map(fold_scores, runs), strict=True)]
            low, high = map(fmean, zip(*(run.score().intervals()["f1"] for run in runs), strict=True))
            place = {"corpus": self.floor.corpus, "arm": arm, "share": share, "added": added}
            sizes = {"subsets": len(runs), "folds": len(by_fold), "n": len(self.floor.posts)}
            rows.append({**place, **sizes, **mean_and_sd(by_fold), "low": low, "high": high})
        return rows


def grid_posts(params: LlmAugmentation, splits: Splits) -> Splits:
    """The folds that the grid starts from. A corpus whose smallest fit would have too few posts is left out."""
    usable = {}
    for name, whole in first_corpora(splits, params.grid_corpora if params.augmenters else 0).items():
        split = capped(short_posts(whole, params.source_words), params.source_posts, params.seed)
        smallest = [with_share(fold, params.grid_shares[0], params.seed) for fold in split.folds]
        if all(can_train(fold) and fold.test for fold in smallest):
            usable[name] = split
    return usable


def grid_encoder(params: LlmAugmentation) -> EncoderClassifier:
    return EncoderClassifier(model=params.encoders[0], **training(params, params.grid_schedule, min_steps=0))


def grid_points(params: LlmAugmentation, share: float, augmenters: Sequence[str]) -> list[Point]:
    """The points of one share. Copies are all alike, so repetition needs only one choice of slots."""
    points = [Point(ORIGINALS, share, ())]
    for count in filter(None, params.grid_counts):
        every = list(combinations(range(SLOTS), count))
        choices = random.Random(params.seed).sample(every, len(every))[: params.grid_subsets]
        points.append(Point(REPETITION, share, choices[0]))
        points += [Point(augmenter, share, slots) for augmenter in augmenters for slots in choices]
    return points


def augment(fold: Fold, paraphrases: ParaphraseTexts, slots: Sequence[int]) -> Fold:
    """The fold with these paraphrases of each training post added, under that post's label."""
    held_out = {words_of(post.text) for post in (*fold.dev, *fold.test)}
    added = []
    for source in fold.train:
        for slot in slots:
            text = paraphrases[source.text][slot] if paraphrases else None
            if text is None or words_of(text) in held_out:
                text = source.text  # A copy stands in, so that the number of updates stays the same.
            added.append(replace(source, id=f"{source.id}+{slot + 1}", text=text, spans=()))
    return replace(fold, train=[*fold.train, *added])


def at_point(point: Point, split: Split, by_augmenter: Mapping[str, ParaphraseTexts], seed: int) -> Split:
    """What one point trains on. The share is drawn first, so a dropped source leaves no paraphrase."""
    paraphrases = by_augmenter.get(point.arm, {})  # The controls have none, and so get copies.
    folds = [augment(with_share(fold, point.share, seed), paraphrases, point.slots) for fold in split.folds]
    return replace(split, folds=folds)


def run_grids(study: Study[LlmAugmentation], learner: Method, sets: Sequence[ParaphraseSet]) -> list[Grid]:
    """Train the learner at every point, on every fold of every corpus."""
    params, grids = study.params, []
    for corpus, split in study.posts_for("augmentation").items():
        by_augmenter = {each.augmenter: each.texts for each in sets if each.corpus == corpus}
        runs: dict[Point, Run] = {}
        for share in params.grid_shares:  # One at a time, so that only its training sets are in memory.
            points = grid_points(params, share, list(by_augmenter))
            trials = [
                Trial(point.title, learner, corpus, at_point(point, split, by_augmenter, params.seed))
                for point in points
            ]
            runs.update(zip(points, run_unsaved(study, trials), strict=True))
        (floor,) = run_unsaved(study, [Trial("always_yes", SameLabel(), corpus, split)])
        grids.append(Grid(runs, floor))
    study.findings["augmentation_grid"] = [row for grid in grids for row in grid.rows()]
    return grids
