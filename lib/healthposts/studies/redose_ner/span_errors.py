"""What kind of mistake each wrong span is, and which gold spans a model could not have memorised."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from healthposts.posts import Post, Prediction, Span, plain_form
from healthposts.scores.score import pair_up

Kind = Literal["right", "missed", "spurious", "boundary", "type"]
KINDS: tuple[Kind, ...] = ("right", "missed", "spurious", "boundary", "type")


class Outcome(NamedTuple):
    """A gold span and the prediction paired with it. Either can be absent."""

    kind: Kind
    gold: Span | None
    predicted: Span | None


def outcomes(gold: Collection[Span], predicted: Collection[Span]) -> list[Outcome]:
    """Pair a post's spans one to one: equal ones, then those on the same words, then those that overlap.

    A pair whose types differ is a `type` error, wherever its edges are; any other unequal pair is a `boundary` error.
    """
    truths, guesses = (
        dict.fromkeys(sorted(spans, key=lambda s: (s.fragments, s.label))) for spans in (gold, predicted)
    )
    touching = _overlapping(list(truths), list(guesses))
    touching.sort(key=lambda pair: (pair[0].fragments != pair[1].fragments, pair[0].label != pair[1].label))
    found = []
    for truth, guess in touching:
        if truth in truths and guess in guesses:
            del truths[truth], guesses[guess]
            kind: Kind = "right" if truth == guess else "boundary" if truth.label == guess.label else "type"
            found.append(Outcome(kind, truth, guess))
    missed = [Outcome("missed", truth, None) for truth in truths]
    return [*found, *missed, *(Outcome("spurious", None, guess) for guess in guesses)]


def _overlapping(truths: Sequence[Span], guesses: Sequence[Span]) -> list[tuple[Span, Span]]:
    """Every pair that shares a character. Both lists are in order of start, so only neighbours are compared."""
    starts = [guess.start for guess in guesses]
    pairs: list[tuple[Span, Span]] = []
    near: list[Span] = []
    met = 0
    for truth in truths:
        reached = max(met, bisect_left(starts, truth.end))
        near, met = [guess for guess in (*near, *guesses[met:reached]) if guess.end > truth.start], reached
        pairs += [(truth, guess) for guess in near if truth.overlaps(guess)]
    return pairs


def count_outcomes(
    gold: Sequence[Post], predictions: Sequence[Prediction], labels: Collection[str]
) -> dict[str, Counter[Kind]]:
    """By the gold span's type, or else the predicted one's. A phrase that is not in the post is spurious."""
    counts: dict[str, Counter[Kind]] = {label: Counter() for label in labels}
    for post, answer in pair_up(gold, predictions):
        truth, said = ([span for span in spans if span.label in labels] for spans in (post.spans, answer.spans))
        for kind, *spans in outcomes(truth, said):
            counts[next(span.label for span in spans if span)][kind] += 1
        for label in answer.ungrounded_labels if isinstance(answer, Prediction) else ():
            if label in labels:
                counts[label]["spurious"] += 1
    return counts


def by_novelty(posts: Sequence[Post], train: Sequence[Post]) -> tuple[list[Post], list[Post]]:
    """The posts twice: with the spans whose string is marked somewhere in `train`, and with the others.

    Case, spacing and type are ignored. Only recall means anything on either.
    """
    known = {plain_form(span.text_in(post.text)) for post in train for span in post.spans}

    def keeping(post: Post, seen: bool) -> Post:
        return replace(post, spans=tuple(s for s in post.spans if (plain_form(s.text_in(post.text)) in known) == seen))

    return [keeping(post, True) for post in posts], [keeping(post, False) for post in posts]
