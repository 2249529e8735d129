"""The parameters of study 3. The defaults are the `demo` profile."""

from pydantic import Field, PositiveInt

from healthposts.params.common import Names
from healthposts.params.prompting import SpanParams


class RedoseNer(SpanParams):
    notebook, tasks, prompted_methods = "03_redose_ner", ("drugs",), ("one_shot", "retrieval")

    corpora: Names = Field(default=["sample_drugs"], min_length=1)
    shots: PositiveInt = 5
