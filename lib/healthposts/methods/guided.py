"""A detector that is also taught which words its labels rest on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from pydantic import NonNegativeFloat

from healthposts.errors import InputError
from healthposts.methods.classifier import EncoderClassifier, WordLoss
from healthposts.methods.labelling import known_labels
from healthposts.methods.pieces import UNSCORED, pieces_of
from healthposts.methods.tags import span_types
from healthposts.posts import NO, YES, Post, Prediction
from healthposts.scores import best_threshold, is_yes_no, score_labels

if TYPE_CHECKING:
    import torch


class GuidedDetector(EncoderClassifier):
    """Learns each post's Yes or No and, where a training post has spans, the tags of its words too.

    The tags only guide training. The threshold between Yes and No is the one with the best development F1.
    """

    kind, version = "guided_detector", 1

    span_weight: NonNegativeFloat = 2.0

    @property
    def threshold(self) -> float:
        return float(self.details["cut"])

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        if not is_yes_no(labels := known_labels(train)):
            raise InputError(f"A detector needs the labels Yes and No; these posts have {labels}.")
        super().fit(train, dev)
        scored = super().predict(dev)
        cut = best_threshold([post.label == YES for post in dev], [said.score or 0 for said in scored])
        self._details |= {"cut": cut, "dev_f1": score_labels(dev, _thresholded(cut, scored)).f1}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return _thresholded(self.threshold, super().predict(posts))

    def _token_ids(self, posts: Sequence[Post]) -> list[list[int]]:
        return [pieces.ids for pieces in pieces_of(posts, self._network.tokenize)]

    def _word_outputs(self, train: Sequence[Post]) -> int:
        return 2 * len(span_types(train)) + 1

    def _word_loss(self, train: Sequence[Post]) -> WordLoss:
        import torch

        types, all_pieces = span_types(train), pieces_of(train, self._network.tokenize)
        # A post without spans may come from a corpus that marks none, so it says nothing about its words.
        targets = {
            index: torch.tensor(pieces.tags(post, types), dtype=torch.long)
            for index, (post, pieces) in enumerate(zip(train, all_pieces, strict=True))
            if post.spans and len(pieces.ids) <= self._network.window
        }
        weight = self.span_weight * len(train) / max(1, sum(len(pieces.words) for pieces in all_pieces))

        def loss(first_windows: dict[int, torch.Tensor]) -> torch.Tensor | float:
            if not (guided := [index for index in first_windows if index in targets]):
                return 0.0
            logits = torch.cat([first_windows[index] for index in guided])[:, len((NO, YES)) :]
            truth = torch.cat([targets[index] for index in guided]).to(logits.device)
            return weight * torch.nn.functional.cross_entropy(logits, truth, ignore_index=UNSCORED, reduction="sum")

        return loss


def _thresholded(cut: float, predictions: Sequence[Prediction]) -> list[Prediction]:
    return [replace(said, label=YES if (said.score or 0) >= cut else NO) for said in predictions]
