"""The network of the BiLSTM tagger."""

from collections.abc import Sequence
from itertools import accumulate, chain

import torch
from torch.nn.utils.rnn import pad_sequence

from healthposts.methods.training import within_budget
from healthposts.torch_support.device import best_device

# A post as its words, and a word as the numbers of its features.
Words = Sequence[Sequence[int]]

WORD_SIZE, STATE_SIZE, DROPOUT = 64, 128, 0.3
# To bound memory, a longer post is read a stretch at a time, with some words on either side to remind the LSTMs.
STRETCH_WORDS, CONTEXT_WORDS = 20_000, 500


class Recurrent(torch.nn.Module):
    """Gives each word one logit per output. A word's vector is the mean of its features' vectors."""

    def __init__(self, features: int, outputs: int) -> None:
        super().__init__()
        self.features = torch.nn.EmbeddingBag(features, WORD_SIZE)
        torch.nn.init.normal_(self.features.weight, std=0.1)
        # Two one-way LSTMs never read the padding, and on a CPU are faster than a two-way one on packed rows.
        self.ahead, self.back = (torch.nn.LSTM(WORD_SIZE, STATE_SIZE, batch_first=True) for _ in range(2))
        self.dropout = torch.nn.Dropout(DROPOUT)
        self.head = torch.nn.Linear(2 * STATE_SIZE, outputs)
        self.to(best_device()).eval()

    def forward(self, posts: Sequence[Words]) -> torch.Tensor:
        """A row of logits for each word, one post after another."""
        words, device = list(chain(*posts)), self.head.weight.device
        numbers = torch.tensor(list(chain(*words)), dtype=torch.long, device=device)
        starts = torch.tensor([0, *accumulate(map(len, words[:-1]))], device=device)
        rows = self.dropout(self.features(numbers, starts)).split([len(post) for post in posts])
        ahead = _states(self.ahead, rows)
        back = [row.flip(0) for row in _states(self.back, [row.flip(0) for row in rows])]
        logits: torch.Tensor = self.head(self.dropout(torch.hstack([torch.cat(ahead), torch.cat(back)])))
        return logits.float()

    @torch.no_grad()
    def read(self, posts: Sequence[Words]) -> list[torch.Tensor]:
        """Each post's logits, on the CPU and without gradients."""
        lengths = [len(post) for post in posts]
        logits = {index: self._read_long(post) for index, post in enumerate(posts) if len(post) > STRETCH_WORDS}
        short = [index for index, length in enumerate(lengths) if 0 < length <= STRETCH_WORDS]
        for batch in within_budget(short, lengths):
            rows = self([posts[index] for index in batch]).cpu().split([lengths[index] for index in batch])
            logits.update(zip(batch, rows, strict=True))
        return [logits.get(index, torch.empty(0, self.head.out_features)) for index in range(len(posts))]

    def _read_long(self, post: Words) -> torch.Tensor:
        stretches = []
        for start in range(0, len(post), STRETCH_WORDS):
            before = min(start, CONTEXT_WORDS)
            logits = self([post[start - before : start + STRETCH_WORDS + CONTEXT_WORDS]])
            stretches.append(logits[before : before + STRETCH_WORDS])
        return torch.cat(stretches).cpu()


def _states(lstm: torch.nn.LSTM, rows: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    with torch.autocast(rows[0].device.type, enabled=False):
        padded, _ = lstm(pad_sequence(list(rows), batch_first=True))
    return [states[: len(row)] for states, row in zip(padded, rows, strict=True)]
