"""Cutting folds down, and filling them up with generated posts, without letting a held-out post into training."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from healthposts.data.splits import Fold, Split, sample_posts
from healthposts.posts import Post

# For each source's text, the posts written from it. None stands where nothing usable came back.
Generated = Mapping[str, Sequence[str | None]]

TRAINING_PER_DEV = 3
HANDLE_OR_LINK = re.compile(r"@\w+|https?://\S+|\[link\]")


def wording(text: str) -> str:
    """A text's words alone. A model that changes only case, punctuation, handles or links has made a copy."""
    return " ".join(re.findall(r"\w+", HANDLE_OR_LINK.sub(" ", text).casefold()))


def can_train(fold: Fold) -> bool:
    """Whether a classifier would have both labels to learn from, and posts to make its choices on."""
    return bool(fold.dev) and len({post.label for post in fold.train}) > 1


def dev_posts_for(training_posts: int) -> int:
    return math.ceil(training_posts / TRAINING_PER_DEV)


def capped(split: Split, training_posts: int | None, seed: int) -> Split:
    """The folds with at most this many training posts, and development posts in the usual proportion."""
    if training_posts is None:
        return split
    dev_posts = dev_posts_for(training_posts)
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


def augmented(fold: Fold, generated: Generated, slots: Sequence[int]) -> Fold:
    """The fold with a new post in each slot for each training post, under that post's label.

    Only training posts are looked up, so nothing written from a held-out post gets in. A slot holds a copy of the
    source if its post is missing or has a held-out post's words. With nothing generated, this is plain repetition.
    """
    held_out = {wording(post.text) for post in (*fold.dev, *fold.test)}

    def text_for(source: Post, slot: int) -> str:
        text = generated[source.text][slot] if source.text in generated else None
        return source.text if text is None or wording(text) in held_out else text

    added = [
        replace(source, id=f"{source.id}+{slot + 1}", text=text_for(source, slot), spans=())
        for source in fold.train
        for slot in slots
    ]
    return replace(fold, train=[*fold.train, *added])
