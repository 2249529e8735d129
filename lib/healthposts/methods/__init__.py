"""Ways to label posts. Each has `fit(train, dev)`, `predict(posts)` and `save(folder)`."""

from healthposts.methods.base import Method
from healthposts.methods.classifier import EncoderClassifier
from healthposts.methods.loading import load_model
from healthposts.methods.prompted import PromptedClassifier, PromptedTagger
from healthposts.methods.reasoning import ReasoningClassifier
from healthposts.methods.svm import Svm
from healthposts.methods.tagger import EncoderTagger
from healthposts.methods.trivial import Lexicon, SameLabel
from healthposts.methods.tuned import TunedLlm

__all__ = [
    "EncoderClassifier",
    "EncoderTagger",
    "Lexicon",
    "Method",
    "PromptedClassifier",
    "PromptedTagger",
    "ReasoningClassifier",
    "SameLabel",
    "Svm",
    "TunedLlm",
    "load_model",
]
