"""The parameters of a study that prompts language models."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from healthposts.data.splits import Split
from healthposts.errors import InputError
from healthposts.experiment.datasets import Dataset, load_dataset, with_extra_training
from healthposts.experiment.params.common import Names, Params
from healthposts.experiment.params.values import as_list
from healthposts.experiment.params.work import FoldSize, Sizes, Work
from healthposts.experiment.span_types import SpanTypes
from healthposts.llm import ModelSpec
from healthposts.methods.prompted import Prompted, PromptedClassifier, PromptedTagger
from healthposts.prompting import load_task

Llms = Annotated[list[ModelSpec], BeforeValidator(as_list)]


class PromptingParams(Params):
    prompted_methods: ClassVar[tuple[str, ...]] = ("zero_shot", "few_shot")
    prompted_class: ClassVar[type[Prompted]]

    llms: Llms
    """The models to prompt: `hf:<id>`, `ollama:<model>` and so on, or mappings."""
    llm_corpora: PositiveInt | None = None
    """Prompt on only this many corpora: the first that are at hand."""
    llm_posts: PositiveInt | None = 12
    """Prompt on this many test posts of the first fold; on all test posts of all folds if unset."""
    shots: PositiveInt
    """Examples in a few-shot prompt. In `flu_ve`, examples per label."""
    prompt_template: str | None = None
    """The path of a Jinja file to use in place of the bundled prompt."""

    @model_validator(mode="after")
    def _check_template(self) -> Self:
        load_task(self.tasks[0], self.prompt_template)
        return self

    @property
    def prompting(self) -> dict[str, Any]:
        """The settings that a study's prompted methods share."""
        return {"template": self.prompt_template, "seed": self.seed}

    def for_llms(self, splits: Mapping[str, Split]) -> dict[str, Split]:
        """The corpora and test posts that the prompted methods get."""
        return {
            name: splits[name].with_test_sample(self.llm_posts, self.seed) for name in list(splits)[: self.llm_corpora]
        }

    def shots_of(self, method: str) -> dict[str, Any]:
        """How many examples a prompted method shows, and how it picks them, for estimating its tokens."""
        if method == "one_shot":
            return {"shots": 1, "examples": "per_label"}
        return {"shots": 0 if method == "zero_shot" else self.shots}

    def llm_folds(self, sizes: Sizes) -> list[FoldSize]:
        """The sizes of what `for_llms` gives."""
        corpora = list(sizes.values())[: self.llm_corpora]
        if self.llm_posts is None:
            return [fold for folds in corpora for fold in folds]
        return [folds[0]._replace(test=min(folds[0].test, self.llm_posts)) for folds in corpora]

    def work(self, sizes: Sizes) -> Work:
        work = super().work(sizes)
        for method, llm, fold in product(filter(self.wants, self.prompted_methods), self.llms, self.llm_folds(sizes)):
            work.usage[llm].update(self.usage_of(method, llm, fold))
        return work

    def usage_of(self, method: str, llm: ModelSpec, fold: FoldSize) -> dict[str, int]:
        """The requests and tokens of one prompted method on one fold."""
        prompted = self.prompted_class(
            llm=llm, task=fold.definition or fold.task, **self.prompting | self.shots_of(method)
        )
        return prompted.estimate(fold.train, fold.dev, fold.test, fold.words)


class LabelParams(PromptingParams):
    """A study that gives each post a label."""

    trained_methods: ClassVar[tuple[str, ...]] = ("svm", "encoder")
    prompted_class = PromptedClassifier

    llms: Llms = Field(default=[ModelSpec(model="hf:google/flan-t5-small")])
    calibration_posts: NonNegativeInt = 24
    """Development posts on which a prompted classifier's decision is calibrated; 0 for none."""

    @property
    def prompting(self) -> dict[str, Any]:
        return super().prompting | {"calibration_posts": self.calibration_posts}


class SpanParams(PromptingParams):
    """A study that marks spans."""

    trained_methods: ClassVar[tuple[str, ...]] = ("tagger",)
    prompted_class = PromptedTagger
    takes_all_types: ClassVar[bool] = False

    llms: Llms = Field(default=[ModelSpec(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct")])
    learning_rate: PositiveFloat = 5e-4
    max_new_tokens: PositiveInt = 48
    """The longest reply. One that is cut short counts as failed."""
    span_types: Names | None = None
    """The span types to learn and prompt for. If unset, those of your own corpus; in study 2, ADR if it has that."""
    span_definitions: dict[str, str] = Field(default={})
    """What the prompts say that a type means, as `{DEVICE: A pump or inhaler}`. Any may be left out."""
    extra_training: Names = Field(default=[])
    """Files of labelled posts, such as a filled-in review file, to add to the training posts of every fold."""

    def split(self, dataset: Dataset) -> Split:
        files = [load_dataset(file, self.tasks, span_types=SpanTypes(dataset.labels)) for file in self.extra_training]
        for file in files:
            if unmarked := sorted(set(dataset.labels) - set(file.labels)):
                raise InputError(
                    f"extra_training: {file.name} marks no {' or '.join(unmarked)}, as {dataset.name} does, and would "
                    "teach a tagger to miss those. Name the types that both have in span_types."
                )
        return with_extra_training(super().split(dataset), files)

    def load(self, corpus: str, task: str | None = None) -> Dataset:
        types = SpanTypes(self.span_types, self.span_definitions, self.takes_all_types)
        return load_dataset(corpus, [task] if task else self.tasks, self.max_posts, self.seed, self.read_options, types)

    @property
    def prompting(self) -> dict[str, Any]:
        return super().prompting | {"max_new_tokens": self.max_new_tokens}
