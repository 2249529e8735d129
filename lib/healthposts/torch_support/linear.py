"""Faster fp32 and bf16 matrix products on x86 processors.

PyTorch ships two libraries for them. Its default, MKL, runs at half the speed of oneDNN on AMD processors with AVX-512,
and is the faster on those without.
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


def fastest_product(rows: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return product(rows, weight) if has_onednn() else rows @ weight.T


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


class SixteenBitLinear(torch.nn.Module):
    """Keeps 16-bit weights for inputs in fp32. Without bf16 instructions, it widens them anew for each product."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.bias, self.weight = bias, torch.empty(0)
        self.kept = weight.detach()
        if multiplies_bf16():
            # Laid out once as oneDNN reads them.
            self.kept = torch.ops.mkldnn._reorder_linear_weight(self.kept.bfloat16(), 256)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if self.kept.is_mkldnn:
            rows = input.bfloat16().flatten(0, -2)
            # A lone row would get a kernel of its own, which adds in another order.
            sums = product(rows.expand(max(2, len(rows)), -1), self.kept)[: len(rows)].float()
        else:
            sums = torch.cat([fastest_product(input, part.float()) for part in self.kept.split(1024)], dim=-1)
        return (sums if self.bias is None else sums + self.bias).view(*input.shape[:-1], -1)


def multiplies_bf16() -> bool:
    return has_onednn() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def has_avx512() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512"


def has_onednn() -> bool:
    return platform.machine().lower() in {"x86_64", "amd64"} and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def speed_up_linear_layers(network: torch.nn.Module) -> None:
    """Switch the fp32 linear layers that are on the CPU to oneDNN. Their weights and results stay the same."""
    if has_onednn() and has_avx512():
        for module in network.modules():
            if type(module) is torch.nn.Linear and module.weight.dtype == torch.float32 and module.weight.is_cpu:
                module.__class__ = OneDnnLinear
