"""A folder for each notebook, with what only it needs. Its design.py lists its methods."""

from importlib import import_module
from typing import Any

from healthposts.experiment.design import Design

# Each study's name, and its notebook's.
STUDIES = {
    "adr_detection": "01_adr_detection",
    "adr_extraction": "02_adr_extraction",
    "redose_ner": "03_redose_ner",
    "flu_ve": "04_flu_ve",
    "llm_augmentation": "05_llm_augmentation",
    "your_posts": "06_your_posts",
}


def design_of(study: str) -> Design[Any]:
    design: Design[Any] = import_module(f"{__name__}.{study}.design").DESIGN
    return design
