"""The training loop of every neural method."""

import logging
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import torch

from healthposts.errors import HealthpostsError
from healthposts.methods.base import Schedule
from healthposts.methods.checkpoint import Checkpoint
from healthposts.torch_support.device import best_device, training_precision

progress = logging.getLogger("healthposts.progress")

# Padded tokens in one forward pass. A larger batch is taken in several passes, with the same gradient.
TOKEN_BUDGET, CUDA_TOKEN_BUDGET = 1024, 4096
# Batches are cut from this many batches' worth of shuffled examples: enough to pad little and stay random.
BATCHES_PER_POOL = 50
WARMUP_SHARE = 0.1
# Reading a loss makes the processor wait for the GPU, so losses are read this many at a time.
LOSSES_AT_ONCE = 50


def train(
    network: torch.nn.Module,
    lengths: Sequence[int],
    loss_of: Callable[[Sequence[int]], torch.Tensor],
    dev_f1: Callable[[], float],
    schedule: Schedule,
    name: str,
    *,
    packed: bool = False,
) -> dict[str, Any]:
    """Train with AdamW, and leave the network as it was after the epoch with the best development F1.

    Examples are known by their position in `lengths`; `loss_of` sums the loss over some of them. Under its `name`,
    such as `Method.fit_name` gives, a killed run resumes, and ends with the weights that an unbroken one has.
    `packed` says that `loss_of` does not pad.
    """
    from healthposts.llm.local import loading

    # An LLM that was prompted earlier would leave no room for the gradients and the optimizer.
    loading.unload()
    rng = random.Random(schedule.seed)
    steps_per_epoch = math.ceil(len(lengths) / schedule.batch_size)
    epochs = max(schedule.epochs, math.ceil(schedule.min_steps / steps_per_epoch))
    weights = {key: weight for key, weight in network.named_parameters() if weight.requires_grad}
    device = next(iter(weights.values())).device
    optimizer = torch.optim.AdamW(weights.values(), fused=True)
    # Small gradients round to nothing in fp16, unless the loss is scaled up.
    in_fp16 = torch.float16 in {training_precision(device), *(weight.dtype for weight in network.parameters())}
    scaler = torch.amp.GradScaler(device.type, enabled=in_fp16)
    checkpoint = Checkpoint(name, weights, optimizer)
    at, best_weights = checkpoint.restore()
    if at.scaler:
        scaler.load_state_dict(at.scaler)

    def update(batch: Sequence[int]) -> torch.Tensor:
        total = torch.zeros((), device=device)
        for examples in within_budget(batch, lengths, packed=packed):
            with mixed_precision(device):
                loss = loss_of(examples)
            scaler.scale(loss / schedule.batch_size).backward()
            total += loss.detach()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=device.type != "mps")
        optimizer.param_groups[0]["lr"] = schedule.learning_rate * _rate_factor(at.step, epochs * steps_per_epoch)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        return total

    batches = (batch for _ in range(epochs) for batch in shuffled_batches(lengths, schedule.batch_size, rng))
    losses: list[torch.Tensor] = []
    network.train()
    for batch in islice(batches, at.step, None):
        epoch, step = len(at.history) + 1, at.step % steps_per_epoch + 1
        losses.append(update(batch))
        at.step += 1
        progress.info("epoch %d of %d, step %d of %d", epoch, epochs, step, steps_per_epoch)
        saving = checkpoint.is_due()
        if saving or step == steps_per_epoch or len(losses) == LOSSES_AT_ONCE:
            for loss in torch.stack(losses).tolist():
                at.loss += loss
            losses.clear()
        if not math.isfinite(at.loss):
            checkpoint.remove()
            raise HealthpostsError(f"Training diverged in epoch {epoch}. Lower learning_rate.")
        if step == steps_per_epoch:
            network.eval()
            at.history.append({"epoch": epoch, "loss": at.loss / len(lengths), "dev_f1": dev_f1()})
            at.loss = 0.0
            network.train()
            if _best(at.history)["epoch"] == epoch:
                best_weights = {key: weight.detach().to("cpu", copy=True) for key, weight in weights.items()}
        if saving:
            checkpoint.save(replace(at, scaler=scaler.state_dict()), best_weights)
    network.eval().zero_grad()
    for key, weight in weights.items():
        weight.data.copy_(best_weights[key])
    checkpoint.remove()
    best, resumed = _best(at.history), {"seconds_before_resuming": at.seconds} if at.seconds else {}
    return {"epoch": best["epoch"], "dev_f1": best["dev_f1"], "history": at.history, **resumed}


def mixed_precision(device: torch.device) -> torch.autocast:
    half = training_precision(device)
    return torch.autocast(device.type, half, enabled=half is not None)


def shuffled_batches(lengths: Sequence[int], size: int, rng: random.Random) -> list[list[int]]:
    """Batches of examples of like length, in random order."""
    order = rng.sample(range(len(lengths)), len(lengths))
    batches = []
    for start in range(0, len(order), size * BATCHES_PER_POOL):
        pool = sorted(order[start : start + size * BATCHES_PER_POOL], key=lengths.__getitem__)
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    return rng.sample(batches, len(batches))


def within_budget(examples: Sequence[int], lengths: Sequence[int], *, packed: bool = False) -> Iterator[list[int]]:
    """Share the examples among forward passes that fit the token budget and are mostly not padding."""
    budget = CUDA_TOKEN_BUDGET if best_device().type == "cuda" else TOKEN_BUDGET
    chunk: list[int] = []
    tokens = 0
    for example in sorted(examples, key=lengths.__getitem__):
        padding = 0 if packed else lengths[example] * len(chunk) - tokens
        if chunk and (tokens + lengths[example] + padding > budget or padding > budget // 8):
            yield chunk
            chunk, tokens = [], 0
        chunk.append(example)
        tokens += lengths[example]
    if chunk:
        yield chunk


def _rate_factor(step: int, steps: int) -> float:
    """Up in a straight line over the warm-up, then down to nothing."""
    warmup = max(1, round(WARMUP_SHARE * steps))
    return min((step + 1) / warmup, (steps - step) / (steps - warmup + 1))


def _best(history: Sequence[dict[str, float]]) -> dict[str, float]:
    """Of equal epochs, the latest."""
    return max(reversed(history), key=lambda row: row["dev_f1"])
