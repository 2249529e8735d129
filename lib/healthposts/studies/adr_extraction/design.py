"""Study 2's methods: what each is, how it is built from the parameters, and which posts it gets."""

from collections.abc import Mapping
from typing import Any

from healthposts.data.splits import Splits
from healthposts.experiment import Arm, Dataset, Design
from healthposts.experiment.design import named
from healthposts.experiment.setup import first_corpora, for_llms, load_marked, split_marked, training
from healthposts.experiment.span_types import marked_types
from healthposts.experiment.work import Work
from healthposts.methods import (
    BiLstmTagger,
    Decoy,
    EncoderTagger,
    Lexicon,
    MatchedTagger,
    Method,
    PositivesTagger,
    PromptedClassifier,
    SameLabel,
    WholePost,
)
from healthposts.prompting.matcher import PhraseMatcher
from healthposts.studies.adr_extraction.params import AdrExtraction
from healthposts.studies.adr_extraction.populations import as_yes_or_no, with_positive_tests

PROMPTS = ("zero_shot", "few_shot", "chain_of_thought")
FEWEST_DECOYS = 300


def taggers(params: AdrExtraction) -> list[Method]:
    return [EncoderTagger(model=name, **training(params)) for name in params.encoders]


def positives_taggers(params: AdrExtraction) -> list[Method]:
    settings = training(params, params.positives_schedule)
    return [PositivesTagger(model=name, **settings) for name in params.positives_encoders or params.encoders]


def committee_work(params: AdrExtraction, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
    """A committee is formed from the taggers that ran, wherever there are at least two."""
    voters = [
        corpus
        for name in filter(params.wants, ("tagger", "positives_tagger"))
        for corpus in ARMS[name].posts(params, splits)
        for _ in named(name, ARMS[name].methods(params, datasets[corpus]))
    ]
    return Work(fits=sum(len(split.folds) for corpus, split in splits.items() if voters.count(corpus) > 1))


def phrase_matcher(params: AdrExtraction, special_tokens: bool = True) -> PhraseMatcher:
    return PhraseMatcher(model=params.matcher_model, threshold=params.matcher_threshold, special_tokens=special_tokens)


def prompts(params: AdrExtraction, dataset: Dataset, **own: Any) -> list[Method]:
    settings = params.model_dump(include={"seed", "max_new_tokens"}) | {"examples": "per_label"} | own
    task, template, matcher = dataset.prompt_task, params.prompt_template, phrase_matcher(params)
    return [MatchedTagger(llm=llm, task=task, template=template, matcher=matcher, **settings) for llm in params.llms]


def decoys(params: AdrExtraction) -> dict[str, Method]:
    matchers = {"decoy": phrase_matcher(params), "decoy_words_only": phrase_matcher(params, special_tokens=False)}
    return {name: Decoy(matcher=matcher, seed=params.seed) for name, matcher in matchers.items()}


def detectors(params: AdrExtraction) -> list[Method]:
    llms = params.detection_llms if params.llms and params.detection_llms is not None else params.llms
    return [PromptedClassifier(llm=llm, calibration_posts=params.calibration_posts, seed=params.seed) for llm in llms]


def for_prompts(params: AdrExtraction, splits: Splits) -> Splits:
    if params.llm_population == "positives":
        splits = {corpus: with_positive_tests(split, "llm_posts") for corpus, split in splits.items()}
    return for_llms(params, splits)


def for_decoys(params: AdrExtraction, splits: Splits) -> Splits:
    """The prompts' test posts, and more where those are too few to measure a share."""
    more = params.llm_posts and max(params.llm_posts, FEWEST_DECOYS)
    return for_prompts(params.model_copy(update={"llm_posts": more}), splits)


def for_detection(params: AdrExtraction, splits: Splits) -> Splits:
    """The paper's corpus, or else the first in which every span is a reaction. None if no model is to be asked."""
    fitting = [name for name, split in splits.items() if set(marked_types(split.folds[0].train).values()) <= {"ADR"}]
    if not (fitting and params.wants("detection") and detectors(params)):
        return {}
    corpus = "ade" if "ade" in fitting else fitting[0]
    return {corpus: as_yes_or_no(splits[corpus].with_test_sample(params.detection_posts, params.seed))}


ARMS: dict[str, Arm[AdrExtraction]] = {
    "zero_shot": Arm(
        "zero-shot prompt",
        "The paper's: an LLM is asked to copy out the reactions, and the phrase matcher finds them in the post.",
        lambda params, dataset: prompts(params, dataset, shots=0),
        for_prompts,
    ),
    "few_shot": Arm(
        "few-shot prompt",
        "The paper's: the same, after a few solved examples.",
        lambda params, dataset: prompts(params, dataset, shots=params.shots),
        for_prompts,
    ),
    "chain_of_thought": Arm(
        "chain-of-thought prompt",
        "The paper's: the same, with steps to reason through before the answer.",
        lambda params, dataset: prompts(
            params, dataset, shots=params.reasoning_shots, reasoning=True, max_new_tokens=params.reasoning_tokens
        ),
        for_prompts,
    ),
    "decoy": Arm(
        "decoy",
        "A control for the phrase matcher: it names a reaction that the post does not contain.",
        lambda params, dataset: decoys(params),
        for_decoys,
        analysis=True,
    ),
    "whole_post": Arm(
        "whole post",
        "A trivial baseline: it marks all of every post as one reaction.",
        lambda params, dataset: WholePost(),
        trivial=True,
    ),
    "lexicon": Arm(
        "lexicon",
        "A trivial baseline: it marks the phrases that were marked in the training posts.",
        lambda params, dataset: Lexicon(),
        trivial=True,
    ),
    "bilstm": Arm(
        "BiLSTM",
        "A recurrent network that tags each word, trained from scratch.",
        lambda params, dataset: BiLstmTagger(seed=params.seed),
    ),
    "tagger": Arm(
        "encoder",
        "A pretrained encoder such as BERT, fine-tuned to tag each word.",
        lambda params, dataset: taggers(params),
    ),
    "positives_tagger": Arm(
        "encoder for positives",
        "The same, fine-tuned only on posts that hold a reaction.",
        lambda params, dataset: positives_taggers(params),
        lambda params, splits: first_corpora(splits, params.positives_corpora),
    ),
    "committee": Arm("committee", "Ours: the encoders vote on each word.", other_work=committee_work),
    "positives_committee": Arm(
        "committee for positives",
        "The same, with its members chosen on posts that hold a reaction.",
        other_work=committee_work,
    ),
    "detection": Arm(
        "detection prompt",
        "The paper's second task: an LLM says whether a post reports a reaction at all.",
        lambda params, dataset: detectors(params),
        for_detection,
    ),
    "always_yes": Arm(
        "always Yes",
        "The trivial baseline for detection: it flags every post.",
        lambda params, dataset: SameLabel(),
        for_detection,
        trivial=True,
    ),
}

DESIGN = Design(
    notebook="02_adr_extraction",
    params=AdrExtraction,
    tasks=("adr_spans",),
    arms=ARMS,
    paper_methods=PROMPTS,
    other_titles={"decoy_words_only": "decoy, without special tokens"},
    load=load_marked,
    split=split_marked,
)
