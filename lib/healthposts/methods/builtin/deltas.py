"""A fine-tuned network in a few megabytes: how far each weight moved from the pretrained encoder's, quantised."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from healthposts.errors import InputError
from healthposts.methods.builtin.network import ReactionNetwork

DELTAS_FORMAT = 1
BITS = 3
# The even step, in standard deviations, that loses least when normal values get 8 levels (Max, 1960).
STEP = 0.586
MIDDLE = (2**BITS - 1) / 2


def save_deltas(network: ReactionNetwork, encoder: str, revision: str, path: Path) -> None:
    """The encoder's matrices get `BITS` bits for each weight and a step for each row. The rest is kept in fp16."""
    pretrained, tensors = ReactionNetwork(encoder, revision).state_dict(), {}
    for name, weight in network.state_dict().items():
        if name.startswith("encoder.") and weight.ndim == 2:
            if (delta := (weight - pretrained[name]).cpu()).any():
                tensors[f"{name}/levels"], tensors[f"{name}/steps"] = quantised(delta)
        else:
            tensors[name] = weight.half().cpu()
    # One entry, since safetensors writes several in any order.
    about = {"format": DELTAS_FORMAT, "encoder": encoder, "revision": revision}
    save_file(tensors, path, {"healthposts": json.dumps(about)})


def load_deltas(path: Path) -> ReactionNetwork:
    with safe_open(path, "pt") as file:
        about = json.loads(file.metadata()["healthposts"])
        tensors = {name: file.get_tensor(name) for name in list(file.keys())}
    if about["format"] > DELTAS_FORMAT:
        raise InputError(f"{path} has format {about['format']}, which is later than this release. Upgrade healthposts.")
    try:
        network = ReactionNetwork(about["encoder"], about["revision"])
    except OSError as error:
        raise InputError(
            f"The built-in model downloads {about['encoder']} (90 MB) on first use, and huggingface.co did not "
            "supply it. Check the connection."
        ) from error
    for name, weight in network.state_dict().items():
        if name in tensors:
            weight.copy_(tensors[name])
        elif f"{name}/levels" in tensors:
            weight += restored(tensors[f"{name}/levels"], tensors[f"{name}/steps"]).to(weight.device)
    return network


def quantised(delta: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's levels, with their bits packed into bytes, and its step."""
    steps = STEP * delta.square().mean(1, keepdim=True).sqrt().clamp(min=1e-12)
    levels = (delta / steps + MIDDLE).round().clamp(0, 2**BITS - 1).byte().numpy()
    bits = np.unpackbits(levels[..., None], axis=-1, count=BITS, bitorder="little")
    return torch.from_numpy(np.packbits(bits.reshape(len(levels), -1), axis=-1)), steps


def restored(packed: Tensor, steps: Tensor) -> Tensor:
    bits = np.unpackbits(packed.numpy(), axis=-1).reshape(len(packed), -1, BITS)
    levels = sum(bits[..., bit] << bit for bit in range(BITS))
    return steps.mul(torch.as_tensor(levels) - MIDDLE)
