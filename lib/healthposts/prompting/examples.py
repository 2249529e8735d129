"""Choose the training posts that a few-shot prompt shows."""

import datetime
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from healthposts.errors import InputError
from healthposts.posts import Post, Span, plain_form
from healthposts.prompting.classification import ClassificationTask
from healthposts.prompting.embeddings import EMBEDDER, Clusters, Vectors, cluster, embed
from healthposts.prompting.task import Task
from healthposts.storage import read_record, write_record

Strategy = Literal["random", "per_label", "clusters", "nearest"]

EXAMPLES_FORMAT = 1
POSTS_FILE = "examples.json"
VECTORS_FILE = "examples.npy"


@dataclass(frozen=True, eq=False)
class Examples:
    """The posts that every prompt shows or, with `embeddings`, from which each takes its `shots` nearest.

    After k-means, `clusters` has a row for each of the `candidates`, to draw them by. Neither is saved.
    """

    posts: Sequence[Post] = ()
    shots: int = 0
    embedder: str = EMBEDDER
    embeddings: Vectors | None = field(default=None, repr=False)
    candidates: Sequence[Post] = field(default=(), repr=False)
    clusters: Clusters | None = field(default=None, repr=False)

    def for_posts(self, posts: Sequence[Post]) -> list[Sequence[Post]]:
        """Each post's examples. Neighbours end with the nearest, which so stands next to the question."""
        if self.embeddings is None or not posts:
            return [self.posts] * len(posts)
        return [[example for example, _ in reversed(found)] for found in self.nearest(posts)]

    def nearest(self, posts: Sequence[Post]) -> list[list[tuple[Post, float]]]:
        """For each post, the `shots` nearest examples and their cosines."""
        found = []
        vectors = embed([post.text for post in posts], self.embedder)
        for post, vector in zip(posts, vectors, strict=True):
            cosines = self.embeddings @ vector  # Every vector has length 1.
            rows = np.argsort(-cosines, kind="stable")[: self.shots + 1]
            ranked = [(self.posts[row], float(cosines[row])) for row in rows]
            # A copy of the post itself would give the answer away.
            others = [each for each in ranked if plain_form(each[0].text) != plain_form(post.text)]
            found.append(others[: self.shots])
        return found

    def save(self, folder: Path) -> None:
        record = {"shots": self.shots, "embedder": self.embedder, "nearest": self.embeddings is not None}
        write_record(folder / POSTS_FILE, EXAMPLES_FORMAT, {**record, "posts": [_shown(post) for post in self.posts]})
        if self.embeddings is not None:
            np.save(folder / VECTORS_FILE, self.embeddings, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = read_record(folder / POSTS_FILE, EXAMPLES_FORMAT)
        embeddings = np.load(folder / VECTORS_FILE, allow_pickle=False) if record["nearest"] else None
        return cls([_restored(row) for row in record["posts"]], record["shots"], record["embedder"], embeddings)


def choose_examples(
    task: Task,
    train: Sequence[Post],
    shots: int,
    strategy: Strategy = "random",
    seed: int = 0,
    embedder: str = EMBEDDER,
) -> Examples:
    """Choose `shots` different training posts; with "per_label", that many for each label that the posts use."""
    if not shots:
        return Examples()
    needs_label = isinstance(task, ClassificationTask) or strategy == "per_label"
    usable = (post for post in train if post.text.strip() and (task.labels_of(post) or not needs_label))
    candidates = list({plain_form(post.text): post for post in usable}.values())
    if isinstance(task, ClassificationTask):
        # A prompt shows only the start of a long example, which may leave out the reason for its label.
        short = Counter(post.label for post in candidates if not task.is_long(post))
        candidates = [post for post in candidates if not task.is_long(post) or short[post.label] < shots]
    if len(candidates) < (1 if strategy == "per_label" else shots):
        raise InputError(f"shots={shots} needs more labelled training posts than the {len(candidates)} different ones.")
    draw = random.Random(seed)
    if strategy == "random":
        return Examples(draw.sample(candidates, shots), shots)
    if strategy == "per_label":
        return Examples(_per_label(task, candidates, shots, draw), shots)
    embeddings = _embed_once(tuple(post.text for post in candidates), embedder)
    if strategy == "nearest":
        return Examples(candidates, shots, embedder, embeddings)
    clusters = cluster(embeddings, shots, seed)
    return Examples([candidates[row] for row in clusters.central], shots, candidates=candidates, clusters=clusters)


@lru_cache(maxsize=10)
def _embed_once(texts: tuple[str, ...], embedder: str) -> Vectors:
    """A study chooses from each fold's training posts several times."""
    return embed(texts, embedder)


def _per_label(task: Task, candidates: Sequence[Post], shots: int, draw: random.Random) -> list[Post]:
    chosen: list[Post] = []
    for label in task.labels:
        left = [post for post in candidates if label in task.labels_of(post) and post not in chosen]
        chosen += draw.sample(left, min(shots, len(left)))
    # Models lean towards the last label that they saw, so no label is last by design.
    draw.shuffle(chosen)
    return chosen


def _shown(post: Post) -> dict[str, Any]:
    """What a prompt needs of an example. Its author and other columns stay out of the saved folder."""
    rationale = post.extra.get("rationale")
    return {
        "id": post.id,
        "text": post.text,
        "label": post.label,
        "spans": [[span.label, span.fragments] for span in post.spans],
        "date": post.date and f"{post.date:%Y-%m-%d}",
        "rationale": rationale if isinstance(rationale, str) else None,
    }


def _restored(row: dict[str, Any]) -> Post:
    spans = tuple(Span(label, fragments) for label, fragments in row["spans"])
    date = row["date"] and datetime.date.fromisoformat(row["date"])
    return Post(row["id"], row["text"], row["label"], spans, date=date, extra={"rationale": row["rationale"]})
