"""A tagger that is never shown a post without a span, as in most published work on ADR extraction."""

from collections.abc import Sequence
from typing import Self

from healthposts.methods.tagger import EncoderTagger
from healthposts.posts import Post
from healthposts.scores import score_spans


class PositivesTagger(EncoderTagger):
    """Trains, and chooses its epoch, on the posts that hold a span. It expects one in every post that it reads."""

    kind = "positives_tagger"

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        super().fit([post for post in train if post.spans], [post for post in dev if post.spans] or dev)
        # A study's best model is chosen by this figure, so it is taken on the same posts as every other tagger's.
        self._details["dev_f1"] = score_spans(dev, self.predict(dev)).f1
        return self
