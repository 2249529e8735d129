"""The parameters of a study that prompts language models."""

from typing import Annotated

from pydantic import BeforeValidator, NonNegativeInt, PositiveInt

from healthposts.experiment.params.common import Names, Params
from healthposts.experiment.params.values import as_list
from healthposts.llm import ModelSpec

Llms = Annotated[list[ModelSpec], BeforeValidator(as_list)]


class PromptingParams(Params):
    llms: Llms
    """The models to prompt: `hf:<id>`, `ollama:<model>` and so on, or mappings."""
    llm_corpora: PositiveInt | None
    """Prompt on only this many corpora: the first that are available."""
    llm_posts: PositiveInt | None
    """Prompt on this many test posts of the first fold; on all test posts of all folds if unset."""
    shots: PositiveInt
    """Examples in a few-shot prompt. In `flu_ve`, examples per label."""
    prompt_template: str | None
    """The path of a Jinja file to use in place of the bundled prompt."""


class LabelParams(PromptingParams):
    """A study that gives each post a label."""

    calibration_posts: NonNegativeInt
    """Development posts on which a prompted classifier's decision is calibrated; 0 for none."""


class SpanParams(PromptingParams):
    """A study that marks spans."""

    max_new_tokens: PositiveInt
    """The longest reply. One that is cut short counts as failed."""
    span_types: Names | None
    """The span types to learn and prompt for. If unset, those of your own corpus; in study 2, ADR if it has that."""
    span_definitions: dict[str, str]
    """What the prompts say that a type means, as `{DEVICE: A pump or inhaler}`. Any may be left out."""
    extra_training: Names
    """Files of labelled posts, such as a filled-in review file, to add to the training posts of every fold."""
