"""What a language model holds in its inner layers at the moment when it would start to answer."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from healthposts.llm.local import loading, plain
from healthposts.llm.local.batching import padded_batches
from healthposts.llm.local.drafts import Request
from healthposts.llm.local.weights import Weights
from healthposts.torch_support.hub import quiet_transformers

progress = logging.getLogger("healthposts.progress")


def inner_states(weights: Weights, questions: Sequence[str]) -> list[NDArray[np.float32]]:
    """A vector for each question: the layers from a quarter to half of the way up, end to end.

    Higher layers have narrowed down to the next word, and say less about the text.
    """
    model = loading.load(weights)
    prompts = (model.chat.prompt_ids([{"role": "user", "content": question}]) for question in questions)
    requests = [Request(index, prompt, 1) for index, prompt in enumerate(prompts)]
    states: dict[int, NDArray[np.float32]] = {}
    for batch in padded_batches(requests, plain.token_budget(model.network)):
        with torch.inference_mode(), quiet_transformers():
            _, *layers = _layers(model.network, [request.prompt for request in batch])
        kept = layers[max(0, len(layers) // 4 - 1) : max(1, len(layers) // 2)]
        rows = torch.cat([layer[:, -1] for layer in kept], dim=1).float().cpu().numpy()
        states |= {request.index: row for request, row in zip(batch, rows, strict=True)}
        progress.info("%d of %d posts read", len(states), len(requests))
    return [states[request.index] for request in requests]


def _layers(network: Any, prompts: list[list[int]]) -> Sequence[torch.Tensor]:
    """The embeddings, and then each layer's output. An encoder-decoder's are those of its decoder."""
    if network.config.is_encoder_decoder:
        padded = plain.pad(network, prompts)
        start = torch.full((len(prompts), 1), network.generation_config.decoder_start_token_id, device=network.device)
        inputs = {
            "input_ids": start,
            "encoder_hidden_states": network.get_encoder()(**padded).last_hidden_state,
            "encoder_attention_mask": padded["attention_mask"],
        }
        decoder = network.get_decoder()
    else:
        inputs, decoder = plain.decoder_inputs(network, prompts), network.base_model
    layers: Sequence[torch.Tensor] = decoder(**inputs, use_cache=False, output_hidden_states=True).hidden_states
    return layers
