"""The training loop of every neural method."""

import logging
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from healthposts.device import training_precision
from healthposts.errors import HealthpostsError
from healthposts.methods.base import Schedule

progress = logging.getLogger("healthposts.progress")

# Padded tokens in one forward pass. A larger batch is taken in several passes, with the same gradient.
TOKEN_BUDGET = 4096 if torch.cuda.is_available() else 1024
# Batches are cut from this many batches' worth of shuffled examples: enough to pad little and stay random.
BATCHES_PER_POOL = 50
WARMUP_SHARE = 0.1


def train(
    network: torch.nn.Module,
    lengths: Sequence[int],
    loss_of: Callable[[Sequence[int]], torch.Tensor],
    dev_f1: Callable[[], float],
    schedule: Schedule,
) -> dict[str, Any]:
    """Train with AdamW, and leave the network as it was after the epoch with the best development F1.

    Examples are known by their position in `lengths`; `loss_of` sums the loss over some of them.
    """
    rng = random.Random(schedule.seed)
    steps_per_epoch = math.ceil(len(lengths) / schedule.batch_size)
    epochs = max(schedule.epochs, math.ceil(schedule.min_steps / steps_per_epoch))
    weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    device = next(iter(weights.values())).device
    for weight in weights.values():
        # Sparse gradients are added into these, so the optimizer sees only dense ones.
        weight.grad = torch.zeros_like(weight)
    optimizer = torch.optim.AdamW(weights.values(), lr=schedule.learning_rate, fused=True)
    pace = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _rate_factor(step, epochs * steps_per_epoch))
    half = training_precision(device)
    scaler = torch.amp.GradScaler(device.type, enabled=half == torch.float16)
    history: list[dict[str, float]] = []
    for epoch in range(1, epochs + 1):
        network.train()
        total = torch.zeros((), device=device)
        for step, batch in enumerate(shuffled_batches(lengths, schedule.batch_size, rng), 1):
            for examples in within_budget(batch, lengths):
                with torch.autocast(device.type, half, enabled=half is not None):
                    loss = loss_of(examples)
                scaler.scale(loss / schedule.batch_size).backward()
                total += loss.detach()
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=device.type != "mps")
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad(set_to_none=False)
            pace.step()
            progress.info("epoch %d of %d, step %d of %d", epoch, epochs, step, steps_per_epoch)
        if not total.isfinite():
            raise HealthpostsError(f"Training diverged in epoch {epoch}. Lower learning_rate.")
        network.eval()
        history.append({"epoch": epoch, "loss": total.item() / len(lengths), "dev_f1": dev_f1()})
        if history[-1]["dev_f1"] == max(row["dev_f1"] for row in history):
            best = history[-1]
            best_weights = {name: weight.detach().to("cpu", copy=True) for name, weight in weights.items()}
    network.zero_grad()
    network.load_state_dict(best_weights, strict=False)
    return {"epoch": best["epoch"], "dev_f1": best["dev_f1"], "history": history}


def shuffled_batches(lengths: Sequence[int], size: int, rng: random.Random) -> list[list[int]]:
    """Batches of examples of like length, in random order."""
    order = rng.sample(range(len(lengths)), len(lengths))
    batches = []
    for start in range(0, len(order), size * BATCHES_PER_POOL):
        pool = sorted(order[start : start + size * BATCHES_PER_POOL], key=lengths.__getitem__)
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    return rng.sample(batches, len(batches))


def within_budget(examples: Sequence[int], lengths: Sequence[int]) -> Iterator[list[int]]:
    """Share the examples among forward passes that fit the token budget and are mostly not padding."""
    chunk: list[int] = []
    tokens = 0
    for example in sorted(examples, key=lengths.__getitem__):
        padded = lengths[example] * (len(chunk) + 1)
        if chunk and (padded > TOKEN_BUDGET or padded - tokens - lengths[example] > TOKEN_BUDGET // 8):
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
