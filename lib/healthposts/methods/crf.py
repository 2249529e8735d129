"""The BiLSTM-CRF head of Huang et al. (2015), on a pretrained encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence

from healthposts.methods.network import Network
from healthposts.methods.tags import OUTSIDE, allowed_steps

CRF_FILE = "crf.safetensors"
# Adam moves a weight by about the learning rate a step. At an encoder's rate, unscaled transitions would stay near 0.
TRANSITION_SCALE = 50
# Minus infinity would give NaN gradients.
FORBIDDEN = -1e4


def forward_algorithm(logits: torch.Tensor, steps: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
    """For each sentence, log Z: the log of the sum of exp(score) over all paths.

    logits[word, sentence, tag] scores a tag, and steps[a, b] going from a to b.
    present[word, sentence] is false after a sentence's end.
    """
    # totals[sentence, tag] covers all paths so far that end in that tag.
    totals = logits.new_full(logits.shape[1:], FORBIDDEN)
    totals[:, OUTSIDE] = 0
    for word, is_present in zip(logits, present, strict=True):
        extended = (totals[:, :, None] + steps).logsumexp(dim=1) + word
        totals = torch.where(is_present[:, None], extended, totals)
    return totals.logsumexp(dim=1)


class Crf(torch.nn.Module):
    """A linear-chain conditional random field over well-formed BIO tags. `best_tags` decodes it.

    A path, or sequence of tags, scores the sum of its words' logits and of its steps, the first of them from outside.
    """

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.weights = torch.nn.Parameter(torch.zeros(tags, tags))

    @property
    def transitions(self) -> torch.Tensor:
        return TRANSITION_SCALE * self.weights

    @property
    def steps(self) -> torch.Tensor:
        """The transitions, with those that continue a span that never began ruled out."""
        return self.transitions + self.weights.new_tensor(allowed_steps(len(self.weights)).clip(min=FORBIDDEN))

    def forward(self, logits: Sequence[torch.Tensor], tags: Sequence[torch.Tensor]) -> torch.Tensor:
        """The loss: log Z less the score of the marked path, summed over sentences."""
        steps, rows, truth = self.steps, pad_sequence(list(logits)), pad_sequence(list(tags))
        present = pad_sequence([torch.ones_like(own, dtype=torch.bool) for own in tags])
        before = torch.cat([truth.new_full((1, len(tags)), OUTSIDE), truth])[:-1]
        scores = rows.gather(2, truth[..., None])[..., 0] + steps[before, truth]
        marked = scores.where(present, 0).sum()
        return forward_algorithm(rows, steps, present).sum() - marked


class CrfNetwork(Network):
    """A bidirectional LSTM between the encoder and its linear head, and a CRF to score what the head gives."""

    def __init__(self, source: str, outputs: int, max_tokens: int, revision: str | None = None) -> None:
        super().__init__(source, outputs, max_tokens, revision)
        width = self.head.in_features
        self.lstm = torch.nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.crf = Crf(outputs)
        self.to(self.head.weight.device).eval()

    def save(self, folder: Path) -> None:
        super().save(folder)
        # On CUDA an LSTM's weights share one buffer, which safetensors refuses.
        save_file({name: weight.clone() for name, weight in self._added().state_dict().items()}, folder / CRF_FILE)

    @classmethod
    def load(cls, folder: Path, max_tokens: int) -> Self:
        network = super().load(folder, max_tokens)
        network._added().load_state_dict(load_file(folder / CRF_FILE))
        return network

    def _added(self) -> torch.nn.Module:
        return torch.nn.ModuleDict({"lstm": self.lstm, "crf": self.crf})

    def _features(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        # Packing keeps the backward direction from reading padding.
        packed = pack_sequence(list(self.dropout(states).float().split(list(lengths))), enforce_sorted=False)
        with torch.autocast(states.device.type, enabled=False):
            padded, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return torch.cat([row[:length] for row, length in zip(padded, lengths, strict=True)])
