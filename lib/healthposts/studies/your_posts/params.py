"""The parameters of the notebook that describes a user's own posts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from healthposts.data import CATALOGUE, corpus_status
from healthposts.data.splits import Split, sample_posts
from healthposts.data.synonyms import SAMPLE_SYNONYMS, read_synonyms
from healthposts.errors import InputError
from healthposts.experiment.datasets import Dataset, read_with_notes
from healthposts.experiment.notes import for_page
from healthposts.experiment.params.common import Names, Params
from healthposts.experiment.params.work import Sizes, Work
from healthposts.llm import ModelSpec
from healthposts.methods import Method
from healthposts.methods.integrity import read_saved, verify_saved
from healthposts.methods.loading import open_saved, with_users_server
from healthposts.methods.notices import notices
from healthposts.posts import Post
from healthposts.scores import is_yes_no
from healthposts.studies.your_posts.signals import DRUG, REACTION


class YourPosts(Params):
    """Here `corpora` only teach the models that `models` leaves out. The posts to describe are in `file`."""

    notebook, tasks, trained_methods = "06_your_posts", ("adr", "drug_reactions"), ("detector", "tagger")

    corpora: Names = Field(default=["sample_adr"], min_length=1)
    file: str = "sample_adr"
    """The posts to describe: a path, or a name from the catalogue. They need no labels."""
    models: Names = Field(default=[])
    """Folders of saved models: a Yes/No detector, taggers of drugs and reactions, or both."""
    llm: ModelSpec | None = None
    """The server that a saved prompted model in `models` is to ask. A folder never chooses its own."""
    tagger_learning_rate: PositiveFloat = 5e-4
    """The tagger's own `learning_rate`: it needs a higher one than the detector."""
    synonyms: str | None = SAMPLE_SYNONYMS
    """A table with the columns `term` and `preferred`, which merges names. The default is a short bundled one."""
    min_authors: PositiveInt = 3
    """A pair gets an odds ratio only if this many authors name it, and as many name only other drugs."""
    review_posts: NonNegativeInt = 50
    """How many of the least certain posts are written out for review."""

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        corpus_status(self.file)
        read_synonyms(self.synonyms)
        if len(self.encoders) != 1:
            raise ValueError("encoders: this notebook takes one")
        for folder in self.models:
            with_users_server(Path(folder), read_saved(folder).get("settings", {}), self._llms)
        if len(self.saved("detector")) > 1:
            raise ValueError("models: give one Yes/No detector at most")
        if not (self.saved("detector") or self.wants("detector")):
            raise ValueError("methods: without a saved detector in models, this notebook has to train one")
        types = {label.upper() for folder in self.saved("tagger") for label in _labels(folder)}
        if types and not ((types & set(DRUG) or self.read_options.get("drug_column")) and types & set(REACTION)):
            raise ValueError(
                f"models: these know {', '.join(sorted(types))}. Between them, taggers must know DRUG and either "
                "ADR or EFFECT; a drug_column in read_options does for DRUG. "
                "Add one that does, or leave them out and a tagger is trained"
            )
        return self

    @property
    def tagger_training(self) -> dict[str, Any]:
        return self.training | {"learning_rate": self.tagger_learning_rate}

    @property
    def _llms(self) -> list[ModelSpec]:
        return [self.llm] if self.llm else []

    def load_models(self) -> tuple[list[Method], list[str]]:
        """The saved models, and notes on how far to trust them."""
        models = {Path(folder): open_saved(folder, self._llms) for folder in self.models}
        notes = [f"The model {path.name}: {note}" for path, model in models.items() for note in notices(model.details)]
        return list(models.values()), notes

    def saved(self, role: str) -> list[Path]:
        """The folders in `models` that hold a "detector", or a "tagger"."""
        return [Path(folder) for folder in self.models if is_yes_no(_labels(folder)) == (role == "detector")]

    def wants(self, method: str) -> bool:
        return super().wants(method) and not self.saved(method)

    def split_first(self, datasets: Mapping[str, Dataset]) -> dict[str, Split]:
        """One corpus is enough to train on: the first that is at hand."""
        first = next(iter(datasets.values()))
        return {first.name: self.split(first)}

    def work(self, sizes: Sizes) -> Work:
        return super().work(dict(list(sizes.items())[:1]))

    def check_inputs(self) -> list[str]:
        for folder in self.models:
            verify_saved(Path(folder).expanduser())
        try:
            notes = [] if corpus_status(self.file) == "downloadable" else self.read_file()[1]
            for corpus in (corpus for corpus in self.corpora if corpus_status(corpus) == "at hand"):
                for task in self.tasks:
                    self.load(corpus, task)
        except InputError as error:
            hint = "Here `file` names the posts to describe, and `corpora` those that models are trained on."
            raise InputError(f"{error} {hint}") from error
        return notes

    def read_file(self) -> tuple[list[Post], list[str]]:
        """The posts to describe, and notes on what was left out. Any labels and spans of theirs are not read."""
        if self.file in CATALOGUE and CATALOGUE[self.file].masked:
            raise InputError(f"The text of {self.file} is masked, so there is nothing to describe.")
        unread = {"label_column": "", "spans_column": "", "split_column": "", "positive": None}
        posts, notes = read_with_notes(self.file, {**self.read_options, **unread})
        kept, notes = sample_posts(posts, self.max_posts, self.seed), for_page(notes, self.quote_posts)
        return kept, notes + [f"A random {len(kept):,} of {len(posts):,} posts are used."] * (len(kept) < len(posts))


def _labels(folder: str | Path) -> list[str]:
    labels: list[str] = read_saved(folder).get("details", {}).get("labels", ["nothing"])
    return labels
