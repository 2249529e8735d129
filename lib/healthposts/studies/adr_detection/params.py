"""The parameters of study 1. The defaults are the `demo` profile."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from healthposts.data.splits import Split, link_posts, map_training, sample_posts
from healthposts.experiment import Dataset, load_dataset
from healthposts.experiment.datasets import with_extra_training
from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import LabelParams
from healthposts.experiment.params.schedule import OwnSchedule, ScheduledModel
from healthposts.experiment.params.values import as_list
from healthposts.experiment.params.work import FoldSize, Sizes, Work
from healthposts.llm import ModelSpec
from healthposts.methods.classifier import EncoderClassifier
from healthposts.methods.reasoning import ReasoningClassifier
from healthposts.methods.tuned import DEFAULT_BACKBONE, INSTRUCTIONS
from healthposts.posts import Post
from healthposts.prompting.embeddings import EMBEDDER
from healthposts.prompting.rationales import TEACHER_EXAMPLES, TEACHER_TOKENS
from healthposts.studies.adr_detection.resplit import random_split
from healthposts.studies.adr_detection.transfer import FEWEST_TO_LEAVE_OUT
from healthposts.studies.adr_detection.worksheet import read_worksheet
from healthposts.torch_support.hub import needs_own_code

OURS = ("pooled", "probe")
ON_EVERY_BACKBONE = ("cot_tuned", "plain_tuned")
ABLATIONS = ("tuned_no_cot", "tuned_one_instruction")
SAME_POSTS = ("svm_same_posts", "encoder_same_posts")
TUNED_TO_REASON = ("cot_tuned", "tuned_one_instruction")
CLUSTERED = ("clustered_cot", "clustered_no_cot", "clusters")


class AdrDetection(LabelParams):
    notebook, tasks = "01_adr_detection", ("adr",)
    trained_methods = ("svm", "encoder", *OURS, *ON_EVERY_BACKBONE, *ABLATIONS, *SAME_POSTS, "random_folds")
    prompted_methods = ("zero_shot", "few_shot", *CLUSTERED, "random_cot", "zero_shot_cot")

    corpora: Names = Field(default=["sample_adr"], min_length=1)
    extra_training: Names = Field(default=[])
    """Files of labelled posts, such as a filled-in review file, to add to the training posts of every fold."""
    shots: PositiveInt = 5

    pooled_posts: PositiveInt | None = 2000
    """The most training posts that `pooled` takes from each corpus after the first; all if unset."""
    pooled_schedule: OwnSchedule | None = None
    """Training settings that differ for `pooled`, as `{learning_rate: 1.5e-4}`."""
    probed_models: Names = Field(default=["google/flan-t5-small"])
    """Hugging Face ids or folders of the LLMs whose inner states `probe` reads."""
    larger_encoder: ScheduledModel | None = None
    """One more `encoder`, for small corpora only, as `{model: ID, learning_rate: 2.0e-5, epochs: 4}`."""
    small_corpus: PositiveInt | None = 1000
    """`probe` and `larger_encoder` are slow, and leave out a corpus with more training posts than this, if set."""

    backbones: Names = Field(default=[DEFAULT_BACKBONE])
    """Hugging Face ids or folders of the LLMs to fine-tune. The ablations use the first."""
    instructions: Annotated[list[str], Field(min_length=1)] = Field(default=list(INSTRUCTIONS))
    """The wordings that are put before a post in fine-tuning. The single-instruction methods use the first."""
    teacher: ModelSpec | None = None
    """The LLM that explains training labels. If unset, rationales are made from the gold spans."""
    tuning_posts: PositiveInt | None = 24
    """Training posts for a fine-tuned LLM; all if unset."""
    tuning_dev_posts: PositiveInt | None = 4
    """Development posts on which its epoch is chosen; all if unset."""
    tuning_epochs: PositiveInt = 1
    """Its passes over the training posts."""
    tuning_rate: PositiveFloat = 2e-3
    """Its peak learning rate."""
    tuning_batch_size: PositiveInt = 3
    """Its posts per update."""
    tuning_precision: Literal["4bit", "full"] = "4bit"
    """How its frozen weights are held: `4bit` is QLoRA, and `full` is plain LoRA."""
    tuning_temperature: Annotated[float, Field(ge=0, le=2)] = 0.0
    """The temperature at which it answers."""
    lora_rank: PositiveInt = 16
    """The rank of its adapters. Their alpha is twice this."""
    lora_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.05
    """Dropout before its adapters."""

    cluster_counts: Annotated[list[PositiveInt], BeforeValidator(as_list)] = Field(default=[3, 5, 8])
    """The numbers of clusters to compare with `shots`."""
    worksheet: str | None = None
    """A filled-in worksheet, whose rationales and labels the chain-of-thought prompts then show."""
    max_new_tokens: PositiveInt = 48
    """The longest reply to a chain-of-thought prompt."""

    @property
    def pooled_training(self) -> dict[str, Any]:
        return self.training_with(self.pooled_schedule)

    @property
    def larger_encoders(self) -> list[EncoderClassifier]:
        """The method that `larger_encoder` asks for, if any."""
        larger = self.larger_encoder
        return [EncoderClassifier(model=larger.model, **self.training_with(larger))] if larger else []

    @property
    def tuning(self) -> dict[str, Any]:
        """The settings of a fine-tuned LLM."""
        return {
            "instructions": self.instructions,
            "epochs": self.tuning_epochs,
            "learning_rate": self.tuning_rate,
            "batch_size": self.tuning_batch_size,
            "precision": self.tuning_precision,
            "temperature": self.tuning_temperature,
            "rank": self.lora_rank,
            "alpha": 2 * self.lora_rank,
            "dropout": self.lora_dropout,
            "max_tokens": self.max_tokens,
            "seed": self.seed,
        }

    @property
    def reasoning(self) -> dict[str, Any]:
        """The settings that the chain-of-thought prompts share."""
        return self.prompting | {"max_new_tokens": self.max_new_tokens}

    @property
    def usable_backbones(self) -> list[str]:
        return [name for name in self.backbones if not needs_own_code(name)] if self._wants_tuning else []

    @property
    def other_counts(self) -> list[int]:
        return sorted(set(self.cluster_counts) - {self.shots}) if self.wants("clusters") else []

    def split(self, dataset: Dataset) -> Split:
        return with_extra_training(super().split(dataset), self._extra_files())

    def small(self, splits: Mapping[str, Split]) -> dict[str, Split]:
        return {name: split for name, split in splits.items() if self._is_small(len(split.folds[0].train))}

    def for_tuning(self, splits: Mapping[str, Split], reasoning: bool = False) -> dict[str, Split]:
        """The posts that the fine-tuned LLMs get; with `reasoning`, none unless one is to learn rationales."""
        if not self.backbones or (reasoning and not any(map(self.wants, TUNED_TO_REASON))):
            return {}
        train, dev = (
            partial(sample_posts, size=size, seed=self.seed) for size in (self.tuning_posts, self.tuning_dev_posts)
        )
        return map_training(self.for_llms(splits), train, dev)

    def for_prompts(self, splits: Mapping[str, Split], *methods: str) -> dict[str, Split]:
        """As `for_llms`, but nothing unless one of these methods is to run, so no teacher is paid in vain."""
        return self.for_llms(splits) if self.llms and any(map(self.wants, methods)) else {}

    def cut_at_random(self, data: Mapping[str, Dataset]) -> dict[str, Split]:
        """The paper's kind of split, for the first corpus whose posts come in groups and have no official split."""
        for name, dataset in data.items():
            posts = dataset.posts
            if len(set(link_posts(posts))) < len(posts) and not any(post.split for post in posts):
                return {
                    name: with_extra_training(random_split(posts, self.folds_for(name), self.seed), self._extra_files())
                }
        return {}

    def written(self) -> list[Post]:
        return read_worksheet(self.worksheet) if self.worksheet else []

    def check_inputs(self) -> list[str]:
        self.written()
        skipped = set(self.backbones) - set(self.usable_backbones) if self._wants_tuning else ()
        return [f"{name} runs only with code of its own, which is never executed. It is skipped." for name in skipped]

    def work(self, sizes: Sizes) -> Work:
        work = super(AdrDetection, self.model_copy(update={"methods": self._plain_methods})).work(sizes)
        folds, backbones = self.llm_folds(sizes), self.usable_backbones
        models = dict.fromkeys(ON_EVERY_BACKBONE, backbones) | dict.fromkeys(ABLATIONS, backbones[:1])
        if self.backbones:
            models |= {"svm_same_posts": [""], "encoder_same_posts": self.encoders}
        for method in filter(self.wants, models):
            work.fits += len(folds) * len(models[method])
            work.models += filter(None, models[method])
        if self.wants("pooled") and self.encoders and sizes:
            work.fits += max(map(len, sizes.values())) + len(sizes) * (len(sizes) >= FEWEST_TO_LEAVE_OUT)
            work.models += self.encoders[:1]
        if small := sum(len(own) for own in sizes.values() if self._is_small(own[0].train)):
            larger = [each.model for each in self.larger_encoders if self.wants("encoder")]
            slow = self.wants("probe") * self.probed_models + larger
            work.fits += small * len(slow)
            work.models += slow
        if self.wants("random_folds"):
            each = self.wants("svm") + self.wants("encoder") * len(self.encoders)
            work.fits += each * len(next(iter(sizes.values()), ()))
        if self.llms and any(map(self.wants, CLUSTERED)):
            work.models.append(EMBEDDER)
        counts = {"clustered_cot": [self.shots], "random_cot": [self.shots], "zero_shot_cot": [0]}
        shots = [count for method in filter(self.wants, counts) for count in counts[method]] + self.other_counts
        for count, llm, fold in product(shots, self.llms, folds):
            reasoner = ReasoningClassifier(llm=llm, shots=count, **self.reasoning)
            work.usage[llm].update(reasoner.estimate(fold.train, fold.dev, fold.test, fold.words))
        for corpus in list(sizes)[: self.llm_corpora] if self.teacher else ():
            self._add_teacher(work, self.llm_folds({corpus: sizes[corpus]}), sum(shots) * bool(self.llms))
        return work

    @property
    def _plain_methods(self) -> list[str]:
        return list(filter(self.wants, ("svm", "encoder", "zero_shot", "few_shot", "clustered_no_cot")))

    @property
    def _wants_tuning(self) -> bool:
        return any(map(self.wants, ON_EVERY_BACKBONE + ABLATIONS))

    def _extra_files(self) -> list[Dataset]:
        return [load_dataset(file, self.tasks) for file in self.extra_training]

    def _is_small(self, training_posts: int) -> bool:
        return training_posts <= (self.small_corpus or training_posts)

    def _add_teacher(self, work: Work, folds: list[FoldSize], examples: int) -> None:
        """A post is explained once, however many folds train on it."""
        assert self.teacher is not None
        tunes, first = bool(self.backbones) and any(map(self.wants, TUNED_TO_REASON)), folds[0]
        needed = sum(examples + tunes * min(fold.train, self.tuning_posts or fold.train) for fold in folds)
        if posts := min(needed, first.train + first.dev + first.test):
            shots = len(TEACHER_EXAMPLES)
            teacher = ReasoningClassifier(llm=self.teacher, shots=shots, max_new_tokens=TEACHER_TOKENS)
            work.usage[self.teacher].update(teacher.estimate(shots, 0, posts, first.words))
