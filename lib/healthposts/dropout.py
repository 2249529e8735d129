"""Faster dropout on a CPU, where PyTorch draws a random number for every element, one after another."""

import torch

LEVELS = 2**16


class FourAtOnceDropout(torch.nn.Dropout):
    """Cuts each 64-bit draw into four. The rate is rounded to a 65,536th."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        dropped = round(self.p * LEVELS)
        if not (self.training and input.is_cpu and 0 < dropped < LEVELS):
            return super().forward(input)
        draws = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        # 0 for the lowest draws and 1 for the rest. Comparing, and casting the booleans, would be slower.
        first_kept = dropped - LEVELS // 2
        kept = draws[: input.numel()].view(input.shape).clamp_(first_kept - 1, first_kept).sub_(first_kept - 1)
        return (input * kept.to(input.dtype)).mul_(LEVELS / (LEVELS - dropped))


def speed_up_dropout(network: torch.nn.Module) -> None:
    for module in network.modules():
        if type(module) is torch.nn.Dropout:
            module.__class__ = FourAtOnceDropout
