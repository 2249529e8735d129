"""Study 5's methods: what each is, how it is built from the parameters, and which posts it gets."""

from healthposts.data import CATALOGUE
from healthposts.data.splits import Splits
from healthposts.experiment import Arm, Design
from healthposts.experiment.datasets import dataset_name
from healthposts.experiment.setup import first_corpora, for_llms, training
from healthposts.methods import EncoderClassifier, Method, SameLabel, Svm
from healthposts.studies.llm_augmentation import work
from healthposts.studies.llm_augmentation.grid import ORIGINALS, REPETITION, grid_posts
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.prompts import digit_prompt, yes_no_prompt
from healthposts.studies.llm_augmentation.questions import ANY_CONDITION, question_for
from healthposts.studies.llm_augmentation.smaller_folds import capped


def encoders(params: LlmAugmentation) -> list[Method]:
    return [EncoderClassifier(model=name, **training(params)) for name in params.encoders]


def llm_corpora(params: LlmAugmentation, splits: Splits) -> Splits:
    return first_corpora(splits, params.llm_corpora if params.llms else 0)


def to_annotate(params: LlmAugmentation, splits: Splits) -> Splits:
    chosen = llm_corpora(params, splits)
    return {name: capped(split, params.annotated_posts, params.seed) for name, split in chosen.items()}


def vague_questions(params: LlmAugmentation) -> list[str]:
    names = [dataset_name(corpus) for corpus in params.corpora]
    topics = {name: question_for(name, params.questions, params.topic).topic for name in names}
    vague = [name for name, topic in topics.items() if topic == ANY_CONDITION != params.topic]
    advice = f"is asked about {ANY_CONDITION}. If its labels mean something else, set topic or questions."
    return [f"{name} {advice}" for name in vague if name not in CATALOGUE and params.llms]


ARMS: dict[str, Arm[LlmAugmentation]] = {
    "always_yes": Arm(
        "always Yes", "The trivial baseline: it flags every post.", lambda params, dataset: SameLabel(), trivial=True
    ),
    "svm": Arm(
        "SVM", "A support vector machine on TF-IDF phrases of one to four words.", lambda params, dataset: Svm()
    ),
    "encoder": Arm(
        "fine-tuned encoder",
        "A pretrained encoder such as RoBERTa, with all its weights trained on the labels.",
        lambda params, dataset: encoders(params),
    ),
    "zero_shot_digit": Arm(
        "1-or-0 prompt",
        "The paper's classifier: an LLM is shown no example, and writes 1 or 0.",
        lambda params, dataset: [digit_prompt(params, dataset.name, llm) for llm in params.llms],
        for_llms,
    ),
    "zero_shot": Arm(
        "zero-shot prompt",
        "An LLM is shown no example, and its probability of Yes is read.",
        lambda params, dataset: [yes_no_prompt(params, dataset.name, llm) for llm in params.llms],
        for_llms,
    ),
    "few_shot": Arm(
        "few-shot prompt",
        "The same, after a few solved examples.",
        lambda params, dataset: [yes_no_prompt(params, dataset.name, llm, params.shots) for llm in params.llms],
        for_llms,
    ),
    "consistency": Arm(
        "consistency check",
        "The 1-or-0 prompt, three times on the same training posts.",
        posts=llm_corpora,
        other_work=work.of_consistency,
    ),
    # The methods of the next two are their controls, which learn from gold labels alone.
    "llm_labels": Arm(
        "LLM as annotator",
        "The SVM and the encoders learn from an LLM's labels, and from gold labels for the same posts.",
        lambda params, dataset: {"svm_gold_labels": Svm(), "encoder_gold_labels": encoders(params)},
        to_annotate,
        other_work=work.of_annotator,
        analysis=True,
    ),
    "filter": Arm(
        "LLM as filter",
        "People label, and an encoder judges, only the posts that an LLM lets through.",
        lambda params, dataset: {"encoder_unfiltered": encoders(params)[0]},
        lambda params, splits: for_llms(params, to_annotate(params, splits)),
        other_work=work.of_filter,
        analysis=True,
    ),
    "augmentation": Arm(
        "encoder with paraphrases",
        "The paper's proposal: an encoder learns from labelled posts and an LLM's paraphrases of them.",
        posts=grid_posts,
        other_work=work.of_grid,
    ),
}

DESIGN = Design(
    notebook="05_llm_augmentation",
    params=LlmAugmentation,
    tasks=("self_report",),
    arms=ARMS,
    paper_methods=("augmentation",),
    other_titles={
        "zero_shot_digit_or_0": "1-or-0 prompt, other replies as 0",
        "svm_gold_labels": "SVM on gold labels",
        "svm_llm_labels": "SVM on an LLM's labels",
        "encoder_gold_labels": "encoder on gold labels",
        "encoder_llm_labels": "encoder on an LLM's labels",
        "encoder_unfiltered": "encoder with no filter",
        "encoder_filtered": "encoder behind a filter",
        ORIGINALS: "encoder on the sources alone",
        REPETITION: "encoder with plain copies",
    },
    check_inputs=vague_questions,
)
