"""What fine-tuning an encoder involves, whether it labels posts or tags words."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, PrivateAttr

from healthposts.methods.base import OnOneModel, Schedule
from healthposts.torch_support.hub import model_revision

if TYPE_CHECKING:
    import torch

    from healthposts.methods.network import Network

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class EncoderMethod(OnOneModel, Schedule):
    """`model` is a Hugging Face id or a folder. A post of more than `max_tokens` is read in overlapping windows."""

    has_int8 = True

    model: str = DEFAULT_ENCODER
    max_tokens: Annotated[int, Field(ge=16)] = 256

    _network: Network = PrivateAttr()

    def use_int8(self) -> None:
        self._network.use_int8()

    def _network_class(self) -> type[Network]:
        from healthposts.methods.network import Network

        return Network

    def _start_network(self, outputs: int) -> None:
        import torch

        network, revision = self._network_class(), model_revision(self.model)
        torch.manual_seed(self.seed)
        self._network = network(self.model, outputs, self.max_tokens, revision)

    def _train(
        self,
        lengths: Sequence[int],
        loss_of: Callable[[Sequence[int]], torch.Tensor],
        dev_f1: Callable[[], float],
        name: str,
    ) -> None:
        from healthposts.methods.training import train

        self._details |= train(self._network, lengths, loss_of, dev_f1, self, name, packed=self._network.is_packed)

    def _save_state(self, folder: Path) -> None:
        self._network.save(folder)

    def _load_state(self, folder: Path) -> None:
        self._network = self._network_class().load(folder, self.max_tokens)


def window_starts(tokens: int, window: int) -> list[int]:
    """Where windows begin so that they cover every token and each shares at least a quarter with the next."""
    last = max(0, tokens - window)
    return [*range(0, last, window - window // 4), last]
