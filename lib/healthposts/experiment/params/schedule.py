"""Training settings for one model that differ from its study's."""

from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, PositiveInt


class OwnSchedule(BaseModel):
    """Those left unset are the study's."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    epochs: PositiveInt | None = None
    min_steps: NonNegativeInt | None = None
    learning_rate: PositiveFloat | None = None
    batch_size: PositiveInt | None = None

    @property
    def changes(self) -> dict[str, Any]:
        return self.model_dump(include=set(OwnSchedule.model_fields), exclude_none=True)


class ScheduledModel(OwnSchedule):
    model: str
