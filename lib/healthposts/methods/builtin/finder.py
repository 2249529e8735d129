"""The built-in model as a method."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, PrivateAttr

from healthposts.errors import InputError
from healthposts.methods.base import Method, Schedule
from healthposts.methods.builtin.corpus import read_corpus
from healthposts.methods.builtin.events import ADR, Event
from healthposts.posts import NO, YES, Post, Prediction
from healthposts.scores import score_labels
from healthposts.storage import file_sha256, fingerprint

if TYPE_CHECKING:
    from healthposts.methods.builtin.decoding import Findings
    from healthposts.methods.builtin.network import ReactionNetwork

WEIGHTS = Path(__file__).with_name("weights.safetensors")
ENCODER, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
# Chosen on the development posts of the corpus, cadec and twimed.
THRESHOLD = 0.7


class ReactionFinder(Method, Schedule):
    """Finds drugs and medical events, and gives each event its status, who had it and its drug.

    A post is Yes if it has an adverse event: one that scores at least `min_score`.
    """

    kind, version, finds_spans, has_int8 = "reaction_finder", 1, True, True

    min_score: Annotated[float, Field(gt=0, lt=1)] = THRESHOLD
    learning_rate: PositiveFloat = 5e-5
    batch_size: PositiveInt = 16

    _network: ReactionNetwork = PrivateAttr()

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        """Start from the shipped weights, and fine-tune them on any posts in `train`: Yes or No, with or without spans.

        As many of the corpus's posts are replayed among them, so that statuses and links are not forgotten.
        """
        from healthposts.methods.builtin.deltas import load_deltas

        reviewed, checks = _reviewed(train), _reviewed(dev)
        self._network = load_deltas(WEIGHTS)
        self._details = {"labels": [NO, YES], "reviewed_posts": len(reviewed)}
        if reviewed:
            import torch

            from healthposts.methods.builtin.learning import learn

            def dev_f1() -> float:
                return score_labels(checks, self.predict(checks)).f1

            corpus = read_corpus("train")
            replayed = random.Random(self.seed).sample(corpus, min(len(corpus), len(reviewed)))
            torch.manual_seed(self.seed)
            self._details |= learn(self._network, replayed, reviewed, dev_f1, self, self.fit_name(train, dev))
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return [found.prediction() for found in self._find(posts)]

    def events(self, posts: Sequence[Post], *, given_spans: bool = False) -> list[list[Event]]:
        """Each post's events, of every status. With `given_spans`, they are the post's own spans other than DRUG."""
        return [list(found.events) for found in self._find(posts, given_spans)]

    @property
    def pretrained(self) -> str:
        return Path(ENCODER).name

    @property
    def threshold(self) -> float:
        return self.min_score

    @property
    def base_models(self) -> list[str]:
        return [ENCODER]

    def revisions(self) -> dict[str, str]:
        return {ENCODER: REVISION, "built-in weights": file_sha256(WEIGHTS)}

    def fit_name(self, train: Sequence[Post], dev: Sequence[Post]) -> str:
        """No other method reads `Post.drug`."""
        return f"{super().fit_name(train, dev)}-{fingerprint([post.drug for post in (*train, *dev)])[:8]}"

    def use_int8(self) -> None:
        self._network.use_int8()

    def _find(self, posts: Sequence[Post], given_spans: bool = False) -> list[Findings]:
        from healthposts.methods.builtin.decoding import find

        _ = self.details  # Refuses a model that has not been fitted.
        return find(self._network, posts, self.min_score, given_spans)

    def _save_state(self, folder: Path) -> None:
        self._network.save(folder)

    def _load_state(self, folder: Path) -> None:
        from healthposts.methods.builtin.network import ReactionNetwork

        self._network = ReactionNetwork.open(folder)


def builtin_model() -> ReactionFinder:
    """The model as shipped, ready to `predict`. Its encoder is downloaded on first use."""
    return ReactionFinder().fit([], [])


def _reviewed(posts: Sequence[Post]) -> list[Post]:
    """Each with Yes or No. In a corpus that marks reactions, a post without a label is Yes if it has an ADR span."""
    marks_reactions = any(span.label == ADR for post in posts for span in post.spans)
    labelled = []
    for post in posts:
        if post.label is None and marks_reactions and post.spans_known:
            post = replace(post, label=YES if any(span.label == ADR for span in post.spans) else NO)
        if post.label not in (YES, NO):
            found = "no label" if post.label is None else f"the label {post.label!r}"
            raise InputError(f"Post {post.id} has {found}. The built-in model learns from Yes and No, or ADR spans.")
        labelled.append(post)
    return labelled
