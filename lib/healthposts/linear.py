"""Faster fp32 matrix products on x86 processors.

PyTorch ships two libraries for them. Its default, MKL, runs at half the speed of oneDNN on recent AMD processors.
"""

import os
import platform
from typing import Any

import torch

# By default a kernel is kept for each of 1,024 shapes. With batches of every length, that strands gigabytes.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "64")


def product(rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return result


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        ctx.save_for_backward(rows, weight)
        return product(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (gradient,), (rows, weight) = gradients, ctx.saved_tensors
        for_rows, for_weight, for_bias = ctx.needs_input_grad
        flat = gradient.reshape(-1, gradient.shape[-1])
        return (
            product(gradient, weight.T) if for_rows else None,
            product(flat.T, rows.reshape(-1, rows.shape[-1]).T) if for_weight else None,
            flat.sum(dim=0) if for_bias else None,
        )


class OneDnnLinear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        multiply = _Product.apply if torch.is_grad_enabled() else product
        return multiply(input, self.weight, self.bias)


def has_onednn() -> bool:
    return platform.machine().lower() in {"x86_64", "amd64"} and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def speed_up_linear_layers(network: torch.nn.Module) -> None:
    """Switch the fp32 linear layers that are on the CPU to oneDNN. Their weights and results stay the same."""
    if has_onednn():
        for module in network.modules():
            if type(module) is torch.nn.Linear and module.weight.dtype == torch.float32 and module.weight.is_cpu:
                module.__class__ = OneDnnLinear
