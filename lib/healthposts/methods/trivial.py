"""Baselines that understand nothing. A method that cannot beat them has learnt nothing either."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Self

from healthposts.methods.base import Method
from healthposts.methods.labelling import known_labels
from healthposts.posts import WORD, YES, Post, Prediction, Span, plain_form
from healthposts.scores import is_yes_no

LONGEST_ENTRY = 6


class SameLabel(Method):
    """Gives every post the label that scores best on its own: Yes, or else the commonest one."""

    kind, version, trivial = "same_label", 1, True

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        counts = Counter(post.label for post in train)
        label = YES if is_yes_no(known_labels(train)) else counts.most_common(1)[0][0]
        self._details = {"label": label, "share": counts[label] / len(train)}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [Prediction(post.id, self.details["label"], self.details["share"]) for post in posts]


class Lexicon(Method):
    """Looks up the phrases that were marked in the training posts at least half of the times that they occur."""

    kind, version, trivial, finds_spans = "lexicon", 1, True, True

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        marked: dict[str, Counter[str]] = defaultdict(Counter)
        for post in train:
            for span in post.spans:
                marked[plain_form(span.text_in(post.text))][span.label] += 1
        seen = Counter(phrase for post in train for phrase, _, _ in _phrases(post.text) if phrase in marked)
        kept = [phrase for phrase, count in seen.items() if 2 * marked[phrase].total() >= count]
        entries = {phrase: marked[phrase].most_common(1)[0][0] for phrase in kept}
        self._details = {"labels": sorted(set(entries.values())), "entries": entries}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [Prediction(post.id, spans=self._look_up(post.text)) for post in posts]

    def _look_up(self, text: str) -> tuple[Span, ...]:
        entries = self.details["entries"]
        spans: list[Span] = []
        for phrase, start, end in _phrases(text):
            if phrase in entries and (not spans or start >= spans[-1].end):
                spans.append(Span(entries[phrase], ((start, end),)))
        return tuple(spans)


class WholePost(Method):
    """Marks all of every post, as the commonest span type. It wins by any rule that a mere touch satisfies."""

    kind, version, trivial, finds_spans = "whole_post", 1, True, True

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        counts = Counter(span.label for post in train for span in post.spans)
        self._details = {"labels": [label for label, _ in counts.most_common(1)]}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [Prediction(post.id, spans=self._mark(post.text)) for post in posts]

    def _mark(self, text: str) -> tuple[Span, ...]:
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        return tuple(Span(label, ((start, end),)) for label in self.details["labels"] if start < end)


def _phrases(text: str) -> Iterator[tuple[str, int, int]]:
    """Every short run of words with its offsets, from left to right and the longest first."""
    words = [word.span() for word in WORD.finditer(text)]
    for index, (start, _) in enumerate(words):
        for _, end in reversed(words[index : index + LONGEST_ENTRY]):
            yield plain_form(text[start:end]), start, end
