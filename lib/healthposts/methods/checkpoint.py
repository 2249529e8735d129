"""The state of a training run, kept on disk so that a killed run goes on from where it was."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from healthposts.storage import cache_folder, replacing

CHECKPOINT_FORMAT = 2
SECONDS_BETWEEN = 60
# A large model is saved less often, so that saving takes at most this share of the time.
MOST_TIME_SAVING = 0.03

Tensors = dict[str, torch.Tensor]


@dataclass
class Position:
    """How far training has come. `loss` is the sum so far in this epoch; `seconds` were spent by earlier runs."""

    step: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    scaler: dict[str, Any] = field(default_factory=dict)


class Checkpoint:
    """Holds the weights, the best weights so far, AdamW's averages and the random state, under a `name`."""

    def __init__(self, name: str, weights: Mapping[str, torch.Tensor], optimizer: torch.optim.Optimizer) -> None:
        self._path = cache_folder() / "checkpoints" / f"{name}.{CHECKPOINT_FORMAT}.safetensors"
        self._weights, self._optimizer = weights, optimizer
        self._device = next(iter(weights.values())).device
        self._started = time.monotonic()
        self._due = self._started + SECONDS_BETWEEN

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, position: Position, best: Tensors) -> None:
        began = time.monotonic()
        parts = {"weight": self._weights, "best": best, "random": self._random_state()}
        parts |= {str(number): state for number, state in self._optimizer.state_dict()["state"].items()}
        tensors = {f"{part}/{name}": each.detach().contiguous() for part in parts for name, each in parts[part].items()}
        record = asdict(position) | {"seconds": position.seconds + began - self._started}
        with replacing(self._path) as draft:
            save_file(tensors, draft, {"position": json.dumps(record)})
        self._due = time.monotonic() + max(SECONDS_BETWEEN, (time.monotonic() - began) / MOST_TIME_SAVING)

    def restore(self) -> tuple[Position, Tensors]:
        """Put back what was saved, and give its position and best weights. With nothing readable, the beginning."""
        parts: dict[str, Tensors] = {"best": {}}
        try:
            with safe_open(self._path, "pt") as file:
                position = Position(**json.loads(file.metadata()["position"]))
                for key in file.keys():  # noqa: SIM118
                    part, _, name = key.partition("/")
                    # A copy, since Windows cannot replace a file that is still mapped.
                    parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except OSError, SafetensorError:
            return Position(), {}
        for name, weight in self._weights.items():
            weight.data.copy_(parts["weight"][name])
        state = {int(part): tensors for part, tensors in parts.items() if part.isdigit()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
        if (random_state := parts["random"].get(self._device.type)) is not None:
            self._generator_home().set_rng_state(random_state)
        return position, parts["best"]

    def remove(self) -> None:
        """Also any half-written copy that a kill left behind."""
        for path in self._path.parent.glob(f"*{self._path.stem}.*"):
            path.unlink(missing_ok=True)

    def _random_state(self) -> Tensors:
        return {self._device.type: self._generator_home().get_rng_state()}

    def _generator_home(self) -> Any:
        return torch if self._device.type == "cpu" else torch.get_device_module(self._device)
