"""Folds cut at random, as the paper cuts them."""

import random
from collections.abc import Sequence

from healthposts.data.splits import MIN_PARTS, Fold, Split
from healthposts.posts import Post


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
