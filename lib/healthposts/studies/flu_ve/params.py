"""The parameters of study 4."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import LabelParams


class FluVe(LabelParams):
    """`corpora` teach and test the classifiers. The posts that give an estimate are in `posts`."""

    max_new_tokens: PositiveInt
    """The longest reply, reasoning included."""

    posts: str | None
    """Your table of posts to estimate effectiveness from, with authors and dates. If unset, a cohort is simulated."""
    covariates: Names
    """Columns of `posts` to adjust for, besides the calendar month."""
    season: Annotated[int, Field(ge=1990, le=2200)] | None
    """The year in which the season began. If unset, the season of `posts` that has the most posts about tests."""
    classifier: Literal["encoder", "zero_shot", "few_shot", "zero_shot_cot", "few_shot_cot"] | None
    """The method that labels the posts for an estimate, with the first of `encoders` or `llms`. `null` for none."""
    protection_days: NonNegativeInt
    """An author whose shot was fewer days than this before the test is left out."""
    unknown_vaccination: Literal["leave_out", "unvaccinated"]
    """What becomes of tested authors who never say whether they had a shot."""
    curve_authors: PositiveInt
    """The week-by-week curve starts once this many authors are counted."""
    validation_size: Annotated[int, Field(ge=12)]
    """Authors per task in the sample for a person to validate."""
    validation: str | None
    """That sample with its `label` column filled in. With it, the estimate is corrected for the classifiers' errors."""

    simulated_authors: Annotated[int, Field(ge=20, le=1_000_000)]
    """Authors in the simulated cohort, and in each simulated season."""
    simulated_effectiveness: Annotated[float, Field(ge=-1, lt=1)]
    """Their vaccine's true effectiveness, as a fraction."""
    simulated_error: Annotated[float, Field(ge=0, lt=0.5)]
    """How often a label is wrong in the simulated seasons."""
    simulated_seasons: Annotated[int, Field(ge=10, le=20_000)]
    """How many seasons are simulated to test the correction."""

    @model_validator(mode="after")
    def _check_estimate(self) -> Self:
        if self.posts is None and (self.covariates or self.season):
            raise ValueError("covariates and season describe your own table: give it as posts")
        models = self.encoders if self.classifier == "encoder" else self.llms
        if (self.posts or self.validation) and not (self.classifier and self.wants(self.classifier) and models):
            raise ValueError(
                f"classifier: an estimate needs a method that runs, and methods, encoders or llms leave out "
                f"{self.classifier}"
            )
        return self
