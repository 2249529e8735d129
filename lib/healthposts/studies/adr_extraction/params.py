"""The parameters of study 2. The defaults are the `demo` profile."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from healthposts.data.splits import Split
from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import Llms, SpanParams
from healthposts.experiment.params.schedule import OwnSchedule
from healthposts.experiment.params.work import Sizes, Work
from healthposts.experiment.span_types import marked_types
from healthposts.llm import ModelSpec
from healthposts.methods.prompted import PromptedClassifier
from healthposts.prompting.matcher import MATCHER_MODEL, PhraseMatcher
from healthposts.studies.adr_extraction.populations import with_positive_tests

PROMPTS = ("zero_shot", "few_shot", "chain_of_thought")
FEWEST_DECOYS = 300


class AdrExtraction(SpanParams):
    notebook, tasks = "02_adr_extraction", ("adr_spans",)
    trained_methods = ("bilstm", "tagger", "positives_tagger", "committee", "positives_committee", "decoy")
    prompted_methods = (*PROMPTS, "detection")

    corpora: Names = Field(default=["sample_adr"], min_length=1)
    epochs: PositiveInt = 6
    shots: PositiveInt = 3

    positives_corpora: PositiveInt | None = None
    """Train `positives_tagger` on only this many corpora: the first that are at hand."""
    positives_encoders: Names | None = None
    """The encoders of `positives_tagger`; `encoders` if unset."""
    positives_schedule: OwnSchedule | None = None
    """Training settings that differ for those encoders, as `{learning_rate: 5.0e-5, epochs: 3}`."""
    llm_population: Literal["all", "positives"] = "all"
    """Which test posts the extraction prompts are drawn from: all, or as in the paper those with a reaction."""
    reasoning_shots: NonNegativeInt = 3
    """Examples in the chain-of-thought prompt. A small model needs some to keep to the format."""
    reasoning_tokens: PositiveInt = 96
    """The longest chain-of-thought reply."""
    matcher_model: str = MATCHER_MODEL
    """The encoder whose vectors the phrase matcher compares."""
    matcher_threshold: Annotated[float, Field(ge=0, le=1)] = 0.8
    """The cosine that a sub-phrase must exceed to match."""
    detection_llms: Llms | None = None
    """The models that are asked whether a post reports a reaction; `llms` if unset, and none if `llms` is empty."""
    detection_posts: PositiveInt | None = 12
    """Test posts for detection, with and without a reaction; all if unset."""
    calibration_posts: NonNegativeInt = 0
    """Development posts on which the detector's decision is calibrated; 0 for none."""

    @property
    def positives_training(self) -> dict[str, Any]:
        return self.training_with(self.positives_schedule)

    @property
    def matcher(self) -> PhraseMatcher:
        return PhraseMatcher(model=self.matcher_model, threshold=self.matcher_threshold)

    @property
    def detectors(self) -> list[ModelSpec]:
        """The models of `detection`, if it runs."""
        chosen = self.llms if self.detection_llms is None else self.detection_llms
        return chosen if self.llms and self.wants("detection") else []

    def shots_of(self, method: str) -> dict[str, Any]:
        """What sets one extraction prompt apart from the others."""
        if method == "chain_of_thought":
            return {"shots": self.reasoning_shots, "reasoning": True, "max_new_tokens": self.reasoning_tokens}
        return super().shots_of(method)

    def for_positives_tagger(self, splits: Mapping[str, Split]) -> dict[str, Split]:
        return dict(list(splits.items())[: self.positives_corpora])

    def for_llms(self, splits: Mapping[str, Split]) -> dict[str, Split]:
        if self.llm_population == "positives":
            splits = {name: with_positive_tests(split, "llm_posts") for name, split in splits.items()}
        return super().for_llms(splits)

    def for_decoys(self, splits: Mapping[str, Split]) -> dict[str, Split]:
        """The test posts of `for_llms`, and more where those are too few to measure a share."""
        more = self.llm_posts and max(self.llm_posts, FEWEST_DECOYS)
        return self.model_copy(update={"llm_posts": more}).for_llms(splits)

    def for_detectors(self, splits: Mapping[str, Split]) -> dict[str, Split]:
        """The corpus and test posts of `detection`; none if no model is to be asked, or no corpus marks only ADRs."""
        types = {name: marked_types(split.folds[0].train).values() for name, split in splits.items()}
        corpus = _detection_corpus(types)
        return (
            {corpus: splits[corpus].with_test_sample(self.detection_posts, self.seed)}
            if corpus and self.detectors
            else {}
        )

    def work(self, sizes: Sizes) -> Work:
        work, folds = Work(), [len(each) for each in sizes.values()]
        candidates = [0] * len(folds)
        for method, encoders, corpora in (
            ("tagger", self.encoders, None),
            ("positives_tagger", self.positives_encoders or self.encoders, self.positives_corpora),
        ):
            if self.wants(method):
                work.fits += len(encoders) * sum(folds[:corpora])
                work.models += encoders
                candidates[:corpora] = [count + len(encoders) for count in candidates[:corpora]]
        committees = self.wants("committee") + self.wants("positives_committee")
        work.fits += committees * sum(own for own, count in zip(folds, candidates, strict=True) if count > 1)
        work.fits += sum(folds) * self.wants("bilstm")
        prompts = [(method, llm) for method in filter(self.wants, PROMPTS) for llm in self.llms]
        work.models += [self.matcher_model] if prompts or self.wants("decoy") else []
        for method, llm in prompts:
            for fold in self.llm_folds(sizes):
                work.usage[llm].update(self.usage_of(method, llm, fold))
        definitions = {name: own[0].definition for name, own in sizes.items()}
        corpus = _detection_corpus({name: each.labels if each else ["ADR"] for name, each in definitions.items()})
        for llm in self.detectors if corpus else ():
            detector = PromptedClassifier(llm=llm, calibration_posts=self.calibration_posts)
            for fold in self.model_copy(update={"llm_posts": self.detection_posts}).llm_folds({corpus: sizes[corpus]}):
                work.usage[llm].update(detector.estimate(fold.train, fold.dev, fold.test, fold.words))
        return work


def _detection_corpus(types: Mapping[str, Collection[str]]) -> str:
    """The paper's, or else the first, of those in which a span means a reaction. Empty if there is none."""
    names = [name for name, own in types.items() if set(own) <= {"ADR"}]
    return "ade" if "ade" in names else next(iter(names), "")
