"""A folder for each notebook, with what only it needs."""

from healthposts.studies.adr_detection.params import AdrDetection
from healthposts.studies.adr_extraction.params import AdrExtraction
from healthposts.studies.flu_ve.params import FluVe
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.redose_ner.params import RedoseNer
from healthposts.studies.your_posts.params import YourPosts

STUDIES = {
    study.notebook.partition("_")[2]: study
    for study in (AdrDetection, AdrExtraction, RedoseNer, FluVe, LlmAugmentation, YourPosts)
}
