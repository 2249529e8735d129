"""From parameters to what a study works with: its corpora, their splits, and the settings of its methods."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from healthposts.data.splits import Split, Splits, make_split
from healthposts.errors import InputError
from healthposts.experiment.datasets import Dataset, load_dataset, with_extra_training
from healthposts.experiment.params import Params
from healthposts.experiment.params.prompting import PromptingParams, SpanParams
from healthposts.experiment.params.schedule import OwnSchedule
from healthposts.experiment.span_types import SpanTypes

type Loader[P] = Callable[[P, str, Sequence[str]], Dataset]
type Splitter[P] = Callable[[P, Dataset], Split]


def load_labelled(params: Params, corpus: str, tasks: Sequence[str]) -> Dataset:
    return load_dataset(corpus, tasks, params.max_posts, params.seed, params.read_options)


def load_marked(params: SpanParams, corpus: str, tasks: Sequence[str], all_types: bool = False) -> Dataset:
    """A corpus of spans, with the types that the parameters ask for."""
    types = SpanTypes(params.span_types, params.span_definitions, all_types)
    return load_dataset(corpus, tasks, params.max_posts, params.seed, params.read_options, types)


def fold_count(params: Params, corpus: str) -> int:
    return params.folds.get(corpus, 1) if isinstance(params.folds, dict) else params.folds


def split_by_group(params: Params, dataset: Dataset) -> Split:
    if not dataset.has_spans and len(dataset.labels) < 2:
        raise InputError(f"Every post of {dataset.name} has the same label; a study needs at least two.")
    try:
        return make_split(dataset.posts, fold_count(params, dataset.name), params.seed)
    except InputError as error:
        raise InputError(f"{dataset.name}: {error}") from error


def split_marked(params: SpanParams, dataset: Dataset) -> Split:
    """As `split_by_group`, with the spans of `extra_training` to learn from too."""
    files = [load_dataset(file, [dataset.task], span_types=SpanTypes(dataset.labels)) for file in params.extra_training]
    for file in files:
        if unmarked := sorted(set(dataset.labels) - set(file.labels)):
            raise InputError(
                f"extra_training: {file.name} marks no {' or '.join(unmarked)}, as {dataset.name} does, and would "
                "teach a tagger to miss those. Name the types that both have in span_types."
            )
    return with_extra_training(split_by_group(params, dataset), files)


def first_corpora[T](by_corpus: Mapping[str, T], count: int | None) -> dict[str, T]:
    return dict(list(by_corpus.items())[:count])


def for_llms(params: PromptingParams, splits: Splits) -> Splits:
    """The corpora and test posts that the prompted methods get."""
    chosen = first_corpora(splits, params.llm_corpora)
    return {name: split.with_test_sample(params.llm_posts, params.seed) for name, split in chosen.items()}


def training(params: Params, own: OwnSchedule | None = None, **changes: Any) -> dict[str, Any]:
    """The settings of a fine-tuned encoder: the study's, then `changes`, then whatever `own` sets."""
    settings = params.model_dump(include={*OwnSchedule.model_fields, "max_tokens", "seed"}) | changes
    return settings | (own.model_dump(include=set(OwnSchedule.model_fields), exclude_none=True) if own else {})
