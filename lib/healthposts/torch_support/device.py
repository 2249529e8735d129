"""The hardware that torch runs on. Importing torch takes seconds, so only the functions that need it do."""

import gc
import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from healthposts.errors import InputError, InputWarning

if TYPE_CHECKING:
    import torch


DEVICE_VARIABLE = "HEALTHPOSTS_DEVICE"
DEVICES = ("auto", "cpu", "cuda", "mps")
# With fewer items for each thread, some threads would stand idle for much of the time.
FEWEST_EACH = 4


def chosen_device() -> str:
    """What the user asked for: one of `DEVICES`."""
    chosen = os.environ.get(DEVICE_VARIABLE, "").strip().lower() or "auto"
    if chosen not in DEVICES:
        raise InputError(
            f"{DEVICE_VARIABLE} must be one of {', '.join(DEVICES)}, not {chosen!r}. "
            "To pick one of several cards, set CUDA_VISIBLE_DEVICES to its number."
        )
    return chosen


def best_device() -> torch.device:
    """The chosen device, or else the fastest that works."""
    import torch

    chosen = chosen_device()
    if chosen == "auto":
        if torch.cuda.is_available() and (fault := device_fault("cuda")):
            warnings.warn(f"The CPU is used, since {fault}", InputWarning, stacklevel=1)
        chosen = next(kind for kind in ("cuda", "mps", "cpu") if not device_fault(kind))
    elif fault := device_fault(chosen):
        raise InputError(f"{DEVICE_VARIABLE} is {chosen}, but {fault}")
    return torch.device(chosen)


@cache
def device_fault(kind: str) -> str | None:
    """Why torch cannot compute on this kind of device, if it cannot."""
    import torch

    if kind == "cuda" and not torch.cuda.is_available():
        cause = "finds no card with a driver that it can use" if torch.version.cuda else "was built without CUDA"
        return f"torch {torch.__version__} {cause}. See pytorch.org/get-started for other builds."
    if kind == "mps" and not torch.backends.mps.is_available():
        return "torch finds no Apple GPU."
    try:
        # torch calls a card available even if this build has no code for it.
        torch.ones(1, device=kind).add(1).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        return f"torch {torch.__version__} fails on the GPU ({cause}). See pytorch.org/get-started for other builds."
    return None


def gpu_name() -> str | None:
    """The GPU that models run on, or None if they run on the CPU."""
    import torch

    kind = best_device().type
    return torch.cuda.get_device_name() if kind == "cuda" else "Apple GPU" if kind == "mps" else None


def release_memory() -> None:
    """Give back the memory of networks that are no longer used. Their parts refer to each other, so they linger."""
    import torch

    gc.collect()
    if (device := best_device()).type != "cpu":
        torch.get_device_module(device).empty_cache()


def has_bf16(device: torch.device) -> bool:
    """Whether this is a CUDA card that computes in bf16 itself."""
    import torch

    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def training_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type for matrix products in training, where the hardware has one. Weights and sums stay in fp32."""
    import torch

    if has_bf16(device) or (device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else None


def side_by_side[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """As `map`, with an item on each core. A small model's operations are too short to share among cores well."""
    import torch

    threads = torch.get_num_threads()
    if threads == 1 or len(items) < FEWEST_EACH * threads:
        return list(map(work, items))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(threads)
