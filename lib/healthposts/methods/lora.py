"""A language model with frozen weights and trainable low-rank adapters, and its loss on the answers alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from healthposts.errors import InputError
from healthposts.llm.local import loading
from healthposts.llm.local.architecture import packed_limit
from healthposts.llm.local.weights import Source
from healthposts.torch_support.device import best_device, training_precision
from healthposts.torch_support.hub import quiet_transformers


class Example(NamedTuple):
    """Token ids. The answer includes the token that ends it."""

    prompt: list[int]
    answer: list[int]


def add_adapters(network: Any, rank: int, alpha: int, dropout: float) -> Any:
    """Freeze the network, and put trainable matrices A and B beside each linear layer but the output."""
    from peft import LoraConfig, get_peft_model

    settings = LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules="all-linear")
    return get_peft_model(network, settings)


def start_adapters(
    base: Source, precision: str, rank: int, alpha: int, dropout: float
) -> tuple[Any, loading.LoadedModel]:
    """The peft model to save, and the same network as a model that can be trained and asked."""
    from peft.tuners.lora import LoraLayer

    loading.unload()
    with quiet_transformers():
        network = loading.load_network(base, precision, bf16=training_precision(best_device()) == torch.bfloat16)
        if network.config.is_encoder_decoder:
            raise InputError(f"{base.name} is an encoder-decoder. A backbone must be a decoder, as Llama and Qwen are.")
        adapted = add_adapters(network, rank, alpha, dropout)
        model = loading.prepare(network, base)
    for module in network.modules():
        # Autocast does the casting. peft would first copy every input to fp32.
        if isinstance(module, LoraLayer) and training_precision(network.device):
            module.cast_input_dtype_enabled = False
    if loading.is_large(network):
        network.activation_checkpointing_enable()
    return adapted, model


def answer_loss(network: Any, examples: Sequence[Example]) -> torch.Tensor:
    """The cross-entropy, summed over the answers' tokens. A prompt is read, and never scored."""
    logits = _answer_logits(network, examples)  # a row per answer token, predicted from all before it
    targets = [token for _, answer in examples for token in answer]
    return cross_entropy(logits.float(), torch.tensor(targets, device=logits.device), reduction="sum")


def _answer_logits(network: Any, examples: Sequence[Example]) -> torch.Tensor:
    rows = [[*prompt, *answer[:-1]] for prompt, answer in examples]
    starts = [len(prompt) - 1 for prompt, _ in examples]
    packs = max(map(len, rows)) <= packed_limit(network.config)
    return (_packed_logits if packs else _padded_logits)(network, rows, starts)


def _packed_logits(network: Any, rows: Sequence[list[int]], starts: Sequence[int]) -> torch.Tensor:
    """All rows as one tree of tokens: an opening that several share, such as an instruction, is computed once."""
    nodes: dict[tuple[int, int], int] = {}
    paths = []
    for row in rows:
        path = [-1]
        for token in row:
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        paths.append(path[1:])
    visible = np.zeros((len(nodes), len(nodes)), dtype=bool)
    for path in paths:
        visible[np.ix_(path, path)] = np.tri(len(path), dtype=bool)
    reads = [node for path, start in zip(paths, starts, strict=True) for node in path[start:]]
    mask = torch.from_numpy(visible).to(network.device)
    logits: torch.Tensor = network(
        input_ids=torch.tensor([[token for _, token in nodes]], device=network.device),
        position_ids=mask.sum(dim=1)[None] - 1,
        attention_mask=mask[None, None],
        logits_to_keep=torch.tensor(reads, device=network.device),
        use_cache=False,
    ).logits[0]
    return logits


def _padded_logits(network: Any, rows: Sequence[list[int]], starts: Sequence[int]) -> torch.Tensor:
    """For any architecture. Padding on the right is never seen by the tokens before it."""
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
    logits = network(input_ids=ids.to(network.device), use_cache=False).logits
    return torch.cat([each[start : len(row)] for each, row, start in zip(logits, rows, starts, strict=True)])
