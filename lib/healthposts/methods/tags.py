"""Spans as BIO tags on words, and back.

Tag 0 is outside. The n-th span type has tag 2n + 1 on its first word and 2n + 2 on the rest.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from healthposts.posts import Post, Span

Offsets = tuple[int, int]
OUTSIDE = 0


def span_types(posts: Sequence[Post]) -> list[str]:
    """The types marked in the posts, in the order that numbers their tags."""
    return sorted({span.label for post in posts for span in post.spans})


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{place}-{label}" for label in labels for place in "BI")]


def tags_of(words: Sequence[Offsets], spans: Sequence[Span], labels: Sequence[str]) -> list[int]:
    """A word takes one tag, so whole spans go before discontinuous ones, and longer before shorter.

    Each fragment is tagged as a span of its own, on the words still free.
    """
    starts, ends = [start for start, _ in words], [end for _, end in words]
    tags = [OUTSIDE] * len(words)
    for span in sorted(spans, key=lambda span: (len(span.fragments), span.start - span.end)):
        begin = 2 * labels.index(span.label) + 1
        for start, end in span.fragments:
            continuing = False
            for word in range(bisect_right(ends, start), bisect_left(starts, end)):
                free = tags[word] == OUTSIDE
                if free:
                    tags[word] = begin + continuing
                continuing = free
    return tags


def spans_of(words: Sequence[Offsets], tags: Sequence[int], labels: Sequence[str]) -> tuple[Span, ...]:
    """Read a well-formed tag sequence, such as `best_tags` gives."""
    spans: list[Span] = []
    for (start, end), tag in zip(words, tags, strict=True):
        if tag != OUTSIDE:
            kind, continuing = divmod(tag - 1, 2)
            spans.append(Span(labels[kind], ((spans.pop().start if continuing else start, end),)))
    return tuple(spans)


def allowed_steps(count: int) -> NDArray[np.float64]:
    """From each tag to each: 0, or minus infinity where a span would continue that had not begun."""
    allowed = np.zeros((count, count))
    for inside in range(2, count, 2):
        allowed[:, inside] = -np.inf
        allowed[inside - 1 : inside + 1, inside] = 0
    return allowed


def best_tags(logits: NDArray[np.floating], transitions: NDArray[np.floating] | None = None) -> list[int]:
    """The likeliest tags, a row of logits per word, in which a span continues only where one of its type began.

    A CRF's `transitions` add a score for each step from tag to tag. The first word is reached from outside.
    """
    steps, greedy = allowed_steps(logits.shape[1]), logits.argmax(axis=1)
    if transitions is not None and len(logits):
        steps += transitions
    elif not steps[np.append(OUTSIDE, greedy)[:-1], greedy].any():
        return [int(tag) for tag in greedy]
    return viterbi(logits, steps)


def viterbi(logits: NDArray[np.floating], steps: NDArray[np.floating]) -> list[int]:
    """The path with the highest score."""
    totals, came_from = steps[OUTSIDE] + logits[0], []
    for word in logits[1:]:
        extended = totals[:, None] + steps
        came_from.append(extended.argmax(axis=0))
        totals = extended.max(axis=0) + word
    tags = [int(totals.argmax())]
    for previous in reversed(came_from):
        tags.append(int(previous[tags[-1]]))
    return tags[::-1]
