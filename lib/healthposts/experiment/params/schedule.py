"""Training settings for one model that differ from its study's."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt


class OwnSchedule(BaseModel):
    """Those left unset are the study's."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    epochs: PositiveInt | None = None
    min_steps: NonNegativeInt | None = None
    learning_rate: PositiveFloat | None = None
    batch_size: PositiveInt | None = None


class ScheduledModel(OwnSchedule):
    model: str
