"""Sentence embeddings, and the clusters of posts that they form."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from healthposts.errors import InputError
from healthposts.torch_support.hub import model_revision, quiet_transformers

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

Vectors = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Clusters:
    """A row of `embeddings` and a cluster in `assignment` per text. `central` has the row nearest each of `centres`."""

    embeddings: Vectors
    assignment: NDArray[np.int_]
    centres: Vectors
    central: list[int]


def embed(texts: Sequence[str], embedder: str = EMBEDDER) -> Vectors:
    """A vector of length 1 per text."""
    vectors = _load(embedder).encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(vectors, dtype=np.float32)


def cluster(embeddings: Vectors, count: int, seed: int = 0) -> Clusters:
    """Group the rows by k-means, and find the member of each cluster that is nearest its centre."""
    from sklearn.cluster import KMeans

    if (distinct := len(np.unique(embeddings, axis=0))) < count:
        raise InputError(f"{count} clusters need as many different posts, but there are {distinct}.")
    kmeans = KMeans(n_clusters=count, n_init=10, random_state=seed).fit(embeddings)
    distances = kmeans.transform(embeddings)  # a row per post, a column per centre
    is_member = kmeans.labels_[:, None] == np.arange(count)
    central = np.where(is_member, distances, np.inf).argmin(axis=0)
    return Clusters(embeddings, kmeans.labels_, kmeans.cluster_centers_, central.tolist())


@functools.lru_cache(maxsize=1)
def _load(embedder: str) -> SentenceTransformer:
    from sentence_transformers import SentenceTransformer

    with quiet_transformers():
        model: SentenceTransformer = SentenceTransformer(embedder, revision=model_revision(embedder))
    return model
