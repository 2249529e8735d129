"""Detectors across corpora: training on several at once, and testing on one that was never seen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from healthposts.data.splits import Fold, Split, sample_posts, unlinked
from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.posts import Post
from healthposts.scores import Score

# Of each corpus in a pool, so that a large one does not make every choice.
POOLED_DEV_POSTS = 500
# With fewer corpora, what is left is no pool.
FEWEST_TO_LEAVE_OUT = 3


def pooled(splits: Mapping[str, Split], most: int | None, seed: int) -> dict[str, Split]:
    """Each corpus's test posts, with training and development posts from all corpora. Folds are shared, and so fits.

    The first corpus gives all its training posts, and each other at most `most`: twice over, if they still fit.
    """
    rounds = [_shares(splits, turn, most, seed) for turn in range(max(len(each.folds) for each in splits.values()))]
    return {
        name: replace(
            split,
            folds=[
                _joined(list(shares.values()), fold.test) for shares, fold in zip(rounds, split.folds, strict=False)
            ],
            pooled_with=tuple(other for other in splits if other != name),
        )
        for name, split in splits.items()
    }


def to_leave_out(splits: Mapping[str, Split]) -> list[str]:
    return list(splits) if len(splits) >= FEWEST_TO_LEAVE_OUT else []


def each_left_out(splits: Mapping[str, Split], most: int | None, seed: int) -> dict[str, Split]:
    """The first fold of `pooled`, for each corpus without that corpus's own share."""
    shares = _shares(splits, 0, most, seed)
    return {
        name: replace(
            splits[name], folds=[_joined([shares[each] for each in shares if each != name], shares[name].test)]
        )
        for name in to_leave_out(splits)
    }


@dataclass(frozen=True)
class Detector:
    """A first fold's model, with its score on each corpus. `dev_f1` is its mean F1 on their development posts."""

    run: Run
    trained_on: Sequence[str]
    scores: Mapping[str, Score]
    dev_f1: float | None = None

    def rows(self) -> list[dict[str, Any]]:
        """For result.json."""
        about = {"method": self.run.name, "trained_on": list(self.trained_on), "mean_dev_f1": self.dev_f1}
        return [
            {**about, "corpus": corpus, "value": score.f1, "low": low, "high": high, "n": score.n}
            for corpus, score in self.scores.items()
            for low, high in [score.intervals()["f1"]]
        ]


def on_every_corpus(runs: Sequence[Run]) -> list[Run]:
    """The runs of those methods that left out no corpus."""
    counts = Counter(run.name for run in runs)
    return [run for run in runs if counts[run.name] == max(counts.values())]


def across_corpora(runs: Sequence[Run], left_out: Sequence[Run], splits: Mapping[str, Split]) -> list[Detector]:
    """Every distinct detector on every corpus's first fold, and each run of `left_out` on the corpus that it lacks."""
    folds = {name: fold for name in splits if (fold := _own_posts(name, splits)).dev and fold.test}
    distinct: dict[object, Run] = {}
    for run in on_every_corpus(runs) if folds else ():
        distinct.setdefault(run.name if run.method.trivial else run.fits[0].model_folder, run)
    detectors = []
    for run in distinct.values():
        scores = {name: run.applied_to(fold.test).score() for name, fold in folds.items()}
        if run.method.trivial:
            detectors.append(Detector(run, (), scores))
        else:
            dev_f1 = fmean(run.applied_to(fold.dev).score().f1 for fold in folds.values())
            detectors.append(Detector(run, [run.corpus, *(each.name for each in run.pooled_with)], scores, dev_f1))
    for run in (run for run in left_out if run.corpus in folds):
        others = [name for name in splits if name != run.corpus]
        detectors.append(Detector(run, others, {run.corpus: run.applied_to(folds[run.corpus].test).score()}))
    return detectors


def keep_best(study: Study[Any], detectors: Sequence[Detector]) -> None:
    """Record the scores, and have the best detector saved."""
    study.findings["transfer"] = [row for each in detectors for row in each.rows()]
    if best := best_across(detectors):
        reason = f"for the best mean F1 ({best.dev_f1:.3f}) on the development posts of {', '.join(best.scores)}"
        study.keep_as_best(best.run, reason)


def best_across(detectors: Sequence[Detector]) -> Detector | None:
    """The one with the highest mean development F1, unless it knows only case reports."""
    rivals = [each for each in detectors if each.dev_f1 is not None and not each.run.knows_only_case_reports]
    return max(rivals, key=lambda each: each.dev_f1 or 0, default=None)


def _shares(splits: Mapping[str, Split], turn: int, most: int | None, seed: int) -> dict[str, Fold]:
    """What each corpus gives to one round of the pool: nothing that is linked to another's held-out posts."""
    folds = {name: split.folds[turn % len(split.folds)] for name, split in splits.items()}
    if len(folds) == 1:
        return folds
    shares = {}
    for number, (name, fold) in enumerate(folds.items()):
        others = [each for other, each in folds.items() if other != name]
        tests = [post for each in others for post in each.test]
        train = unlinked(fold.train, [*tests, *(post for each in others for post in each.dev)])
        if number and most:
            train = train * 2 if 2 * len(train) <= most else sample_posts(train, most, seed)
        shares[name] = Fold(train, sample_posts(unlinked(fold.dev, tests), POOLED_DEV_POSTS, seed), fold.test)
    return shares


def _joined(shares: Sequence[Fold], test: Sequence[Post]) -> Fold:
    return Fold([post for each in shares for post in each.train], [post for each in shares for post in each.dev], test)


def _own_posts(name: str, splits: Mapping[str, Split]) -> Fold:
    """The corpus's first fold, without the held-out posts that another corpus's model has in effect trained on."""
    fold = splits[name].folds[0]
    learnt = [post for other, split in splits.items() if other != name for post in split.folds[0].train]
    return Fold(fold.train, unlinked(fold.dev, learnt), unlinked(fold.test, learnt))
