"""Attention whose result does not depend on the order of its sums, and so not on a prompt's neighbours.

Rounding to int8 or bf16 magnifies the slightest noise, layer by layer, until a label can change. But fp32 adds whole
numbers up to 2**24 exactly, in any order. So every factor is first rounded to a grid, about as fine as bf16's.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from healthposts.torch_support.linear import fastest_product

# The length of a query or key, in steps of its grid. The product of two stays under 2**24.
KEY_STEPS = 4000
# The largest entry of a value, and the sum of a query's weights. Their product stays under 2**24 too.
VALUE_STEPS, WEIGHT_STEPS = 255, 60_000


def key_on_grid(vectors: Tensor) -> Tensor:
    """For queries too. A step is a power of two, which scales a sum without rounding it. A column of zeros is added."""
    step = (vectors.norm(dim=-1, keepdim=True) / KEY_STEPS).clamp_(min=1e-15).log2_().ceil_().exp2_()
    return pad((vectors / step).round_().mul_(step), (0, 1))


def value_on_grid(vectors: Tensor) -> Tensor:
    """Whole numbers, and in an added column what a step of one is worth."""
    step = vectors.abs().amax(-1, keepdim=True).clamp_(min=1e-15) / VALUE_STEPS
    return torch.cat([(vectors / step).round_(), step], dim=-1)


def attend_exactly(queries: Tensor, prefix: Tensor, own: Tensor, hidden: Tensor) -> Tensor:
    """For one key head. `queries` is (tokens, queries per key head, head size), and `hidden` masks their `own` keys.

    `prefix` is (keys or values, length, head size). So is `own`, or it has a set for each token after its first axis.
    """
    parts: Sequence[Tensor] = [prefix, own] if prefix.numel() else [own]
    scores = [_product(queries, keys) for keys, _ in parts]
    scores[-1].masked_fill_(hidden[:, None], -torch.inf)
    steps = torch.cat([values[..., -1].expand(len(queries), -1) for _, values in parts], dim=-1)
    # These two sums are of fractions. In fp64 their noise is far too small to survive the rounding.
    weights = torch.cat(scores, dim=-1).softmax(-1, dtype=torch.float64).mul_(steps[:, None].double())
    step = weights.sum(-1, keepdim=True) / WEIGHT_STEPS
    whole = weights.mul_(1 / step).float().round_().split([each.shape[-1] for each in scores], dim=-1)
    sums = torch.stack([_product(each, values.mT) for each, (_, values) in zip(whole, parts, strict=True)]).sum(0)
    return sums[..., :-1] * step.float()


def _product(rows: Tensor, others: Tensor) -> Tensor:
    return fastest_product(rows, others) if others.dim() == 2 else rows @ others.mT
