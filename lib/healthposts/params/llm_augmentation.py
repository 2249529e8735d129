"""The parameters of study 5. The defaults are the `demo` profile."""

from typing import Any

from pydantic import Field, PositiveInt

from healthposts.params.common import Names
from healthposts.params.prompting import LabelParams


class LlmAugmentation(LabelParams):
    notebook, tasks = "05_llm_augmentation", ("self_report",)

    corpora: Names = Field(default=["sample_self_report"], min_length=1)
    shots: PositiveInt = 4
    topic: str = "depression"
    """What the prompt asks whether the writer has."""

    @property
    def prompting(self) -> dict[str, Any]:
        return super().prompting | {"topic": self.topic}
