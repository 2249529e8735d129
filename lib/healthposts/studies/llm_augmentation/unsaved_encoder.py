"""An encoder for the many fits of an analysis, where only the predictions matter."""

from pathlib import Path

from healthposts.errors import InputError
from healthposts.methods.classifier import EncoderClassifier


class UnsavedEncoder(EncoderClassifier):
    """Trains as `EncoderClassifier` does, and saves no weights. Fit it through `experiment.unsaved`."""

    kind = "unsaved_encoder"

    def _save_state(self, folder: Path) -> None:
        pass

    def _load_state(self, folder: Path) -> None:
        raise InputError(f"{folder} records a fit whose weights were not kept, so it cannot label posts.")
