"""Five studies of health information in social media posts, and the library under their notebooks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from healthposts.errors import HealthpostsError, InputError, InputWarning
from healthposts.posts import Post, Prediction, Reaction, Span

if TYPE_CHECKING:
    from healthposts.coding import code_reactions
    from healthposts.data import load_corpus, read_posts
    from healthposts.labelling import label_file
    from healthposts.llm import open_llm
    from healthposts.methods import load_model
    from healthposts.prompting import locate, parse_label
    from healthposts.scores import disproportionality, score_labels, score_spans
    from healthposts.scores.effectiveness import vaccine_effectiveness

__version__ = "0.6.0"

__all__ = [
    "HealthpostsError",
    "InputError",
    "InputWarning",
    "Post",
    "Prediction",
    "Reaction",
    "Span",
    "code_reactions",
    "disproportionality",
    "label_file",
    "load_corpus",
    "load_model",
    "locate",
    "open_llm",
    "parse_label",
    "read_posts",
    "score_labels",
    "score_spans",
    "vaccine_effectiveness",
]

# Loaded on first use, so that importing the package is instant.
_HOMES = {
    "load_corpus": "data",
    "read_posts": "data",
    "score_labels": "scores",
    "score_spans": "scores",
    "open_llm": "llm",
    "locate": "prompting",
    "parse_label": "prompting",
    "load_model": "methods",
    "code_reactions": "coding",
    "disproportionality": "scores",
    "label_file": "labelling",
    "vaccine_effectiveness": "scores.effectiveness",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'healthposts' has no attribute {name!r}")
    return getattr(import_module(f"healthposts.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
