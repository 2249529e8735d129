"""The parameters of study 5. The defaults are the `demo` profile."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from healthposts.data import CATALOGUE
from healthposts.data.splits import Split
from healthposts.experiment.datasets import dataset_name
from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import LabelParams, Llms
from healthposts.experiment.params.schedule import OwnSchedule
from healthposts.experiment.params.values import as_list
from healthposts.experiment.params.work import FoldSize, Sizes, Work
from healthposts.llm import ModelSpec
from healthposts.methods.digit import DigitClassifier, load_digit_task
from healthposts.methods.prompted import Prompted, PromptedClassifier
from healthposts.prompting.embeddings import EMBEDDER
from healthposts.studies.llm_augmentation.augmenting import can_train, capped, dev_posts_for, short_posts, with_share
from healthposts.studies.llm_augmentation.grid import Design
from healthposts.studies.llm_augmentation.paraphrase_task import SLOTS, ParaphraseTask, Style, load_paraphrase_task
from healthposts.studies.llm_augmentation.paraphrases import Augmenter
from healthposts.studies.llm_augmentation.questions import ANY_CONDITION, Question, question_for
from healthposts.studies.llm_augmentation.reliability import CONSISTENCY_RUNS

Share = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=0, le=SLOTS)]
InOrder = AfterValidator(lambda values: sorted(set(values)))


class LlmAugmentation(LabelParams):
    notebook, tasks = "05_llm_augmentation", ("self_report",)
    classifiers: ClassVar[tuple[str, ...]] = ("zero_shot", "few_shot", "zero_shot_digit")
    prompted_methods = (*classifiers, "consistency", "llm_labels", "filter", "augmentation")

    corpora: Names = Field(default=["sample_self_report"], min_length=1)
    shots: PositiveInt = 4
    topic: str | None = None
    """What the prompt asks whether the writer has, for each corpus of self-reports that `questions` does not name."""
    questions: dict[str, Question] = Field(default={})
    """A topic or a task for each corpus, such as `{copd.csv: COPD, stopped.csv: {task: stopped.yaml}}`."""
    digit_template: str | None = None
    """The path of a Jinja file to use in place of the prompt that asks for 1 or 0."""
    consistency_posts: PositiveInt = 6
    """Training posts on which that prompt is repeated three times."""
    consistency_temperature: Annotated[float, Field(ge=0, le=2)] | None = 1.0
    """The temperature of those repeats; each model's own if unset."""

    annotator: Literal["zero_shot", "zero_shot_digit"] = "zero_shot"
    """The prompt with which an LLM annotates and filters: by its probability of Yes, or by writing 1 or 0."""
    annotated_posts: PositiveInt | None = 90
    """The most training posts of a fold that an LLM annotates or filters. A third as many development posts go too."""
    filter_recall: Share | None = 0.9
    """The share of the development posts labelled Yes that the filter must pass. If unset, it passes the LLM's Yes."""

    augmenters: Llms = Field(default=[ModelSpec(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct")])
    """The models that write new training posts, from the weakest to the strongest."""
    augmentation_style: Style = "single"
    """`list` asks for five numbered tweets in one reply. `single`, for small models, samples five replies."""
    augmentation_template: str | None = None
    """The path of a Jinja file to use in place of the augmenters' prompt."""
    paraphrase_tokens: PositiveInt = 60
    """The room in a reply for each new post. One that is cut short counts as malformed."""
    drift_below: Annotated[float, Field(ge=-1, le=1)] = 0.5
    """A new post is drifting if the cosine between its embedding and its source's is under this."""
    grid_corpora: PositiveInt | None = None
    """Run the augmentation grid on only this many corpora: the first that are at hand."""
    source_posts: PositiveInt | None = 24
    """The most training posts of a fold that the grid starts from. It gets a third as many development posts."""
    source_words: PositiveInt | None = 30
    """The grid leaves out posts of more words than this, test posts included."""
    grid_shares: Annotated[list[Share], BeforeValidator(as_list), Field(min_length=1), InOrder] = Field(
        default=[0.5, 1.0]
    )
    """The shares of those training posts to train on."""
    grid_counts: Annotated[list[Count], BeforeValidator(as_list), InOrder] = Field(default=[0, 5])
    """The numbers of new posts to add for each, up to 5. The grid always has 0."""
    grid_subsets: PositiveInt | None = 1
    """For each number, how many choices of that many posts out of the five are tried and averaged; all if unset."""
    grid_schedule: OwnSchedule | None = None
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

    def check_inputs(self) -> list[str]:
        names = [dataset_name(corpus) for corpus in self.corpora]
        vague = [name for name in names if self.question(name).topic == ANY_CONDITION != self.topic]
        advice = f"is asked about {ANY_CONDITION}. If its labels mean something else, set topic or questions."
        return [f"{name} {advice}" for name in vague if name not in CATALOGUE and self.llms]

    def question(self, corpus: str) -> Question:
        return question_for(corpus, self.questions, self.topic)

    def asked(self, corpus: str) -> dict[str, Any]:
        """The settings of a classifier that answers Yes or No about this corpus."""
        return self.prompting | self.question(corpus).model_dump()

    def digit_classifier(self, corpus: str, llm: ModelSpec) -> DigitClassifier:
        return DigitClassifier(llm=llm, template=self.digit_template, **self.question(corpus).model_dump())

    def repeaters(self, corpus: str) -> dict[str, DigitClassifier]:
        """The classifiers of the consistency check, by LLM."""
        warmth = {} if self.consistency_temperature is None else {"temperature": self.consistency_temperature}
        llms = _by_name(self.llms).items()
        return {name: self.digit_classifier(corpus, llm.model_copy(update=warmth)) for name, llm in llms}

    def annotators(self, corpus: str) -> dict[str, Prompted]:
        """The classifiers that annotate and filter, by LLM."""
        llms = _by_name(self.llms).items()
        if self.annotator == "zero_shot_digit":
            return {name: self.digit_classifier(corpus, llm) for name, llm in llms}
        return {name: PromptedClassifier(llm=llm, **self.asked(corpus)) for name, llm in llms}

    @property
    def paraphrase_task(self) -> ParaphraseTask:
        return load_paraphrase_task(self.augmentation_style, self.augmentation_template)

    @property
    def writers(self) -> list[Augmenter]:
        task, llms = self.paraphrase_task, _by_name(self.augmenters).items()
        return [Augmenter(name, llm, task, self.paraphrase_tokens, self.drift_below) for name, llm in llms]

    @property
    def design(self) -> Design:
        return Design(self.grid_shares, self.grid_counts, self.grid_subsets, self.seed)

    @property
    def grid_training(self) -> dict[str, Any]:
        return self.training_with(self.grid_schedule, min_steps=0)

    def for_analysis(self, method: str, splits: Mapping[str, Split]) -> dict[str, Split]:
        """The folds that `consistency`, `llm_labels` or `filter` gets: none, if it is left out."""
        names = list(splits)[: self.llm_corpora] if self.llms and self.wants(method) else []
        most = None if method == "consistency" else self.annotated_posts
        pools = {name: capped(splits[name], most, self.seed) for name in names}
        return self.for_llms(pools) if method == "filter" else pools

    def for_grid(self, splits: Mapping[str, Split]) -> tuple[dict[str, Split], list[str]]:
        """The folds that the grid starts from, and the corpora whose smallest fit would have too few posts."""
        usable, too_small = {}, []
        for name in self._grid_names(splits):
            split = capped(short_posts(splits[name], self.source_words), self.source_posts, self.seed)
            smallest = [with_share(fold, self.grid_shares[0], self.seed) for fold in split.folds]
            if all(map(can_train, smallest)) and all(fold.test for fold in smallest):
                usable[name] = split
            else:
                too_small.append(name)
        return usable, too_small

    def _grid_names(self, corpora: Iterable[str]) -> list[str]:
        return list(corpora)[: self.grid_corpora] if self.augmenters and self.wants("augmentation") else []

    def usage_of(self, method: str, llm: ModelSpec, fold: FoldSize) -> dict[str, int]:
        if method == "zero_shot_digit":
            return DigitClassifier(llm=llm, template=self.digit_template).estimate(0, 0, fold.test, fold.words)
        return super().usage_of(method, llm, fold) if method in self.classifiers else {}

    def work(self, sizes: Sizes) -> Work:
        work = super().work(sizes)
        for corpus in list(sizes)[: self.llm_corpora] if self.llms else ():
            self._add_annotating(work, corpus, sizes[corpus])
        for corpus in self._grid_names(sizes):
            self._add_grid(work, sizes[corpus])
        for llm in [llm for llm, usage in work.usage.items() if not usage["requests"]]:
            del work.usage[llm]
        return work

    def _add_annotating(self, work: Work, corpus: str, folds: Sequence[FoldSize]) -> None:
        """The classifier, the annotator and the filter share one prompt, so no post is paid for twice."""
        first, narrowed, most = folds[0], self.llm_folds({corpus: folds}), self.annotated_posts
        labelling, filtering = self.wants("llm_labels"), self.wants("filter")
        used = folds if labelling else narrowed if filtering else []
        pool = sum(min(f.train + f.dev, most + dev_posts_for(most)) if most else f.train + f.dev for f in used)
        tests = sum(fold.test for fold in narrowed)
        counted = tests * self.wants(self.annotator)
        new = min(pool + (tests if filtering else counted), first.train + first.dev + first.test) - counted
        repeats = CONSISTENCY_RUNS * min(self.consistency_posts, first.train) * self.wants("consistency")
        for llm, annotator in zip(self.llms, self.annotators(corpus).values(), strict=True):
            work.usage[llm].update(annotator.estimate(0, 0, new, first.words))
            work.usage[llm].update(self.digit_classifier(corpus, llm).estimate(0, 0, repeats, first.words))
        # The control on gold labels is the stored fit of the first section, unless its posts were cut down.
        control = bool(most and most < first.train) or not self.wants("encoder")
        work.fits += labelling * len(folds) * (1 + len(self.encoders)) * (len(self.llms) + control)
        work.fits += filtering * len(narrowed) * (len(self.llms) + (control and not labelling))
        work.models += self.encoders if labelling else self.encoders[:1] if filtering else []

    def _add_grid(self, work: Work, folds: Sequence[FoldSize]) -> None:
        first, writers = folds[0], self.writers
        sources = sum(min(fold.train, self.source_posts or fold.train) for fold in folds)
        sources = min(sources, first.train + first.dev + first.test)
        for writer in writers:
            work.usage[writer.llm].update(writer.estimate(sources, min(first.words, self.source_words or first.words)))
        subsets = self.design.points(1, [writer.name for writer in writers]).values()
        work.fits += len(folds) * len(self.grid_shares) * sum(map(len, subsets))
        work.models += [self.encoders[0], EMBEDDER]


def _by_name(llms: Sequence[ModelSpec]) -> dict[str, ModelSpec]:
    """One model can be listed twice, with other settings."""
    names = [llm.name for llm in llms]
    return {f"{llm.name}-{n}" if names.count(llm.name) > 1 else llm.name: llm for n, llm in enumerate(llms, 1)}
