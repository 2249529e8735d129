"""Each study's parameters, checked before any work."""

from healthposts.params.adr_detection import AdrDetection
from healthposts.params.adr_extraction import AdrExtraction
from healthposts.params.common import Params
from healthposts.params.flu_ve import FluVe
from healthposts.params.llm_augmentation import LlmAugmentation
from healthposts.params.redose_ner import RedoseNer
from healthposts.params.your_posts import YourPosts

STUDIES: dict[str, type[Params]] = {
    study.notebook.partition("_")[2]: study
    for study in (AdrDetection, AdrExtraction, RedoseNer, FluVe, LlmAugmentation, YourPosts)
}

__all__ = ["STUDIES", "AdrDetection", "AdrExtraction", "FluVe", "LlmAugmentation", "Params", "RedoseNer", "YourPosts"]
