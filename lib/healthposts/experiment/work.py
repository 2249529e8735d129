"""What running methods will take, counted without loading a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from healthposts.data.splits import Fold
from healthposts.llm import ModelSpec
from healthposts.methods import Method
from healthposts.methods.prompted import Prompted


@dataclass
class Work:
    """`models` are the Hugging Face ids or folders needed, LLMs aside. `usage` assumes that no reply is cached yet."""

    fits: int = 0
    models: list[str] = field(default_factory=list)
    usage: defaultdict[ModelSpec, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, other: Work) -> None:
        self.fits += other.fits
        self.models += other.models
        for llm, usage in other.usage.items():
            self.add_usage(llm, usage)

    def add_usage(self, llm: ModelSpec, usage: Mapping[str, int]) -> None:
        if usage.get("requests"):
            self.usage[llm].update(usage)

    def add_fits(self, method: Method, folds: Iterable[Fold]) -> None:
        """Count fitting and predicting with a method on each fold."""
        for fold in folds:
            self.models += method.base_models
            if isinstance(method, Prompted):
                self.add_usage(method.llm, method.estimate_on(fold))
            else:
                self.fits += not method.trivial
