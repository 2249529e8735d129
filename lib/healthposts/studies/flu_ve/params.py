"""The parameters of study 4. The defaults are the `demo` profile."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from healthposts.data import corpus_status
from healthposts.errors import InputError
from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import LabelParams
from healthposts.experiment.params.work import FoldSize, Sizes, Work
from healthposts.llm import ModelSpec
from healthposts.methods.two_step import flu_prompted
from healthposts.studies.flu_ve.classifying import can_fill_cells
from healthposts.studies.flu_ve.cohort import Rules
from healthposts.studies.flu_ve.filters import TASKS, TEST
from healthposts.studies.flu_ve.post_table import PostTable, read_post_table
from healthposts.studies.flu_ve.seasons import Scenario
from healthposts.studies.flu_ve.sheets import read_sheet
from healthposts.studies.flu_ve.simulated_cohort import simulate_cohort


class FluVe(LabelParams):
    """`corpora` teach and test the classifiers. The posts that give an estimate are in `posts`."""

    notebook, tasks, trained_methods = "04_flu_ve", TASKS, ("encoder",)
    prompted_methods = ("zero_shot", "few_shot", "zero_shot_cot", "few_shot_cot", "one_step")

    corpora: Names = Field(default=["sample_flu_vaccine", "sample_flu_test"], min_length=1)
    learning_rate: PositiveFloat = 2e-4
    llm_posts: PositiveInt | None = 8
    calibration_posts: NonNegativeInt = 8
    shots: PositiveInt = 1
    max_new_tokens: PositiveInt = 32
    """The longest reply, reasoning included."""

    posts: str | None = None
    """Your table of posts to estimate effectiveness from, with authors and dates. If unset, a cohort is simulated."""
    covariates: Names = Field(default=[])
    """Columns of `posts` to adjust for, besides the calendar month."""
    season: Annotated[int, Field(ge=1990, le=2200)] | None = None
    """The year in which the season began. If unset, the season of `posts` that has the most posts about tests."""
    classifier: Literal["encoder", "zero_shot", "few_shot", "zero_shot_cot", "few_shot_cot"] | None = "encoder"
    """The method that labels the posts for an estimate, with the first of `encoders` or `llms`. `null` for none."""
    protection_days: NonNegativeInt = 14
    """An author whose shot was fewer days than this before the test is left out."""
    unknown_vaccination: Literal["leave_out", "unvaccinated"] = "leave_out"
    """What becomes of tested authors who never say whether they had a shot."""
    curve_authors: PositiveInt = 200
    """The week-by-week curve starts once this many authors are counted."""
    validation_size: Annotated[int, Field(ge=12)] = 400
    """Authors per task in the sample for a person to validate."""
    validation: str | None = None
    """That sample with its `label` column filled in. With it, the estimate is corrected for the classifiers' errors."""

    simulated_authors: Annotated[int, Field(ge=20, le=1_000_000)] = 5_000
    """Authors in the simulated cohort, and in each simulated season."""
    simulated_effectiveness: Annotated[float, Field(ge=-1, lt=1)] = 0.5
    """Their vaccine's true effectiveness, as a fraction."""
    simulated_error: Annotated[float, Field(ge=0, lt=0.5)] = 0.1
    """How often a label is wrong in the simulated seasons."""
    simulated_seasons: Annotated[int, Field(ge=10, le=20_000)] = 1_000
    """How many seasons are simulated to test the correction."""

    @model_validator(mode="after")
    def _check_estimate(self) -> Self:
        if self.posts is None and (self.covariates or self.season):
            raise ValueError("covariates and season describe your own table: give it as posts")
        if (self.posts or self.validation) and not self.classifies:
            raise ValueError(
                f"classifier: an estimate needs a method that runs, and methods, encoders or llms leave out "
                f"{self.classifier}"
            )
        return self

    @property
    def classifies(self) -> bool:
        models = self.encoders if self.classifier == "encoder" else self.llms
        return bool(self.classifier and self.wants(self.classifier) and models)

    @property
    def prompting(self) -> dict[str, Any]:
        return super().prompting | {"examples": "per_label", "max_new_tokens": self.max_new_tokens}

    @property
    def rules(self) -> Rules:
        return Rules(self.protection_days, self.unknown_vaccination)

    @property
    def scenario(self) -> Scenario:
        return Scenario(
            self.simulated_authors, self.simulated_effectiveness, self.simulated_error, self.validation_size
        )

    def post_table(self) -> PostTable:
        if self.posts is None:
            return simulate_cohort(self.simulated_authors, self.simulated_effectiveness, self.seed)
        return read_post_table(self.posts, self.covariates, self.season, self.read_options)

    def check_inputs(self) -> list[str]:
        if not (self.posts or self.validation):
            return []
        table = self.post_table()
        if self.validation:
            read_sheet(self.validation, table.picked)
        at_hand = [corpus for corpus in self.corpora if corpus_status(corpus) != "missing"]
        datasets = map(self.load, at_hand[: None if self.classifier == "encoder" else self.llm_corpora])
        taught = {dataset.task for dataset in datasets if can_fill_cells(dataset.task, dataset.labels)}
        if untaught := [task for task in TASKS if task not in taught]:
            raise InputError(
                f"{self.classifier} runs on no corpus with both Currently labels of {untaught[0]}, so it cannot label "
                f"your posts. Add one to corpora, such as sample_{untaught[0]}; for an LLM, set llm_corpora to null."
            )
        return list(table.notes)

    def usage_of(self, method: str, llm: ModelSpec, fold: FoldSize) -> dict[str, int]:
        if method == "one_step" and fold.task != TEST:
            return {}
        strategy = {"shots": 0 if method.startswith("zero") else self.shots, "reasoning": not method.endswith("shot")}
        prompted = flu_prompted(fold.task, two_steps=method != "one_step", llm=llm, **self.prompting | strategy)
        return prompted.estimate(fold.train, fold.dev, fold.test, fold.words)

    def work(self, sizes: Sizes) -> Work:
        work = super().work(sizes)
        folds = {fold.task: fold for fold in self.llm_folds(sizes)}
        if self.classifies and self.classifier in self.prompted_methods and len(folds) == len(TASKS):
            for task, posts in self.post_table().picked.items():
                # The fit's own requests are counted already, so it is counted with the posts and without.
                for count, sign in ((len(posts), 1), (0, -1)):
                    usage = self.usage_of(str(self.classifier), self.llms[0], folds[task]._replace(test=count))
                    work.usage[self.llms[0]].update({name: sign * amount for name, amount in usage.items()})
        return work
