"""The parameters of study 4. The defaults are the `demo` profile."""

from typing import Any

from pydantic import Field, PositiveFloat, PositiveInt

from healthposts.params.common import Names
from healthposts.params.prompting import LabelParams


class FluVe(LabelParams):
    notebook, tasks, trained_methods = "04_flu_ve", ("flu_vaccine", "flu_test"), ("encoder",)

    corpora: Names = Field(default=["sample_flu_vaccine", "sample_flu_test"], min_length=1)
    learning_rate: PositiveFloat = 2e-4
    llm_corpora: PositiveInt | None = 1
    shots: PositiveInt = 1

    def shots_of(self, method: str) -> dict[str, Any]:
        return super().shots_of(method) | {"examples": "per_label"}
