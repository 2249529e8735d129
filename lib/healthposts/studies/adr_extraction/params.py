"""The parameters of study 2."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import Llms, SpanParams
from healthposts.experiment.params.schedule import OwnSchedule


class AdrExtraction(SpanParams):
    positives_corpora: PositiveInt | None
    """Train `positives_tagger` on only this many corpora: the first that are available."""
    positives_encoders: Names | None
    """The encoders of `positives_tagger`; `encoders` if unset."""
    positives_schedule: OwnSchedule | None
    """Training settings that differ for those encoders, as `{learning_rate: 5.0e-5, epochs: 3}`."""
    llm_population: Literal["all", "positives"]
    """Which test posts the extraction prompts are drawn from: all, or as in the paper those with a reaction."""
    reasoning_shots: NonNegativeInt
    """Examples in the chain-of-thought prompt. A small model needs some to keep to the format."""
    reasoning_tokens: PositiveInt
    """The longest chain-of-thought reply."""
    matcher_model: str
    """The encoder whose embeddings the phrase matcher compares."""
    matcher_threshold: Annotated[float, Field(ge=0, le=1)]
    """The cosine similarity that a sub-phrase must exceed to match."""
    detection_llms: Llms | None
    """The models that are asked whether a post reports a reaction; `llms` if unset, and none if `llms` is empty."""
    detection_posts: PositiveInt | None
    """Test posts for detection, with and without a reaction; all if unset."""
    calibration_posts: NonNegativeInt
    """Development posts on which the detector's decision threshold is calibrated; 0 for none."""
