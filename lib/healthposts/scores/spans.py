"""Scores for spans, under five rules for what counts as a match."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Literal

from healthposts.errors import InputError
from healthposts.posts import WORD, Post, Prediction, Span, plain_form
from healthposts.scores.score import Score, Tally, pair_up

Match = Literal["exact", "overlap", "cocos", "document", "token"]


def score_spans(
    gold: Sequence[Post],
    predictions: Sequence[Post | Prediction],
    match: Match = "exact",
    label: str | Collection[str] | None = None,
) -> Score:
    """Score spans of one type, of several, or of all (the micro average). Types must agree under every rule.

    exact: the same offsets.
    overlap: a predicted span is right if it touches a gold one, and a gold span is found if a predicted one touches it.
    cocos: the rule of Cocos et al. (2017), on runs of tagged words. Its recall can exceed 1.
    document: each post's set of strings, wherever they stand.
    token: each word or mark counts by itself, and is right if both sides put it in a span.

    A phrase that an LLM named but the post does not contain is one false positive, however long it is.
    """
    if match not in _RULES:
        raise InputError(f"match must be one of {', '.join(_RULES)}, not {match!r}.")
    wanted = {label} if isinstance(label, str) else label
    tallies, failed = [], 0
    for post, answer in pair_up(gold, predictions):
        truth, said = (
            {span for span in spans if wanted is None or span.label in wanted} for spans in (post.spans, answer.spans)
        )
        tally = _RULES[match](post.text, truth, said)
        if isinstance(answer, Prediction):
            tally = tally._replace(predicted=tally.predicted + _count_ungrounded(answer, wanted))
            failed += answer.error is not None
        tallies.append(tally)
    return Score(gold, tallies, failed)


def _touching(spans: Iterable[Span]) -> Callable[[Span], bool]:
    """A test of whether a span shares a character with any of these, by binary search."""
    fragments = sorted(fragment for span in spans for fragment in span.fragments)
    starts = [start for start, _ in fragments]
    # The furthest end among the first n fragments.
    reach = list(accumulate((end for _, end in fragments), max, initial=0))
    return lambda span: any(reach[bisect_left(starts, end)] > start for start, end in span.fragments)


def _count_ungrounded(answer: Prediction, wanted: Collection[str] | None) -> int:
    if wanted is None or not answer.ungrounded_labels:
        return len(answer.ungrounded)
    return sum(label in wanted for label in answer.ungrounded_labels)


def _exact(text: str, truth: set[Span], said: set[Span]) -> Tally:
    return Tally(len(truth & said), len(said), len(truth & said), len(truth))


def _overlap(text: str, truth: set[Span], said: set[Span]) -> Tally:
    return Tally(_count_touching(said, truth), len(said), _count_touching(truth, said), len(truth))


def _cocos(text: str, truth: set[Span], said: set[Span]) -> Tally:
    truth, said = _word_runs(text, truth), _word_runs(text, said)
    matches = _count_touching(said, truth)
    return Tally(matches, len(said), matches, len(truth))


def _document(text: str, truth: set[Span], said: set[Span]) -> Tally:
    gold, named = ({(span.label, plain_form(span.text_in(text))) for span in spans} for spans in (truth, said))
    return Tally(len(gold & named), len(named), len(gold & named), len(gold))


def _token(text: str, truth: set[Span], said: set[Span]) -> Tally:
    return _exact(text, _words(text, truth), _words(text, said))


def _words(text: str, spans: set[Span]) -> set[Span]:
    """A span for each word that these touch."""
    return {
        Span(run.label, (word.span(),))
        for run in _word_runs(text, spans)
        for word in WORD.finditer(text, run.start, run.end)
    }


def _count_touching(spans: set[Span], others: set[Span]) -> int:
    count = 0
    for label in {span.label for span in spans}:
        touches = _touching(other for other in others if other.label == label)
        count += sum(touches(span) for span in spans if span.label == label)
    return count


def _word_runs(text: str, spans: set[Span]) -> set[Span]:
    """The spans as tags on words would show them: widened to whole words, and merged where they touch."""
    runs = set()
    for label in {span.label for span in spans}:
        inside = bytearray(len(text))
        for start, end in (part for span in spans if span.label == label for part in span.fragments):
            inside[start:end] = b"\1" * (end - start)
        words = [(word.span(), 1 in inside[slice(*word.span())]) for word in WORD.finditer(text)]
        for tagged, run in groupby(words, key=itemgetter(1)):
            if tagged:
                edges = [edge for offsets, _ in run for edge in offsets]
                runs.add(Span(label, ((edges[0], edges[-1]),)))
    return runs


_RULES: dict[str, Callable[[str, set[Span], set[Span]], Tally]] = {
    "exact": _exact,
    "overlap": _overlap,
    "cocos": _cocos,
    "document": _document,
    "token": _token,
}
