"""Attention over one packed row of tokens, in which many prompts follow a prefix that is stored once.

The model's own code computes everything else. It hands its queries, keys and values to `attend`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from healthposts.llm.local.exact_sums import attend_exactly, key_on_grid, value_on_grid
from healthposts.torch_support.int8 import Int8Linear
from healthposts.torch_support.linear import SixteenBitLinear

NAME = "healthposts_packed"


def install(network: Any) -> None:
    """Route the model's attention through `attend`. A call without a `step` still gets PyTorch's own."""
    AttentionInterface.register(NAME, attend)
    AttentionMaskInterface.register(NAME, AttentionMaskInterface()["sdpa"])
    network.set_attn_implementation(NAME)


def rounds_inputs(network: Any) -> bool:
    """Whether its linear layers do, so that attention needs exact sums."""
    return isinstance(network.get_output_embeddings(), Int8Linear | SixteenBitLinear)


def new_cache(network: Any, slots: int, length: int) -> Tensor:
    """(layers, keys or values, slots, key heads, length, head size)"""
    config, exact = network.config, rounds_inputs(network)
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    shape = config.num_hidden_layers, 2, slots, config.num_key_value_heads, length, head_size + exact
    return torch.zeros(shape, dtype=torch.float32 if exact else network.dtype, device=network.device)


@dataclass(frozen=True)
class Block:
    """A run of queries, and the run of keys that they need beside the prefix."""

    queries: slice
    keys: slice
    hidden: Tensor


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
        self.unwritten = torch.arange(longest, device=prefix.device) > self.offsets[: self.running, None]

    def run(self, network: Any) -> Tensor:
        """The logits after each sequence's last token, and after each token of its branches."""
        self.exact = rounds_inputs(network)
        output = network(
            input_ids=self.ids[None],
            position_ids=self.offsets[None] + self.prefix.shape[-2],
            # Any four-dimensional mask stops transformers from building its own.
            attention_mask=self.unwritten[None, None],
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
            blocks.append(Block(queries, keys, ~own))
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
    output = query.new_empty(query.shape[2], key.shape[1], query.shape[1] // key.shape[1], query.shape[3])
    query, prefix, rows = query * options["scaling"], step.prefix[module.layer_idx, :, 0], step.running
    if step.exact:
        query, key, value = key_on_grid(query), key_on_grid(key), value_on_grid(value)
    queries, own = query[0].unflatten(0, (key.shape[1], -1)), torch.cat([key, value]).to(prefix.dtype)
    if step.cache is not None:
        cache = step.cache[module.layer_idx]
        cache[:, step.slots, :, step.offsets] = own.permute(2, 0, 1, 3)
        if rows:
            written = cache[:, :rows, :, : step.unwritten.shape[-1]]
            mix = _attend_by_head if step.exact else _attend_running
            output[:rows] = mix(queries[:, :, :rows], prefix, written, step.unwritten)
    for block in step.blocks:
        mix = _attend_by_head if step.exact else _attend_block
        output[block.queries] = mix(queries[:, :, block.queries], prefix, own[:, :, block.keys], block.hidden)
    return output.flatten(1, 2)[None], None


def _attend_block(queries: Tensor, prefix: Tensor, own: Tensor, hidden: Tensor) -> Tensor:
    """`queries` is (key heads, queries per key head, tokens, head size). The result has its tokens first."""
    keys, values = torch.cat([prefix, own], dim=2)[:, :, None].expand(-1, -1, queries.shape[1], -1, -1)
    visible = pad(~hidden, (prefix.shape[2], 0), value=True)
    return scaled_dot_product_attention(queries.to(keys.dtype), keys, values, visible, scale=1).permute(2, 0, 1, 3)


def _attend_running(queries: Tensor, prefix: Tensor, written: Tensor, hidden: Tensor) -> Tensor:
    """One token a sequence: all meet the prefix in one product, and each reads its own slot where it lies.

    It is computed in fp32, as fused attention is. In 16 bits, scores would be too coarse for their softmax.
    """
    queries, prefix, written = queries.float(), prefix.float(), written.float()
    with torch.autocast(queries.device.type, enabled=False):
        on_prefix = (queries.flatten(1, 2) @ prefix[0].mT).unflatten(1, queries.shape[1:3]).permute(2, 0, 1, 3)
        on_own = (queries.permute(2, 0, 1, 3) @ written[0].mT).masked_fill_(hidden[:, None, None], -torch.inf)
        weights = torch.cat([on_prefix, on_own], dim=-1).softmax(-1)
        prefix_weights, own_weights = weights.split([on_prefix.shape[-1], on_own.shape[-1]], dim=-1)
        from_prefix: Tensor = (prefix_weights.permute(1, 2, 0, 3).flatten(1, 2) @ prefix[1]).view(queries.shape)
        from_own: Tensor = own_weights @ written[1]
    return from_prefix.permute(2, 0, 1, 3) + from_own


def _attend_by_head(queries: Tensor, prefix: Tensor, own: Tensor, hidden: Tensor) -> Tensor:
    """Either of the above with exact sums. One key head's scores fit the processor's cache."""
    heads = zip(queries.transpose(1, 2), prefix.unbind(-3), own.unbind(-3), strict=True)
    return torch.stack([attend_exactly(mine.contiguous(), shared, rest, hidden) for mine, shared, rest in heads], dim=1)


def _attend_in_training(query: Tensor, key: Tensor, value: Tensor, visible: Tensor) -> Tensor:
    """On a CPU, PyTorch's fused attention gains nothing from bf16. Plain products are over twice as fast."""
    key, value = (each.repeat_interleave(query.shape[1] // key.shape[1], dim=1) for each in (key, value))
    scores = query @ key.mT
    return ((scores + torch.where(visible, 0, -torch.inf).to(scores.dtype)).softmax(-1) @ value).transpose(1, 2)
