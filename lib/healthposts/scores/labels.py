"""Scores for a label on each post."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from healthposts.errors import InputError
from healthposts.posts import NO, YES, Post, Prediction
from healthposts.scores.score import Score, Tally, pair_up


def is_yes_no(labels: Iterable[str | None]) -> bool:
    return set(labels) <= {YES, NO}


def score_labels(gold: Sequence[Post], predictions: Sequence[Post | Prediction], label: str | None = None) -> Score:
    """Score one label. Without `label`: Yes if the posts are Yes or No, and otherwise the micro average of all.

    A prediction without a label is wrong, whatever the truth. Between Yes and No that makes it a false positive or a
    false negative, so a method gains nothing by failing on negative posts.
    """
    if unlabelled := next((post for post in gold if post.label is None), None):
        raise InputError(f"Post {unlabelled.id} has no gold label to score against.")
    pairs = [(post.label, answer.label) for post, answer in pair_up(gold, predictions)]
    failed = sum(said is None for _, said in pairs)
    if is_yes_no(truth for truth, _ in pairs):
        label = label or YES
        pairs = [(truth, said or (NO if truth == YES else YES)) for truth, said in pairs]
    tallies = []
    for truth, said in pairs:
        hit = truth == said and label in (None, truth)
        tallies.append(Tally(hit, label in (None, said), hit, label in (None, truth)))
    return Score(gold, tallies, failed)


def best_threshold(is_positive: ArrayLike, scores: ArrayLike) -> float:
    """The threshold that gives the best F1 when posts that score at least as much are called positive.

    It lies midway to the next lower score. Give it development posts, never test posts.
    """
    levels, level_of = np.unique(-np.asarray(scores, dtype=float), return_inverse=True)
    if not len(levels):
        raise InputError("A threshold cannot be chosen from no posts.")
    right = np.bincount(level_of, weights=np.asarray(is_positive, dtype=float)).cumsum()
    best = int(np.argmax(right / (np.bincount(level_of).cumsum() + right[-1])))
    return float(-levels[best : best + 2].mean())
