"""Exact shortcuts for encoder-decoder models such as T5, most of whose time goes to reading the prompt."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.activations import NewGELUActivation
from transformers.modeling_outputs import BaseModelOutput

# On a CPU a prompt this long keeps the hardware busy alone, and then needs neither padding nor a mask.
LONG_PROMPT = 128


def tidy(network: Any) -> None:
    """Use PyTorch's one-pass GELU for the same formula in eight, and lay out the position bias once, not per layer."""
    for name, module in list(network.named_modules()):
        if isinstance(module, NewGELUActivation):
            network.set_submodule(name, torch.nn.GELU(approximate="tanh"))
        elif name.endswith("relative_attention_bias"):
            module.register_forward_hook(lambda _, __, bias: bias.movedim(-1, 0).contiguous().movedim(0, -1))


def encode(network: Any, prompts: Sequence[list[int]], padded: dict[str, torch.Tensor]) -> BaseModelOutput:
    """The encoder's states for `prompts`, which `padded` holds padded on the right."""
    encoder, ids = network.get_encoder(), padded["input_ids"]
    if not ids.is_cpu or ids.shape[1] < LONG_PROMPT:
        return BaseModelOutput(encoder(**padded).last_hidden_state)
    alone = [encoder(input_ids=torch.tensor([prompt])).last_hidden_state[0] for prompt in prompts]
    states: Any = pad_sequence(alone, batch_first=True)
    return BaseModelOutput(states)
