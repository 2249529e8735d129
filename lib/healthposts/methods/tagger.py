"""Fine-tuned encoders that mark spans, word by word."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self, cast

import numpy as np
from numpy.typing import NDArray

from healthposts.data.sentences import are_sentences, predict_by_sentence, sentence_offsets, training_sentences
from healthposts.errors import InputError
from healthposts.methods.base import require_dev
from healthposts.methods.encoder import EncoderMethod, window_starts
from healthposts.methods.pieces import UNSCORED, pieces_of
from healthposts.methods.tags import OUTSIDE, Offsets, best_tags, span_types, spans_of
from healthposts.posts import Post, Prediction
from healthposts.scores import score_spans

if TYPE_CHECKING:
    import torch

    from healthposts.methods.crf import Crf, CrfNetwork

# A post's words, and a row of logits for each.
WordLogits = tuple[list[Offsets], NDArray[np.float64]]


class EncoderTagger(EncoderMethod):
    """Tags each word from its first token, and learns every span type in the training posts."""

    kind, version, finds_spans = "encoder_tagger", 2, True

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        import torch

        labels = span_types(train)
        if not labels:
            raise InputError(f"None of the {len(train)} training posts has a span for the tagger to learn from.")
        require_dev(dev)
        self._start_network(2 * len(labels) + 1)
        size = self._network.window
        train_pieces = pieces_of(train, self._network.tokenize)
        self._details = {
            "labels": labels,
            "sentences": are_sentences(train),
            "long_posts": sum(len(pieces.ids) > size for pieces in train_pieces),
        }
        windows, targets = [], []
        for post, pieces in zip(train, train_pieces, strict=True):
            tags = torch.tensor(pieces.tags(post, labels), dtype=torch.long)
            for start in window_starts(len(pieces.ids), size):
                windows.append(pieces.ids[start : start + size])
                targets.append(tags[start : start + size])
        # A fixed divisor gives every word the same weight, in a batch of short posts or of long ones.
        words_per_window = sum(len(pieces.words) for pieces in train_pieces) / len(windows)

        def loss_of(batch: Sequence[int]) -> torch.Tensor:
            logits = self._network([windows[index] for index in batch])
            return self._loss(logits, [targets[index] for index in batch]) / words_per_window

        lengths = [len(window) for window in windows]
        self._train(lengths, loss_of, lambda: self._dev_f1(dev), self.fit_name(train, dev))
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        labels, transitions = self.details["labels"], self._transitions()
        return [
            Prediction(post.id, spans=spans_of(words, best_tags(logits, transitions), labels))
            for post, (words, logits) in zip(posts, self._read(posts), strict=True)
        ]

    def word_logits(self, posts: Sequence[Post]) -> list[WordLogits]:
        """What `predict` decides from."""
        return self._read(posts)

    def _dev_f1(self, dev: Sequence[Post]) -> float:
        return score_spans(dev, self.predict(dev)).f1

    def _loss(self, logits: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
        """Summed over the words of some windows, given a row of logits and a tag for each token."""
        import torch

        truth = torch.cat(targets).to(logits[0].device)
        return torch.nn.functional.cross_entropy(torch.cat(logits), truth, ignore_index=UNSCORED, reduction="sum")

    def _transitions(self) -> NDArray[np.floating] | None:
        """What each step from one tag to the next adds to a sequence's score."""
        return None

    def _read(self, posts: Sequence[Post]) -> list[WordLogits]:
        size, labels = self._network.window, self.details["labels"]
        all_pieces = pieces_of(posts, self._network.tokenize)
        starts = [window_starts(len(pieces.ids), size) for pieces in all_pieces]
        windows = [pieces.ids[at : at + size] for pieces, ats in zip(all_pieces, starts, strict=True) for at in ats]
        window_logits = iter(self._network.read(windows))
        readings = []
        for pieces, post_starts in zip(all_pieces, starts, strict=True):
            logits = np.empty((len(pieces.ids), 2 * len(labels) + 1))
            covered = 0
            for start in post_starts:
                # Where two windows overlap, each token is read from the one that gives it more context.
                window, skipped = next(window_logits).numpy(), (covered - start) // 2
                covered = start + len(window)
                logits[start + skipped : covered] = window[skipped:]
            readings.append((pieces.words, logits[pieces.first_token]))
        return readings


class RefitTagger(EncoderTagger):
    """For settings that are already chosen: learns from the development posts too, and keeps its last epoch."""

    kind, version = "refit_tagger", 1

    @property
    def pretrained(self) -> str:
        return f"{super().pretrained}+dev"

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        super().fit([*train, *dev], dev)
        del self._details["dev_f1"], self._details["history"]
        return self

    def _dev_f1(self, dev: Sequence[Post]) -> float:
        """Nothing is held out, so every epoch ties, and the last is kept."""
        return 0


class SentenceTagger(EncoderTagger):
    """Learns from sentences, and reads each alone. With `drop_entity_free`, it learns only from those with a span."""

    kind, version = "sentence_tagger", 1

    drop_entity_free: bool = False

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        sentences = training_sentences(train, self.drop_entity_free)
        super().fit(sentences or train, dev)
        # "sentences" asks callers to cut posts up, which this tagger does itself.
        self._details |= {"sentences": False, "training_sentences": len(sentences)}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        return predict_by_sentence(posts, super().predict)

    def word_logits(self, posts: Sequence[Post]) -> list[WordLogits]:
        # An empty post is read as one sentence, so that it has logits of the right shape.
        offsets = [sentence_offsets(post.text) or [(0, 0)] for post in posts]
        texts = [post.text[start:end] for post, own in zip(posts, offsets, strict=True) for start, end in own]
        readings = iter(self._read([Post("", text) for text in texts]))
        joined = []
        for own in offsets:
            parts = [(start, *next(readings)) for start, _ in own]
            words = [(at + start, at + end) for at, words, _ in parts for start, end in words]
            joined.append((words, np.concatenate([logits for *_, logits in parts])))
        return joined


class CrfTagger(SentenceTagger):
    """A sentence tagger with a BiLSTM-CRF head. The CRF's chain runs over words, not tokens."""

    kind, version = "crf_tagger", 1

    def _network_class(self) -> type[CrfNetwork]:
        from healthposts.methods.crf import CrfNetwork

        return CrfNetwork

    @property
    def crf(self) -> Crf:
        return cast("CrfNetwork", self._network).crf

    def _loss(self, logits: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
        import torch

        # The words are picked out on the CPU and sent over at once: a GPU would be waited for at each window.
        truth = [tags[tags != UNSCORED] for tags in targets]
        words, lengths = (torch.cat(targets) != UNSCORED).nonzero()[:, 0], [len(tags) for tags in truth]
        for tags in truth:
            # A window that opens inside a span begins it anew, since no well-formed sequence opens there.
            tags[:1] -= (tags[:1] != OUTSIDE) * (1 - tags[:1] % 2)
        rows = torch.cat(logits)[words]
        loss: torch.Tensor = self.crf(rows.split(lengths), torch.cat(truth).to(rows.device).split(lengths))
        return loss

    def _transitions(self) -> NDArray[np.floating]:
        return self.crf.transitions.numpy(force=True)
