"""The parameters that every study has."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from healthposts.data import CATALOGUE, ReadOptions, corpus_status
from healthposts.errors import InputError
from healthposts.experiment.datasets import dataset_name
from healthposts.experiment.params.values import as_list, as_typed, explain, unknown_name
from healthposts.experiment.ray_cluster import check_engine
from healthposts.llm import ModelSpec

Names = Annotated[list[str], BeforeValidator(as_list)]
FoldCount = Annotated[int, Field(ge=1, le=20)]


class Params(BaseModel):
    """Checked values, and no more. Their defaults stand in each notebook's parameters cell."""

    model_config = ConfigDict(
        extra="forbid",
        hide_input_in_errors=True,
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    corpora: Annotated[Names, Field(min_length=1)]
    """Names from the catalogue, or paths to your own files."""
    read_options: ReadOptions
    """Options of `read_posts` for your own files, such as `{text_column: body, positive: ADR}`."""
    max_posts: PositiveInt | None
    """Use at most this many posts of each corpus, drawn at random."""
    folds: FoldCount | dict[str, FoldCount]
    """How many of the five folds to run, or a number per corpus (1 for the others). An official split has one."""
    methods: Names | None
    """The methods to run; all if unset. The trivial baseline always runs."""
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    """Seeds the splits, the training and the choice of examples."""

    encoders: Names
    """Hugging Face ids or folders of the encoders to fine-tune."""
    epochs: PositiveInt
    """Passes over the training posts. The one with the best development F1 is kept."""
    min_steps: NonNegativeInt
    """A small corpus gets more epochs until it has had this many updates."""
    learning_rate: PositiveFloat
    """The peak rate of AdamW."""
    batch_size: PositiveInt
    """Posts per update."""
    max_tokens: Annotated[int, Field(ge=16)]
    """An encoder's window. Longer posts are read in overlapping windows."""

    engine: Annotated[Literal["local", "ray"], BeforeValidator(lambda name: name or "local")]
    """Where folds are fitted: one after another in this process, or side by side on Ray."""
    ray_address: str | None
    """A Ray cluster's head, as `HOST:PORT`. If unset, the `ray` engine starts a Ray on this machine."""

    profile: str
    """A name for the record."""
    out_dir: str | None
    """Where the study writes; if unset, under `runs/`. `healthposts run` sets it from `--out`."""
    quote_posts: bool
    """Whether the page and the prediction files show real posts. If not, examples come from the bundled sample."""

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """The parameters, or an InputError that names each wrong one."""
        if unknown := [unknown_name(name, cls.model_fields) for name in values if name not in cls.model_fields]:
            raise InputError("\n".join(unknown))
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, value: Any, field: Any) -> Any:
        if isinstance(value, bool) and cls.model_fields[field.field_name].annotation is not bool:
            raise ValueError("this does not take true or false")
        return str(value) if isinstance(value, Path) else as_typed(value)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        check_engine(self.engine, self.ray_address)
        for corpus in self.corpora:
            corpus_status(corpus)
        names = [dataset_name(corpus) for corpus in self.corpora]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"corpora: two are called {twice}. Drop or rename one.")
        for name in self.folds if isinstance(self.folds, dict) else ():
            if name not in (*CATALOGUE, *names):
                raise ValueError(f"folds: {unknown_name(name, names, 'corpus')}")
        return self

    def wants(self, method: str) -> bool:
        return self.methods is None or method in self.methods

    def record(self) -> dict[str, Any]:
        """The values as JSON, for papermill and for result.json. Each model is written as briefly as it can be."""
        return self.model_dump(mode="json") | {name: _briefly(value) for name, value in self if _has_models(value)}


def post_sources(values: Mapping[str, Any]) -> list[str]:
    """Every corpus and file of posts that a study's parameters name."""
    named = [values.get("file"), values.get("posts"), *values["corpora"], *values.get("extra_training", ())]
    return list(filter(None, named))


def _has_models(value: Any) -> bool:
    return any(isinstance(each, ModelSpec) for each in (value if isinstance(value, list) else [value]))


def _briefly(models: ModelSpec | list[ModelSpec]) -> Any:
    if isinstance(models, list):
        return list(map(_briefly, models))
    settings = models.model_dump(mode="json", exclude_defaults=True)
    return settings if len(settings) > 1 else models.model
