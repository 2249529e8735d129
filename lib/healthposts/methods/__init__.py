"""Ways to label posts. Each has `fit(train, dev)`, `predict(posts)` and `save(folder)`.

`load_model` knows the kinds that are imported here.
"""

from healthposts.methods.base import Method
from healthposts.methods.bilstm import BiLstmTagger
from healthposts.methods.builtin import ReactionFinder, builtin_model
from healthposts.methods.classifier import EncoderClassifier
from healthposts.methods.committee import Committee
from healthposts.methods.dated import DatedEncoder
from healthposts.methods.digit import DigitClassifier
from healthposts.methods.guided import GuidedDetector
from healthposts.methods.loading import load_model
from healthposts.methods.matched import Decoy, MatchedTagger
from healthposts.methods.positives import PositivesTagger
from healthposts.methods.probe import Probe
from healthposts.methods.prompted import PromptedClassifier, PromptedTagger
from healthposts.methods.reasoning import ReasoningClassifier
from healthposts.methods.sentence_prompts import PromptedSentenceTagger
from healthposts.methods.svm import Svm
from healthposts.methods.tagger import CrfTagger, EncoderTagger, RefitTagger, SentenceTagger
from healthposts.methods.trivial import Lexicon, SameLabel, WholePost
from healthposts.methods.tuned import TunedLlm
from healthposts.methods.two_step import TwoStepEncoder, TwoStepPrompted

__all__ = [
    "BiLstmTagger",
    "Committee",
    "CrfTagger",
    "DatedEncoder",
    "Decoy",
    "DigitClassifier",
    "EncoderClassifier",
    "EncoderTagger",
    "GuidedDetector",
    "Lexicon",
    "MatchedTagger",
    "Method",
    "PositivesTagger",
    "Probe",
    "PromptedClassifier",
    "PromptedSentenceTagger",
    "PromptedTagger",
    "ReactionFinder",
    "ReasoningClassifier",
    "RefitTagger",
    "SameLabel",
    "SentenceTagger",
    "Svm",
    "TunedLlm",
    "TwoStepEncoder",
    "TwoStepPrompted",
    "WholePost",
    "builtin_model",
    "load_model",
]
