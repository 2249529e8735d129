"""The plain path: padded batches through transformers' own attention and cache. It serves any architecture."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
from transformers import DynamicCache, EncoderDecoderCache, LogitsProcessorList, StoppingCriteriaList

from healthposts.llm.local.architecture import accepts, pads_exactly
from healthposts.llm.local.batching import longest_first, padded_batches, step_tokens
from healthposts.llm.local.drafts import Draft, Request, Writer
from healthposts.llm.local.labels import Choice, LabelScorer
from healthposts.torch_support.hub import quiet_transformers
from healthposts.torch_support.int8 import is_quantized

# Writing runs a token a row at each step, so it needs more rows than scoring does to keep the hardware busy.
WRITING_STEPS = 8


def generate(network: Any, drafts: Sequence[Draft], writer: Writer) -> Iterator[Draft]:
    budget = WRITING_STEPS * token_budget(network)
    # A draft with less room left in the context must not be carried past it by its neighbours.
    for _, alike in groupby(longest_first(drafts), key=lambda draft: draft.max_tokens):
        for batch in padded_batches(list(alike), budget):
            _write(network, batch, writer)
            yield from batch


def score(network: Any, requests: Sequence[Request], scorer: LabelScorer) -> Iterator[tuple[Request, Choice]]:
    read = _encoder_decoder_logits if network.config.is_encoder_decoder else _decoder_logits
    # An encoder-decoder's branches are a few tokens a row, as in writing.
    steps = WRITING_STEPS if network.config.is_encoder_decoder and len(scorer.branches) > 1 else 1
    for batch in padded_batches(requests, steps * token_budget(network)):
        with torch.inference_mode(), quiet_transformers():
            first, *others = read(network, [request.prompt for request in batch], scorer.branches or [()])
            choices = scorer.choices(torch.cat([first, *(logits[:, 1:] for logits in others)], dim=1))
        yield from zip(batch, choices, strict=True)


def token_budget(network: Any) -> int:
    """Nothing, so that prompts go one at a time, where padding could change a result."""
    return step_tokens(network) if pads_exactly(network) and not is_quantized(network) else 0


def _write(network: Any, batch: Sequence[Draft], writer: Writer) -> None:
    def pick(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        writer.advance(batch, logits)
        picked = torch.tensor([draft.tokens[-1:] for draft in batch], device=logits.device)
        return torch.zeros_like(logits).scatter_(1, picked, 1.0)

    def finished(ids: torch.Tensor, _: torch.Tensor, **__: Any) -> torch.Tensor:
        return torch.tensor([draft.reply is not None for draft in batch], device=ids.device)

    with torch.inference_mode(), quiet_transformers():
        network.generate(
            **pad(network, [draft.prompt for draft in batch]),
            max_new_tokens=batch[0].max_tokens,
            logits_processor=LogitsProcessorList([pick]),
            stopping_criteria=StoppingCriteriaList([finished]),
        )


def _decoder_logits(
    network: Any, prompts: list[list[int]], branches: Sequence[Sequence[int]]
) -> Iterator[torch.Tensor]:
    for branch in branches:
        inputs = decoder_inputs(network, [[*prompt, *branch] for prompt in prompts])
        if accepts(network, "logits_to_keep"):
            inputs["logits_to_keep"] = len(branch) + 1
        yield network(**inputs, use_cache=False).logits[:, -len(branch) - 1 :]


def decoder_inputs(network: Any, rows: list[list[int]]) -> dict[str, Any]:
    """Padded on the left, with positions that ignore the padding."""
    inputs = pad(network, rows)
    if accepts(network, "position_ids"):
        inputs["position_ids"] = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
    return inputs


def _encoder_decoder_logits(
    network: Any, prompts: list[list[int]], branches: Sequence[Sequence[int]]
) -> Iterator[torch.Tensor]:
    inputs = pad(network, prompts)
    # The decoder's keys and values for the prompt are the same in every branch.
    encoded, of_prompt = network.get_encoder()(**inputs), DynamicCache()
    for branch in branches:
        answer = [network.generation_config.decoder_start_token_id, *branch]
        yield network(
            encoder_outputs=encoded,
            attention_mask=inputs["attention_mask"],
            decoder_input_ids=torch.tensor([answer] * len(prompts), device=network.device),
            cache=EncoderDecoderCache(DynamicCache(), of_prompt),
            use_cache=True,
        ).logits


def pad(network: Any, rows: list[list[int]]) -> dict[str, torch.Tensor]:
    side = "right" if network.config.is_encoder_decoder else "left"
    tensors = [torch.tensor(row) for row in rows]
    ids = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=-1, padding_side=side)
    ids = ids.to(network.device)
    return {"input_ids": ids.clamp(min=0), "attention_mask": (ids >= 0).long()}
