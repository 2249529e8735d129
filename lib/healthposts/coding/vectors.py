"""The embeddings of a vocabulary's common names, computed once and kept in the cache."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from healthposts.prompting.embeddings import EMBEDDER, Vectors, embed
from healthposts.storage import cache_folder, fingerprint, replacing
from healthposts.torch_support.hub import model_revision

VECTORS_FORMAT = 1


def stored_vectors(names: Sequence[str]) -> Vectors:
    key = fingerprint([EMBEDDER, model_revision(EMBEDDER), names])[:32]
    path = cache_folder() / "coding" / f"format{VECTORS_FORMAT}-{key}.npy"
    with suppress(OSError, ValueError, EOFError):  # missing or damaged
        return np.asarray(np.load(path), dtype=np.float32)
    vectors = embed(names)
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, vectors)
    return vectors
