"""Prompting for spans a sentence at a time."""

from collections.abc import Sequence
from statistics import fmean
from typing import Self

from healthposts.data.sentences import predict_by_sentence, sentence_offsets, training_sentences
from healthposts.data.splits import Fold
from healthposts.methods.prompted import PromptedTagger
from healthposts.posts import Post, Prediction


class PromptedSentenceTagger(PromptedTagger):
    """Asks about each sentence alone, with sentences as examples. With `drop_entity_free`, each of those has a span."""

    kind, version = "prompted_sentence_tagger", 2

    drop_entity_free: bool = False

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        return super().fit(training_sentences(train, self.drop_entity_free), dev)

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return predict_by_sentence(posts, super().predict)

    def estimate_on(self, fold: Fold) -> dict[str, int]:
        """Each test sentence is a request."""
        words = [len(post.text[start:end].split()) for post in fold.test for start, end in sentence_offsets(post.text)]
        return self.estimate(len(fold.train), len(fold.dev), len(words), fmean(words or [0]))
