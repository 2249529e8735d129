"""The parameters of study 5. Their defaults stand in its notebook."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from healthposts.experiment.params.prompting import LabelParams, Llms
from healthposts.experiment.params.schedule import OwnSchedule
from healthposts.experiment.params.values import as_list
from healthposts.methods.digit import load_digit_task
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS, Style, load_paraphrase_task
from healthposts.studies.llm_augmentation.questions import Question

Share = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=0, le=SLOTS)]
InOrder = AfterValidator(lambda values: sorted(set(values)))


class LlmAugmentation(LabelParams):
    topic: str | None
    """What the prompt asks whether the writer has, for each corpus of self-reports that `questions` does not name."""
    questions: dict[str, Question]
    """A topic or a task for each corpus, such as `{copd.csv: COPD, stopped.csv: {task: stopped.yaml}}`."""
    digit_template: str | None
    """The path of a Jinja file to use in place of the prompt that asks for 1 or 0."""
    consistency_posts: PositiveInt
    """Training posts on which that prompt is repeated three times."""
    consistency_temperature: Annotated[float, Field(ge=0, le=2)] | None
    """The temperature of those repeats; each model's own if unset."""

    annotator: Literal["zero_shot", "zero_shot_digit"]
    """The prompt with which an LLM annotates and filters: by its probability of Yes, or by writing 1 or 0."""
    annotated_posts: PositiveInt | None
    """The most training posts of a fold that an LLM annotates or filters. A third as many development posts go too."""
    filter_recall: Share | None
    """The share of the development posts labelled Yes that the filter must pass. If unset, it passes the LLM's Yes."""

    augmenters: Llms
    """The models that paraphrase the training posts, from the weakest to the strongest."""
    augmentation_style: Style
    """`list` asks for five numbered tweets in one reply. `single`, for small models, samples five replies."""
    augmentation_template: str | None
    """The path of a Jinja file to use in place of the augmenters' prompt."""
    paraphrase_tokens: PositiveInt
    """The room in a reply for each paraphrase. One that is cut short counts as malformed."""
    drift_below: Annotated[float, Field(ge=-1, le=1)]
    """A paraphrase is drifting if the cosine between its embedding and its source's is under this."""
    grid_corpora: PositiveInt | None
    """Run the augmentation grid on only this many corpora: the first that are available."""
    source_posts: PositiveInt | None
    """The most training posts of a fold that the grid starts from. It gets a third as many development posts."""
    source_words: PositiveInt | None
    """The grid leaves out posts of more words than this, test posts included."""
    grid_shares: Annotated[list[Share], BeforeValidator(as_list), Field(min_length=1), InOrder]
    """The shares of those training posts to train on."""
    grid_counts: Annotated[list[Count], BeforeValidator(as_list), InOrder]
    """The numbers of paraphrases to add for each, up to 5. The grid always has 0."""
    grid_subsets: PositiveInt | None
    """For each number, how many choices out of the five paraphrases are tried and averaged; all if unset."""
    grid_schedule: OwnSchedule | None
    """Training settings that differ for the grid, as `{min_steps: 100}`. It does not take the study's `min_steps`."""

    @model_validator(mode="after")
    def _check_study(self) -> Self:
        if not any(self.grid_counts):
            raise ValueError("grid_counts: give at least one number from 1 to 5")
        if not self.encoders:
            raise ValueError("encoders: name at least one. To train none, leave them out through methods.")
        load_paraphrase_task(self.augmentation_style, self.augmentation_template)
        load_digit_task("self_report", self.digit_template)
        return self
