"""A prompted tagger with Gope and Wang's matcher behind it, and a decoy that shows what that matcher lets through."""

import random
from collections.abc import Sequence
from typing import Self

from healthposts.methods.base import Method
from healthposts.methods.prompted import PromptedTagger
from healthposts.posts import Post, Prediction, plain_form
from healthposts.prompting.grounding import locate
from healthposts.prompting.matcher import PhraseMatcher

DRAWS = 20


class MatchedTagger(PromptedTagger):
    """The phrases that `locate` cannot find go to the matcher."""

    kind = "matched_tagger"

    matcher: PhraseMatcher = PhraseMatcher()

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return self.matcher.ground(posts, super().predict(posts))

    @property
    def base_models(self) -> list[str]:
        return [*super().base_models, self.matcher.model]

    def without_matcher(self) -> PromptedTagger:
        """The same requests, so the cached replies serve both."""
        return PromptedTagger.model_validate(self.model_dump(exclude={"matcher"}))


class Decoy(Method):
    """Names for each post a phrase that is marked in a training post and absent from this one."""

    kind, version, finds_spans = "decoy", 1, True

    matcher: PhraseMatcher = PhraseMatcher()
    seed: int = 0

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        marked = {(span.label, plain_form(span.text_in(post.text))) for post in train for span in post.spans}
        self._details = {"phrases": sorted(map(list, marked))}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return self.matcher.ground(posts, [self._borrow(post) for post in posts])

    @property
    def base_models(self) -> list[str]:
        return [self.matcher.model]

    def _borrow(self, post: Post) -> Prediction:
        phrases = self.details["phrases"]
        for label, phrase in random.Random(f"{self.seed} {post.id}").sample(phrases, min(DRAWS, len(phrases))):
            if not locate(post.text, [phrase]):
                return Prediction(post.id, ungrounded=(phrase,), ungrounded_labels=(label,))
        return Prediction(post.id)
