"""Faster dropout on a CPU, where PyTorch draws a random number for every element, one after another."""

from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

LEVELS = 2**16
ATTENTION = "healthposts_dropout"
# Encoders whose attention is the textbook one. The tests hold `attend` to PyTorch's.
PLAIN_ATTENTION = frozenset({"bert", "distilbert", "electra", "roberta", "xlm-roberta"})


def drop(values: Tensor, rate: float) -> Tensor:
    """Cuts each 64-bit draw into four. The rate is rounded to a 65,536th."""
    dropped = round(rate * LEVELS)
    if not (values.is_cpu and 0 < dropped < LEVELS):
        return torch.nn.functional.dropout(values, rate)
    draws = torch.empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    # 0 for the lowest draws and 1 for the rest. Comparing, and casting the booleans, would be slower.
    first_kept = dropped - LEVELS // 2
    kept = draws[: values.numel()].view(values.shape).clamp_(first_kept - 1, first_kept).sub_(first_kept - 1)
    return (values * kept.to(values.dtype)).mul_(LEVELS / (LEVELS - dropped))


class FourAtOnceDropout(torch.nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return drop(input, self.p) if self.training else input


def attend(module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any) -> Any:
    """With dropout, PyTorch's fused attention falls back on a CPU to a slow path in fp32."""
    if not (options.get("dropout") and query.is_cpu):
        return AttentionInterface()["sdpa"](module, query, key, value, mask, **options)
    scores = (query * options["scaling"]) @ key.mT
    if mask is not None:
        scores = scores + torch.where(mask, 0, -torch.inf).to(scores.dtype)
    return (drop(scores.softmax(-1), options["dropout"]) @ value).transpose(1, 2), None


def speed_up_dropout(network: Any) -> None:
    for module in network.modules():
        if type(module) is torch.nn.Dropout:
            module.__class__ = FourAtOnceDropout
    if network.config.model_type in PLAIN_ATTENTION:
        AttentionInterface.register(ATTENTION, attend)
        AttentionMaskInterface.register(ATTENTION, AttentionMaskInterface()["sdpa"])
        network.set_attn_implementation(ATTENTION)
