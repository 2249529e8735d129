"""Medical events, and the statuses that tell an adverse reaction from the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DRUG, ADR = "DRUG", "ADR"
ADVERSE = "adverse"
STATUSES = (ADVERSE, "negated", "feared", "general", "indication", "benefit", "unrelated")
# The label of a span, for each status.
SPAN_LABELS = (ADR, *(status.upper() for status in STATUSES[1:]))


@dataclass(frozen=True, slots=True)
class Event:
    """A symptom, condition or effect that a post mentions, whether or not it happened.

    `status` is one of `STATUSES`, and `probabilities` has one for each. `score` is the probability that these words
    report an adverse reaction. `drugs` are those that it relates to, as the post or its drug column writes them.
    """

    text: str
    start: int
    end: int
    status: str
    who: Literal["self", "other"]
    drugs: tuple[str, ...]
    score: float
    probabilities: Mapping[str, float] = field(compare=False, repr=False)
