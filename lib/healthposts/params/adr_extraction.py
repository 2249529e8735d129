"""The parameters of study 2. The defaults are the `demo` profile."""

from pydantic import Field, PositiveInt

from healthposts.params.common import Names
from healthposts.params.prompting import SpanParams


class AdrExtraction(SpanParams):
    notebook, tasks = "02_adr_extraction", ("adr_spans",)

    corpora: Names = Field(default=["sample_adr"], min_length=1)
    epochs: PositiveInt = 6
    shots: PositiveInt = 3
