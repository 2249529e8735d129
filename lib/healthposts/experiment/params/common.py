"""The parameters that every study has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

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
from healthposts.data.splits import Split, make_split
from healthposts.errors import InputError
from healthposts.experiment.datasets import Dataset, dataset_name, load_dataset
from healthposts.experiment.params.schedule import OwnSchedule
from healthposts.experiment.params.values import as_list, as_typed, explain, names_set_in_notebook, unknown_name
from healthposts.experiment.params.work import Sizes, Work
from healthposts.experiment.ray_cluster import check_engine
from healthposts.llm import ModelSpec
from healthposts.methods.encoder import DEFAULT_ENCODER
from healthposts.storage import fingerprint

Names = Annotated[list[str], BeforeValidator(as_list)]
FoldCount = Annotated[int, Field(ge=1, le=20)]


class Params(BaseModel):
    """A study's subclass names its notebook, the tasks that a corpus must suit, and its methods."""

    model_config = ConfigDict(
        extra="forbid",
        hide_input_in_errors=True,
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    notebook: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]]
    trained_methods: ClassVar[tuple[str, ...]]
    prompted_methods: ClassVar[tuple[str, ...]] = ()

    corpora: Annotated[Names, Field(min_length=1)]
    """Names from the catalogue, or paths to your own files."""
    read_options: ReadOptions = Field(default_factory=ReadOptions)
    """Options of `read_posts` for your own files, such as `{text_column: body, positive: ADR}`."""
    max_posts: PositiveInt | None = None
    """Use at most this many posts of each corpus, drawn at random."""
    folds: FoldCount | dict[str, FoldCount] = 1
    """How many of the five folds to run, or a number per corpus (1 for the others). An official split has one."""
    methods: Names | None = None
    """The methods to run; all if unset. The trivial baseline always runs."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 13
    """Seeds the splits, the training and the choice of examples."""

    encoders: Names = Field(default=[DEFAULT_ENCODER])
    """Hugging Face ids or folders of the encoders to fine-tune."""
    epochs: PositiveInt = 4
    """Passes over the training posts. The one with the best development F1 is kept."""
    min_steps: NonNegativeInt = 0
    """A small corpus gets more epochs until it has had this many updates."""
    learning_rate: PositiveFloat = 1e-4
    """The peak rate of AdamW."""
    batch_size: PositiveInt = 16
    """Posts per update."""
    max_tokens: Annotated[int, Field(ge=16)] = 256
    """An encoder's window. Longer posts are read in overlapping windows."""

    engine: Annotated[Literal["local", "ray"], BeforeValidator(lambda name: name or "local")] = "local"
    """Where folds are fitted: one after another in this process, or side by side on Ray."""
    ray_address: str | None = None
    """A Ray cluster's head, as `HOST:PORT`. If unset, the `ray` engine starts a Ray on this machine."""

    profile: str = "demo"
    """A name for the record."""
    out_dir: str | None = None
    """Where the study writes; if unset, under `runs/`. `healthposts run` sets it from `--out`."""
    quote_posts: bool = True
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

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Check a notebook's `globals()`. papermill itself lets misspelt names and wrong types through."""
        names = [*cls.model_fields, *names_set_in_notebook(namespace)]
        return cls.checked({name: namespace.get(name) for name in names})

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, value: Any, field: Any) -> Any:
        if isinstance(value, bool) and cls.model_fields[field.field_name].annotation is not bool:
            raise ValueError("this does not take true or false")
        return str(value) if isinstance(value, Path) else as_typed(value)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        check_engine(self.engine, self.ray_address)
        known = (*self.trained_methods, *self.prompted_methods)
        for method in self.methods or ():
            if method not in known:
                raise ValueError(f"methods: {unknown_name(method, known, 'method')}")
        for corpus in self.corpora:
            corpus_status(corpus)
        names = [dataset_name(corpus) for corpus in self.corpora]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"corpora: two are called {twice}. Drop or rename one.")
        for name in self.folds if isinstance(self.folds, dict) else ():
            if name not in (*CATALOGUE, *names):
                raise ValueError(f"folds: {unknown_name(name, names, 'corpus')}")
        return self

    @property
    def study(self) -> str:
        return self.notebook.partition("_")[2]

    @property
    def folder(self) -> Path:
        return Path(self.out_dir).expanduser() if self.out_dir else default_out([self]) / self.study

    @property
    def own_files(self) -> list[Path]:
        """The user's files of posts among the parameters."""
        return [Path(name).expanduser() for name in post_sources(dict(self)) if name not in CATALOGUE]

    @property
    def training(self) -> dict[str, Any]:
        """The settings of a fine-tuned encoder."""
        return self.model_dump(include={"epochs", "min_steps", "learning_rate", "batch_size", "max_tokens", "seed"})

    def training_with(self, own: OwnSchedule | None, **defaults: Any) -> dict[str, Any]:
        """The study's settings, overridden by `defaults` and then by `own`."""
        return self.training | defaults | (own.changes if own else {})

    def wants(self, method: str) -> bool:
        return self.methods is None or method in self.methods

    def load(self, corpus: str, task: str | None = None) -> Dataset:
        return load_dataset(corpus, [task] if task else self.tasks, self.max_posts, self.seed, self.read_options)

    def folds_for(self, name: str) -> int:
        return self.folds.get(name, 1) if isinstance(self.folds, dict) else self.folds

    def split(self, dataset: Dataset) -> Split:
        if not dataset.has_spans and len(dataset.labels) < 2:
            raise InputError(f"Every post of {dataset.name} has the same label; a study needs at least two.")
        try:
            return make_split(dataset.posts, self.folds_for(dataset.name), self.seed)
        except InputError as error:
            raise InputError(f"{dataset.name}: {error}") from error

    def work(self, sizes: Sizes) -> Work:
        """What a run on corpora of these sizes takes, for `--check`. A study adds its own methods."""
        work, folds = Work(), sum(map(len, sizes.values()))
        for method in filter(self.wants, self.trained_methods):
            work.fits += folds * (1 if method == "svm" else len(self.encoders))
            work.models += [] if method == "svm" else self.encoders
        return work

    def check_inputs(self) -> list[str]:
        """Read the user's files that are not corpora. Returns notices, or raises InputError."""
        return []

    def record(self) -> dict[str, Any]:
        """The values as JSON, for papermill and for result.json. Each model is written as briefly as it can be."""
        return self.model_dump(mode="json") | {name: _briefly(value) for name, value in self if _has_models(value)}


def post_sources(values: Mapping[str, Any]) -> list[str]:
    """Every corpus and file of posts that a study's parameters name."""
    named = [values.get("file"), values.get("posts"), *values["corpora"], *values.get("extra_training", ())]
    return list(filter(None, named))


def default_out(studies: Sequence[Params]) -> Path:
    """runs/PROFILE. A run on the user's own files gets a folder named after them, so that it replaces no other."""
    files = list(dict.fromkeys(path.resolve() for params in studies for path in params.own_files))
    own = f"-{files[0].stem[:40]}-{fingerprint(sorted(files))[:4]}" if files else ""
    return Path("runs", studies[0].profile + own)


def _has_models(value: Any) -> bool:
    return any(isinstance(each, ModelSpec) for each in (value if isinstance(value, list) else [value]))


def _briefly(models: ModelSpec | list[ModelSpec]) -> Any:
    if isinstance(models, list):
        return list(map(_briefly, models))
    settings = models.model_dump(mode="json", exclude_defaults=True)
    return settings if len(settings) > 1 else models.model
