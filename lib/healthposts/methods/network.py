"""A pretrained Hugging Face encoder with a linear head, and its tokenizer."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from healthposts.data.stretches import STRETCH_CHARACTERS, stretches
from healthposts.errors import InputError
from healthposts.methods import packing
from healthposts.methods.training import within_budget
from healthposts.torch_support import int8
from healthposts.torch_support.device import best_device, side_by_side
from healthposts.torch_support.hub import quiet_transformers
from healthposts.torch_support.linear import speed_up_linear_layers

HEAD_FILE = "head.safetensors"


class Network(torch.nn.Module):
    """Gives each token of a window one logit per output."""

    def __init__(self, source: str, outputs: int, max_tokens: int, revision: str | None = None) -> None:
        super().__init__()
        with quiet_transformers():
            self.tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
            self.encoder = AutoModel.from_pretrained(source, revision=revision, dtype=torch.float32, use_kernels=False)
        config = self.encoder.config
        if config.is_encoder_decoder:
            raise InputError(f"{source} is an encoder-decoder model. Name it under llms; encoders are such as BERT.")
        self.dropout = torch.nn.Dropout(0.1)
        self.head = torch.nn.Linear(config.hidden_size, outputs)
        self._opening, self._closing = self._special_tokens()
        # RoBERTa and its kin reserve two positions.
        limit = min(self.tokenizer.model_max_length, getattr(config, "max_position_embeddings", max_tokens + 2) - 2)
        self.window = min(max_tokens, limit) - len(self._opening) - len(self._closing)
        self.to(best_device()).eval()
        speed_up_linear_layers(self.encoder)
        packing.install(self.encoder)

    @property
    def is_packed(self) -> bool:
        return packing.is_packed(self.encoder)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Token ids of any length. "[SEP]" typed in a post stays text."""
        # A tokenizer holds some 500 bytes for each token, so it gets a huge text a stretch at a time.
        whole = iter(self._encode([text for text in texts if len(text) <= STRETCH_CHARACTERS]))
        return [next(whole) if len(text) <= STRETCH_CHARACTERS else self._encode_huge(text) for text in texts]

    def _encode_huge(self, text: str) -> list[int]:
        return [token for start, end in stretches(text, 0, len(text)) for token in self._encode([text[start:end]])[0]]

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        if not texts:
            return []
        encoded = self.tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False)
        ids: list[list[int]] = encoded["input_ids"]
        return ids

    def forward(self, windows: Sequence[Sequence[int]]) -> list[torch.Tensor]:
        """For each window, a row of logits per token."""
        rows = [[*self._opening, *window, *self._closing] for window in windows]
        states, lengths = packing.encode(self.encoder, rows, self.tokenizer.pad_token_id or 0), list(map(len, rows))
        logits = self.head(self.dropout(self._features(states, lengths))).float().split(lengths)
        first = len(self._opening)
        return [row[first : first + len(window)] for row, window in zip(logits, windows, strict=True)]

    def read(self, windows: Sequence[Sequence[int]]) -> list[torch.Tensor]:
        """As calling the network, for any number of windows and without gradients. The logits are on the CPU."""

        @torch.no_grad()
        def read_batch(batch: Sequence[int]) -> Sequence[torch.Tensor]:
            rows = self([windows[index] for index in batch])
            return torch.split(torch.cat(rows).cpu(), list(map(len, rows)))

        batches = list(
            within_budget(range(len(windows)), [len(window) + 2 for window in windows], packed=self.is_packed)
        )
        # In training, dropout must draw its numbers in one order.
        rows = (
            side_by_side(read_batch, batches)
            if self.head.weight.is_cpu and not self.training
            else map(read_batch, batches)
        )
        logits = dict(zip(chain(*batches), chain(*rows), strict=True))
        return [logits[index] for index in range(len(windows))]

    def use_int8(self) -> None:
        if not self.is_packed and self.head.weight.is_cpu:
            # With padding, rounding would let a post's neighbours change its label.
            kinds = ", ".join(sorted(packing.PACKABLE))
            raise InputError(f"int8 is for encoders of type {kinds}, not {self.encoder.config.model_type}.")
        int8.quantize(self.encoder)

    def save(self, folder: Path) -> None:
        if int8.is_quantized(self.encoder):
            raise InputError("A model in int8 cannot be saved. Save it at full precision, and load it in int8.")
        with quiet_transformers():
            self.encoder.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / HEAD_FILE)

    @classmethod
    def load(cls, folder: Path, max_tokens: int) -> Self:
        head = load_file(folder / HEAD_FILE)
        network = cls(str(folder), len(head["bias"]), max_tokens)
        network.head.load_state_dict(head)
        return network

    def _features(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        """What the head reads, given the encoder's states for one row after another."""
        return states

    def _special_tokens(self) -> tuple[list[int], list[int]]:
        """The ids that this tokenizer puts before and after a text."""
        (bare,), wrapped = self.tokenize(["a"]), self.tokenizer("a")["input_ids"]
        start = wrapped.index(bare[0])
        return wrapped[:start], wrapped[start + len(bare) :]
