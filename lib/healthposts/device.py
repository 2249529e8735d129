"""The hardware that torch runs on."""

import torch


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
