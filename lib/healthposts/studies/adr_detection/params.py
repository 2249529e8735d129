"""The parameters of study 1."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import LabelParams
from healthposts.experiment.params.schedule import OwnSchedule, ScheduledModel
from healthposts.experiment.params.values import as_list
from healthposts.llm import ModelSpec


class AdrDetection(LabelParams):
    extra_training: Names
    """Files of labelled posts, such as a filled-in review file, to add to the training posts of every fold."""

    pooled_posts: PositiveInt | None
    """The most training posts that `pooled` takes from each corpus after the first; all if unset."""
    pooled_schedule: OwnSchedule | None
    """Training settings that differ for `pooled`, as `{learning_rate: 1.5e-4}`."""
    probed_models: Names
    """Hugging Face ids or folders of the LLMs whose hidden states `probe` reads."""
    larger_encoder: ScheduledModel | None
    """One more `encoder`, for small corpora only, as `{model: ID, learning_rate: 2.0e-5, epochs: 4}`."""
    small_corpus: PositiveInt | None
    """`probe` and `larger_encoder` are slow, and leave out a corpus with more training posts than this, if set."""

    backbones: Names
    """Hugging Face ids or folders of the LLMs to fine-tune. The ablations use the first."""
    instructions: Annotated[list[str], Field(min_length=1)]
    """The wordings that are put before a post in fine-tuning. The single-instruction methods use the first."""
    teacher: ModelSpec | None
    """The LLM that explains training labels. If unset, rationales are made from the gold spans."""
    tuning_posts: PositiveInt | None
    """Training posts for a fine-tuned LLM; all if unset."""
    tuning_dev_posts: PositiveInt | None
    """Development posts on which its epoch is chosen; all if unset."""
    tuning_epochs: PositiveInt
    """Its passes over the training posts."""
    tuning_rate: PositiveFloat
    """Its peak learning rate."""
    tuning_batch_size: PositiveInt
    """Its posts per update."""
    tuning_precision: Literal["4bit", "full"]
    """How its frozen weights are held: `4bit` is QLoRA, and `full` is plain LoRA."""
    tuning_temperature: Annotated[float, Field(ge=0, le=2)]
    """The temperature at which it answers."""
    lora_rank: PositiveInt
    """The rank of its adapters. Their alpha is twice this."""
    lora_dropout: Annotated[float, Field(ge=0, lt=1)]
    """Dropout before its adapters."""

    cluster_counts: Annotated[list[PositiveInt], BeforeValidator(as_list)]
    """The numbers of clusters to compare with `shots`."""
    worksheet: str | None
    """A filled-in worksheet, whose rationales and labels the chain-of-thought prompts then show."""
    max_new_tokens: PositiveInt
    """The longest reply to a chain-of-thought prompt."""
