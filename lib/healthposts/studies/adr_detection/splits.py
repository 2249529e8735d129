"""Which posts each of study 1's methods gets."""

import random
from collections.abc import Sequence
from functools import partial

from healthposts.data.splits import MIN_PARTS, Fold, Split, Splits, link_posts, map_training, sample_posts
from healthposts.experiment import Dataset, Study, load_dataset
from healthposts.experiment.datasets import with_extra_training
from healthposts.experiment.setup import fold_count, for_llms, split_by_group
from healthposts.posts import Post
from healthposts.studies.adr_detection.params import AdrDetection


def grouped(params: AdrDetection, dataset: Dataset) -> Split:
    return _with_extra(params, split_by_group(params, dataset))


def is_small(params: AdrDetection, split: Split) -> bool:
    return params.small_corpus is None or len(split.folds[0].train) <= params.small_corpus


def small(params: AdrDetection, splits: Splits) -> Splits:
    return {name: split for name, split in splits.items() if is_small(params, split)}


def for_tuning(params: AdrDetection, splits: Splits) -> Splits:
    train = partial(sample_posts, size=params.tuning_posts, seed=params.seed)
    dev = partial(sample_posts, size=params.tuning_dev_posts, seed=params.seed)
    return map_training(for_llms(params, splits), train, dev) if params.backbones else {}


def for_prompts(params: AdrDetection, splits: Splits) -> Splits:
    return for_llms(params, splits) if params.llms else {}


def first_with_groups(params: AdrDetection, splits: Splits) -> Splits:
    """The first corpus on which random folds could leak: its posts come in groups, and it has no official split."""
    for name, split in splits.items():
        posts = [*split.folds[0].train, *split.folds[0].dev, *split.folds[0].test]
        if split.name != "official" and len(set(link_posts(posts))) < len(posts):
            return {name: split}
    return {}


def at_random(study: Study[AdrDetection]) -> Splits:
    """That corpus, split as the paper splits it."""
    params = study.params
    return {
        name: _with_extra(params, random_split(study.datasets[name].posts, fold_count(params, name), params.seed))
        for name in study.posts_for("random_folds")
    }


def random_split(posts: Sequence[Post], folds: int, seed: int) -> Split:
    """As `make_split`, but blind to groups, authors and twins. It leaks, and exists to measure by how much."""
    count, order = max(folds, MIN_PARTS), random.Random(seed).sample(posts, len(posts))
    parts = [order[start::count] for start in range(count)]
    rotations = [parts[turn:] + parts[:turn] for turn in range(folds)]
    return Split(
        f"random {count}-fold" if folds == count else f"random, {folds} of {count} folds",
        [Fold([post for part in rest for post in part], dev, test) for test, dev, *rest in rotations],
        "random_folds",
    )


def _with_extra(params: AdrDetection, split: Split) -> Split:
    return with_extra_training(split, [load_dataset(file, ["adr"]) for file in params.extra_training])
