"""The sizes from which a study estimates its work, and the estimate."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from healthposts.llm import ModelSpec
from healthposts.prompting.definition import Definition


class FoldSize(NamedTuple):
    """The posts in each part of a fold, and their mean length in words."""

    task: str
    train: int
    dev: int
    test: int
    words: float
    definition: Definition | None = None


Sizes = Mapping[str, Sequence[FoldSize]]


@dataclass
class Work:
    """`models` are the Hugging Face ids or folders needed, LLMs aside. `usage` assumes that no reply is stored yet."""

    fits: int = 0
    models: list[str] = field(default_factory=list)
    usage: defaultdict[ModelSpec, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
