"""The parameters of study 3."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, field_validator

from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import SpanParams
from healthposts.experiment.params.schedule import ScheduledModel
from healthposts.experiment.params.values import as_list


class LargerTagger(ScheduledModel):
    """With `refit`, it is trained a second time, on the training and development posts together."""

    refit: bool = False


class RedoseNer(SpanParams):
    biomedical_encoders: Names
    """Encoders pretrained on biomedical text. The sentence taggers run on these and on `encoders`."""
    drop_entity_free: bool
    """Whether sentence taggers and retrieval leave out the training sentences that hold no span, as the paper does."""
    larger_tagger: Annotated[list[LargerTagger], BeforeValidator(as_list)] | None
    """More of `tagger`, for the first corpus only. Write each as `{model: ID, learning_rate: 5.0e-5, refit: true}`."""

    @field_validator("larger_tagger")
    @classmethod
    def _check_larger(cls, taggers: list[LargerTagger] | None) -> list[LargerTagger] | None:
        if taggers and len({Path(each.model).name for each in taggers}) < len(taggers):
            raise ValueError("each is known by its model's name, so name a model only once")
        return taggers

    @field_validator("methods")
    @classmethod
    def _check_renamed(cls, methods: list[str] | None) -> list[str] | None:
        if "switch_flipped" in (methods or ()):
            raise ValueError("switch_flipped is now called entity_free_ablation")
        return methods
