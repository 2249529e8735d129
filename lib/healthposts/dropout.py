"""Faster dropout on a CPU, where PyTorch draws a random number for every element, one after another."""

import torch
from torch import Tensor

LEVELS = 2**16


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


def speed_up_dropout(network: torch.nn.Module) -> None:
    for module in network.modules():
        if type(module) is torch.nn.Dropout:
            module.__class__ = FourAtOnceDropout
