"""The built-in model's network."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from healthposts.methods.builtin.events import STATUSES
from healthposts.methods.builtin.links import PLACE_VALUES, Candidate
from healthposts.methods.builtin.passages import Range, Reading
from healthposts.methods.network import HEAD_FILE, Network

OUTSIDE, DRUG_BEGINS, DRUG_GOES_ON, EVENT_BEGINS, EVENT_GOES_ON = TAGS = range(5)
LINK_SIZE = 96
OUTPUTS = (len(TAGS), len(STATUSES), 2, LINK_SIZE, LINK_SIZE)
LINKER_FILE = "linker.safetensors"


class Words(NamedTuple):
    """What the network says of each word: three sets of logits, and two vectors for linking."""

    tag: Tensor
    status: Tensor
    who: Tensor
    as_event: Tensor
    as_drug: Tensor

    def in_event(self) -> Tensor:
        return self.tag.softmax(-1)[:, EVENT_BEGINS:].sum(-1)

    def in_reaction(self) -> Tensor:
        """The probability that a word is part of an event, and that the event is adverse."""
        return self.in_event() * self.status.softmax(-1)[:, 0]


class ReactionNetwork(Network):
    """One pass of the encoder tags each word as drug, event or neither, and gives its status and who had it.

    A small linker then scores each drug that an event could relate to, from their two vectors and what lies between.
    """

    def __init__(self, source: str, revision: str | None = None) -> None:
        super().__init__(source, sum(OUTPUTS), max_tokens=256, revision=revision)
        self.linker = nn.ModuleDict({"place": nn.Linear(3 * PLACE_VALUES, LINK_SIZE), "score": nn.Linear(LINK_SIZE, 1)})
        self.linker.to(self.head.weight.device)

    def words(self, readings: Sequence[Reading]) -> Words:
        """The words of one post after another. A word is read at its first token."""
        passages = [passage for reading in readings for passage in reading.passages]
        tokens = torch.cat(self(passages) if self.training else self.read(passages))
        starts = accumulate((sum(map(len, reading.passages)) for reading in readings), initial=0)
        rows = [start + row for start, reading in zip(starts, readings, strict=False) for row in reading.rows]
        return Words(*tokens[rows].split(OUTPUTS, dim=-1))

    def links(self, words: Words, choices: Sequence[tuple[int, Range, Sequence[Candidate]]]) -> Tensor:
        """A row of log-probabilities for each choice: where its post's words start, an event, and its candidates."""
        pairs = [
            (start + event[0], start + event[1] - 1, start + drug[0], drug[1] > 0, *place)
            for start, event, candidates in choices
            for drug, place in candidates
        ]
        device = self.head.weight.device
        first, last, drug_at, is_drug, *places = torch.tensor(pairs, device=words.tag.device).T
        event = (words.as_event[first] + words.as_event[last]).to(device)
        drug = (words.as_drug[drug_at] * is_drug[:, None]).to(device)
        place = nn.functional.one_hot(torch.stack(places, -1), PLACE_VALUES).flatten(1).to(event)
        mixed = nn.functional.gelu(event + drug + self.linker["place"](place))
        scores = self.linker["score"](mixed)[:, 0] + (event * drug).sum(-1) / LINK_SIZE**0.5
        rows = scores.float().split([len(candidates) for *_, candidates in choices])
        return nn.utils.rnn.pad_sequence(list(rows), batch_first=True, padding_value=-1e4).log_softmax(-1)

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_file(self.linker.state_dict(), folder / LINKER_FILE)

    @classmethod
    def open(cls, folder: Path) -> Self:
        network = cls(str(folder))
        network.head.load_state_dict(load_file(folder / HEAD_FILE))
        network.linker.load_state_dict(load_file(folder / LINKER_FILE))
        return network
