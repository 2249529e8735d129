"""Fine-tuning the network on marked and reviewed posts."""

from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from healthposts.methods.base import Schedule
from healthposts.methods.builtin.losses import marked_loss, reviewed_loss
from healthposts.methods.builtin.network import ReactionNetwork
from healthposts.methods.builtin.passages import read_words
from healthposts.methods.training import train
from healthposts.posts import Post


def learn(
    network: ReactionNetwork,
    marked: Sequence[Post],
    reviewed: Sequence[Post],
    dev_f1: Callable[[], float],
    schedule: Schedule,
    name: str,
) -> dict[str, Any]:
    """As `train`. The embeddings stay as they were, so a word that the corpus lacks keeps its place among the rest."""
    network.encoder.embeddings.requires_grad_(False)
    examples = [
        (reading, loss)
        for posts, loss in ((marked, marked_loss), (reviewed, reviewed_loss))
        for reading in read_words(posts, network.tokenize)
        if reading.passages
    ]

    def loss_of(batch: Sequence[int]) -> Tensor:
        by_loss: dict[Any, list[Any]] = {}
        for reading, loss in (examples[index] for index in batch):
            by_loss.setdefault(loss, []).append(reading)
        first, *rest = (loss(network, readings) for loss, readings in by_loss.items())
        total: Tensor = sum(rest, first)
        return total

    lengths = [sum(len(passage) + 2 for passage in reading.passages) for reading, _ in examples]
    return train(network, lengths, loss_of, dev_f1, schedule, name, packed=network.is_packed)
