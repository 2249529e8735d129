"""Linear layers in 8-bit integers, for x86 processors: the one setting that trades accuracy for speed."""

import math
import warnings
from collections.abc import Callable
from functools import cache
from typing import cast

import torch
from torch import Tensor

from healthposts.errors import InputError
from healthposts.torch_support.linear import has_onednn, product

MIXED_AT_ONCE = 32
# Weights pass through fp32 this many rows at a time, which stay in the processor's cache.
ROWS_AT_ONCE = 256


class Int8Linear(torch.nn.Module):
    """Each output's weights have their own scale, and so has each token, so no token affects another's rounding.

    Without VNNI, sums of two products must fit in 16 bits, so the inputs give up a bit. `coarse_weights` takes it from
    the weights instead. That halves the noise in an LLM's scores, but shifts them all a little, which misleads a probe.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, *, coarse_weights: bool = False) -> None:
        super().__init__()
        weight_steps = 64 if coarse_weights and not _has_vnni() else 127
        self.steps = 127 if coarse_weights or _has_vnni() else 63
        whole, scales, self.bias = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight)), bias
        for rows, scale, out in zip(*(each.split(ROWS_AT_ONCE) for each in (weight, scales, whole)), strict=True):
            mixed = _mixed(rows.detach().float())
            scale[:] = _largest(mixed)[:, 0] / weight_steps
            out[:] = mixed.div_(scale[:, None]).round_()
        self.multiply = _in_onednn(whole, scales) if _has_vnni() else _in_fbgemm(whole, scales, self.steps + 1)
        # T5 asks its layers' weights for their type.
        self.weight = torch.empty(0)

    def forward(self, input: Tensor) -> Tensor:
        # Queries, keys and values come from one tensor, which is rounded once.
        if "rounded" not in vars(input):
            vars(input)["rounded"] = _rounded(input, self.steps)
        whole, step = vars(input)["rounded"]
        sums = self.multiply(whole)
        return sums.mul_(step) if self.bias is None else torch.addcmul(self.bias, sums, step, out=sums)


def check_hardware(device: torch.device) -> None:
    if not (has_onednn() and device.type == "cpu"):
        raise InputError("The precision int8 is for x86 processors, without a GPU. Leave precision unset here.")


def quantize(network: torch.nn.Module) -> None:
    """Replace the network's linear layers. It can then be neither trained nor saved."""
    check_hardware(next(network.parameters()).device)
    # By name, so that each layer's weights are freed as it is replaced.
    for name in [name for name, module in network.named_modules() if isinstance(module, torch.nn.Linear)]:
        layer = cast(torch.nn.Linear, network.get_submodule(name))
        network.set_submodule(name, Int8Linear(layer.weight, layer.bias))


def is_quantized(network: torch.nn.Module) -> bool:
    return any(isinstance(module, Int8Linear) for module in network.modules())


def _in_onednn(weight: Tensor, scales: Tensor) -> Callable[[Tensor], Tensor]:
    packed, offsets = torch.ops.onednn.qlinear_prepack(weight, None), torch.zeros(len(weight), dtype=torch.long)
    return lambda rows: torch.ops.onednn.qlinear_pointwise(
        rows, 1.0, 128, packed, scales, offsets, None, 1.0, 0, torch.float32, "none", [], ""
    )


def _in_fbgemm(weight: Tensor, scales: Tensor, zero: int) -> Callable[[Tensor], Tensor]:
    """Without VNNI, oneDNN lays the weights out anew for each product, which trebles the time for a few rows."""
    with warnings.catch_warnings(action="ignore"):  # Deprecated, but in every torch that we allow.
        scaled = torch._make_per_channel_quantized_tensor(weight, scales.double(), torch.zeros(len(weight)).long(), 0)
    packed = torch.ops.quantized.linear_prepack(scaled, None)
    return lambda rows: torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(rows, 1.0, zero, packed)


def _rounded(rows: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """The rows in steps, as the product takes them, and for each row what a step is worth."""
    mixed = _mixed(rows)
    step = _largest(mixed) / steps
    mixed.mul_(step.reciprocal())
    # oneDNN takes bytes, with 128 for zero; the cast rounds down. FBGEMM does its own rounding.
    return mixed.add_(128.5).to(torch.uint8) if _has_vnni() else mixed, step


def _mixed(rows: Tensor) -> Tensor:
    """A few of a transformer's features dwarf the rest, which would round to nothing beside them.

    A rotation spreads each over its neighbours. Inputs and weights get the same one, so their products stay the same.
    """
    size = math.gcd(rows.shape[-1], MIXED_AT_ONCE)
    return product(rows.reshape(-1, size), _rotation(size)).view(rows.shape)


@cache
def _rotation(size: int) -> Tensor:
    from scipy.linalg import hadamard

    return torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=1e-20)


@cache
def _has_vnni() -> bool:
    return any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni")))
