"""Cutting folds down, because every post that an LLM labels or paraphrases costs time."""

import math
from collections.abc import Sequence
from dataclasses import replace

from healthposts.data.splits import Fold, Split, sample_posts
from healthposts.posts import Post

TRAINING_PER_DEV = 3


def can_train(fold: Fold) -> bool:
    """Whether a classifier would have both labels to learn from, and posts to make its choices on."""
    return bool(fold.dev) and len({post.label for post in fold.train}) > 1


def capped(split: Split, training_posts: int | None, seed: int) -> Split:
    """The folds with at most this many training posts, and development posts in the usual proportion."""
    if training_posts is None:
        return split
    dev_posts = math.ceil(training_posts / TRAINING_PER_DEV)
    folds = [
        Fold(sample_posts(fold.train, training_posts, seed), sample_posts(fold.dev, dev_posts, seed), fold.test)
        for fold in split.folds
    ]
    return replace(split, folds=folds)


def short_posts(split: Split, most_words: int | None) -> Split:
    """The folds without their longer posts, in every part."""

    def short(posts: Sequence[Post]) -> list[Post]:
        return [post for post in posts if most_words is None or len(post.text.split()) <= most_words]

    folds = [Fold(short(fold.train), short(fold.dev), short(fold.test)) for fold in split.folds]
    return split if folds == list(split.folds) else Split(split.name, folds, "short_posts")


def with_share(fold: Fold, share: float, seed: int) -> Fold:
    """The fold with this share of its training posts. A larger share contains a smaller."""
    return replace(fold, train=sample_posts(fold.train, round(share * len(fold.train)), seed))
