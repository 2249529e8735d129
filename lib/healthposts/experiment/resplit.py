"""Other splits of the same posts: with fewer or changed training posts, or cut at random."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from healthposts.data.splits import MIN_PARTS, Fold, Split
from healthposts.posts import Post

Change = Callable[[Sequence[Post]], Sequence[Post]]


def changed(splits: Mapping[str, Split], train: Change, dev: Change = list) -> dict[str, Split]:
    """The same splits, with each fold's training and development posts put through a function. Tests stay."""
    return {
        name: replace(split, folds=[Fold(train(fold.train), dev(fold.dev), fold.test) for fold in split.folds])
        for name, split in splits.items()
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
