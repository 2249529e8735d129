"""The hardware that torch runs on."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

# With fewer items for each thread, some threads would stand idle for much of the time.
FEWEST_EACH = 4


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    """Whether this is a CUDA card that computes in bf16 itself."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def training_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type for matrix products in training, where the hardware has one. Weights and sums stay in fp32."""
    if has_bf16(device) or (device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else None


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """As `map`, with an item on each core. A small model's operations are too short to share among cores well."""
    threads = torch.get_num_threads()
    if threads == 1 or len(items) < FEWEST_EACH * threads:
        return list(map(work, items))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(threads)
