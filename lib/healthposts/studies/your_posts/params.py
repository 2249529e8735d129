"""The parameters of the notebook that describes a user's own posts."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from healthposts.data import corpus_status
from healthposts.data.synonyms import read_synonyms
from healthposts.experiment.params.common import Names, Params
from healthposts.experiment.params.values import as_list
from healthposts.llm import ModelSpec


class YourPosts(Params):
    """The posts to describe are in `file`."""

    file: str
    """The posts to describe: a path, or a name from the catalogue. They need no labels."""
    vocabulary: str | None
    """What reactions are coded with: MedDRA's folder, an OBO file or a table. If unset, HPO."""
    synonyms: str | None
    """A table with the columns `term` and `preferred`. It overrules the vocabulary and the table of drug names."""
    min_authors: PositiveInt
    """A pair gets statistics only if this many people report it, and as many report only other drugs."""
    review_posts: NonNegativeInt
    """How many of the least certain posts are written out for review."""
    extra_training: Names
    """Files of reviewed posts, labelled Yes or No, on which the built-in model is fine-tuned."""
    gold: Annotated[list[Literal["cadec", "twimed"]], BeforeValidator(as_list)]
    """Annotated corpora on which each step is scored, if they are available: `cadec`, `twimed`."""

    models: Names
    """Folders of saved models to use in place of the built-in one: a Yes/No detector, taggers, or both."""
    llm: ModelSpec | None
    """The server that a saved prompted model in `models` is to ask. A folder never chooses its own."""
    corpora: Names
    """Labelled corpora. If given, a detector and a tagger that `models` lacks are trained on the first available."""
    tagger_learning_rate: PositiveFloat
    """That tagger's own `learning_rate`: it needs a higher one than the detector."""

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        for name in (self.file, *self.extra_training):
            corpus_status(name)
        read_synonyms(self.synonyms)
        if self.vocabulary and not Path(self.vocabulary).expanduser().exists():
            raise ValueError(f"vocabulary: {self.vocabulary} does not exist")
        if len(self.encoders) != 1:
            raise ValueError("encoders: this notebook takes one")
        return self
