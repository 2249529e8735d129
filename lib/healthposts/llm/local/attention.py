"""Attention over one packed row of tokens, in which many prompts follow a prefix that is stored once.

The model's own code computes everything else. It hands its queries, keys and values to `attend`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from healthposts.int8 import is_quantized

NAME = "healthposts_packed"


def install(network: Any) -> None:
    """Route the model's attention through `attend`. A call without a `step` still gets PyTorch's own."""
    AttentionInterface.register(NAME, attend)
    AttentionMaskInterface.register(NAME, AttentionMaskInterface()["sdpa"])
    network.set_attn_implementation(NAME)


def cache_shape(network: Any, slots: int, length: int) -> tuple[int, ...]:
    """(layers, keys or values, slots, key heads, length, head size)"""
    config = network.config
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return config.num_hidden_layers, 2, slots, config.num_key_value_heads, length, head_size


def cache_type(network: Any) -> torch.dtype:
    """The type that attention is computed in.

    The order of its sums depends on a prompt's neighbours. Rounding to int8 would magnify even that noise in fp32,
    layer by layer, until a label changed.
    """
    return torch.float64 if is_quantized(network) else network.dtype


def new_cache(network: Any, slots: int, length: int) -> Tensor:
    return torch.zeros(cache_shape(network, slots, length), dtype=cache_type(network), device=network.device)


@dataclass(frozen=True)
class Block:
    """A run of queries, and the run of keys that they need beside the prefix."""

    queries: slice
    keys: slice
    visible: Tensor


class Step:
    """One pass through the model.

    `running` has the tokens so far, after the prefix, of each sequence in the first slots of `cache`: only the last
    token of each is computed. `fresh` sequences are computed whole, and take the next slots. Each fresh sequence is
    followed by every one of `branches`, which do not see each other.
    """

    def __init__(
        self,
        prefix: Tensor,
        fresh: Sequence[Sequence[int]],
        *,
        cache: Tensor | None = None,
        running: Sequence[Sequence[int]] = (),
        branches: Sequence[Sequence[int]] = (),
    ) -> None:
        self.prefix, self.cache, self.running = prefix, cache, len(running)
        # A row per token: its id, its slot, its offset from the prefix's end, and its branch or 0.
        tokens = [(sequence[-1], slot, len(sequence) - 1, 0) for slot, sequence in enumerate(running)]
        reads = list(range(self.running))
        for slot, sequence in enumerate(fresh, self.running):
            tokens += [(token, slot, offset, 0) for offset, token in enumerate(sequence)]
            last = len(tokens) - 1
            for number, branch in enumerate(branches, 1):
                tokens += [(token, slot, offset, number) for offset, token in enumerate(branch, len(sequence))]
            reads += range(last, len(tokens))
        self.ids, self.slots, self.offsets, self.branches = torch.tensor(tokens, device=prefix.device).T.contiguous()
        self.reads = torch.tensor(reads, device=prefix.device)
        self.blocks = self._blocks([slot for _, slot, _, _ in tokens])
        longest = max(map(len, running), default=0)
        self.unwritten = torch.arange(longest, device=prefix.device) > self.offsets[: self.running, None, None, None]

    def run(self, network: Any) -> Tensor:
        """The logits after each sequence's last token, and after each token of its branches."""
        output = network(
            input_ids=self.ids[None],
            position_ids=self.offsets[None] + self.prefix.shape[-2],
            # Any four-dimensional mask stops transformers from building its own.
            attention_mask=self.unwritten,
            logits_to_keep=self.reads,
            use_cache=False,
            step=self,
        )
        logits: Tensor = output.logits[0]
        return logits

    def _blocks(self, slots: list[int]) -> list[Block]:
        """Small blocks waste less on masked pairs; a GPU gains more from fewer calls."""
        size = 64 if self.ids.device.type == "cpu" else 1024
        order = torch.arange(len(slots), device=self.ids.device)
        blocks = []
        for start in range(self.running, len(slots), size):
            queries, keys = slice(start, start + size), slice(slots.index(slots[start]), start + size)
            same_branch = (self.branches[keys] == 0) | (self.branches[keys] == self.branches[queries, None])
            own = (self.slots[keys] == self.slots[queries, None]) & (order[keys] <= order[queries, None]) & same_branch
            blocks.append(Block(queries, keys, torch.cat([own.new_ones(len(own), self.prefix.shape[-2]), own], dim=1)))
        return blocks


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    step: Step | None = None,
    **options: Any,
) -> Any:
    """Queries, keys and values are (1, heads, tokens, head size), with fewer heads for keys and values."""
    if step is None:
        if query.is_cpu and query.requires_grad and mask is not None and torch.is_autocast_enabled("cpu"):
            return _attend_in_training(query * options["scaling"], key, value, mask), None
        return AttentionInterface()["sdpa"](module, query, key, value, mask, **options)
    _, heads, length, head_size = query.shape
    prefix = step.prefix[module.layer_idx, :, 0]
    queries, own = query[0].unflatten(0, (key.shape[1], -1)).to(prefix.dtype), torch.cat([key, value]).to(prefix.dtype)
    output = query.new_empty(length, heads, head_size)
    if step.cache is not None:
        cache = step.cache[module.layer_idx]
        cache[:, step.slots, :, step.offsets] = own.permute(2, 0, 1, 3)
        if rows := step.running:
            written = cache[:, :rows, :, : step.unwritten.shape[-1]]
            output[:rows] = _attend_running(queries[:, :, :rows] * options["scaling"], prefix, written, step.unwritten)
    for block in step.blocks:
        seen = torch.cat([prefix, own[:, :, block.keys]], dim=2)
        keys, values = seen[:, :, None].expand(-1, -1, queries.shape[1], -1, -1)
        mixed = scaled_dot_product_attention(
            queries[:, :, block.queries], keys, values, block.visible, scale=options["scaling"]
        )
        output[block.queries] = mixed.flatten(0, 1).transpose(0, 1)
    return output[None], None


def _attend_in_training(query: Tensor, key: Tensor, value: Tensor, visible: Tensor) -> Tensor:
    """On a CPU, PyTorch's fused attention gains nothing from bf16. Plain products are over twice as fast."""
    key, value = (each.repeat_interleave(query.shape[1] // key.shape[1], dim=1) for each in (key, value))
    scores = query @ key.mT
    return ((scores + torch.where(visible, 0, -torch.inf).to(scores.dtype)).softmax(-1) @ value).transpose(1, 2)


def _attend_running(queries: Tensor, prefix: Tensor, written: Tensor, unwritten: Tensor) -> Tensor:
    """One token a sequence: all meet the prefix in one product, and each reads its own slot where it lies.

    `queries` is (key heads, queries per key head, sequences, head size).
    """
    on_prefix = (queries.flatten(1, 2) @ prefix[0].mT).unflatten(1, queries.shape[1:3])
    on_own = (queries.permute(2, 0, 1, 3) @ written[0].mT).masked_fill_(unwritten, -torch.inf).permute(1, 2, 0, 3)
    weights = torch.cat([on_prefix, on_own], dim=-1).softmax(-1)
    prefix_weights, own_weights = weights.split([on_prefix.shape[-1], on_own.shape[-1]], dim=-1)
    from_prefix = (prefix_weights.flatten(1, 2) @ prefix[1]).view(queries.shape).permute(2, 0, 1, 3)
    from_own: Tensor = own_weights.permute(2, 0, 1, 3) @ written[1]
    return torch.flatten(from_prefix + from_own, 1, 2)
