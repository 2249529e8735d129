"""Study 1's methods: what each is, how it is built from the parameters, and which posts it gets."""

from healthposts.data.splits import Fold, Splits
from healthposts.experiment import Arm, Design
from healthposts.experiment.work import Work
from healthposts.methods import Probe, ReasoningClassifier, SameLabel, Svm
from healthposts.prompting.embeddings import EMBEDDER
from healthposts.prompting.rationales import TEACHER_EXAMPLES, TEACHER_TOKENS
from healthposts.studies.adr_detection import builders, transfer
from healthposts.studies.adr_detection.builders import encoders, other_counts, prompts, students
from healthposts.studies.adr_detection.params import AdrDetection
from healthposts.studies.adr_detection.splits import first_with_groups, for_prompts, for_tuning, grouped, small
from healthposts.studies.adr_detection.worksheet import read_worksheet
from healthposts.torch_support.hub import needs_own_code

TUNED = ("cot_tuned", "tuned_one_instruction", "tuned_no_cot", "plain_tuned")


def explaining(params: AdrDetection, splits: Splits, per_fold: int | None = None, *, clustered: bool = False) -> Work:
    """The teacher's work on all training posts, or on `per_fold` of them. It explains a post once for all folds."""
    work = Work(models=[EMBEDDER] if clustered and splits else [])
    if params.teacher:
        teacher = ReasoningClassifier(llm=params.teacher, shots=len(TEACHER_EXAMPLES), max_new_tokens=TEACHER_TOKENS)
        for split in splits.values():
            posts = {post.text: post for fold in split.folds for post in fold.train}
            explained = list(posts.values())[: per_fold and per_fold * len(split.folds)]
            work.add_fits(teacher, [Fold(TEACHER_EXAMPLES, [], explained)])
    return work


def check_inputs(params: AdrDetection) -> list[str]:
    read_worksheet(params.worksheet)
    skipped = filter(needs_own_code, params.backbones if any(map(params.wants, TUNED)) else ())
    return [f"{name} runs only with code of its own, which is never executed. It is skipped." for name in skipped]


ARMS: dict[str, Arm[AdrDetection]] = {
    "always_yes": Arm(
        "always Yes", "The trivial baseline: it flags every post.", lambda params, _: SameLabel(), trivial=True
    ),
    "svm": Arm("SVM", "A support vector machine on TF-IDF phrases of one to four words.", lambda params, _: Svm()),
    "encoder": Arm(
        "fine-tuned encoder",
        "A pretrained encoder such as BERT, with all its weights trained on the labels.",
        builders.encoders_with_larger,
    ),
    "pooled": Arm(
        "pooled encoder",
        "Ours: the encoder, trained on all corpora at once, and on their marked words as well as their labels.",
        lambda params, _: builders.guided(params),
        lambda params, splits: transfer.pooled(splits, params.pooled_posts, params.seed),
        other_work=lambda params, _, splits: Work(
            fits=len(builders.guided(params)) * len(transfer.to_leave_out(splits))
        ),
    ),
    "probe": Arm(
        "linear probe",
        "Ours: a logistic regression on the hidden states of a frozen LLM.",
        lambda params, _: [Probe(model=name) for name in params.probed_models],
        small,
    ),
    "cot_tuned": Arm(
        "QLoRA with chain of thought",
        "The paper's LLaMA-DetectionADR: an LLM fine-tuned on several instructions to reason, then answer.",
        lambda params, _: students(params),
        for_tuning,
        other_work=lambda params, _, splits: explaining(params, splits),
    ),
    "tuned_one_instruction": Arm(
        "QLoRA, one instruction",
        "QLoRA with chain of thought, but with a single instruction.",
        lambda params, _: students(params, one_instruction=True)[:1],
        for_tuning,
        other_work=lambda params, _, splits: Work() if params.wants("cot_tuned") else explaining(params, splits),
    ),
    "tuned_no_cot": Arm(
        "QLoRA, no rationales",
        "QLoRA with several instructions, and the label alone as the answer.",
        lambda params, _: students(params, reasoning=False)[:1],
        for_tuning,
    ),
    "plain_tuned": Arm(
        "plain QLoRA",
        "QLoRA with a single instruction, and the label alone as the answer.",
        lambda params, _: students(params, reasoning=False, one_instruction=True),
        for_tuning,
    ),
    "svm_same_posts": Arm(
        "SVM on QLoRA's posts",
        "The SVM, trained on just the posts that QLoRA got.",
        lambda params, _: Svm(),
        for_tuning,
    ),
    "encoder_same_posts": Arm(
        "encoder on QLoRA's posts",
        "The encoder, fine-tuned on just the posts that QLoRA got.",
        lambda params, _: encoders(params),
        for_tuning,
    ),
    "zero_shot": Arm(
        "zero-shot prompt",
        "An LLM that is told the task and shown no example.",
        lambda params, _: prompts(params, 0),
        for_prompts,
    ),
    "few_shot": Arm(
        "few-shot prompt",
        "An LLM that is shown a few random posts with their labels.",
        lambda params, _: prompts(params, params.shots),
        for_prompts,
    ),
    "clustered_cot": Arm(
        "clustered chain-of-thought prompt",
        "The paper's DetectionADRGPT: an LLM that is shown the central post of each k-means cluster, with a rationale.",
        lambda params, _: prompts(params, params.shots, reasoning=True),
        for_prompts,
        other_work=lambda params, _, splits: explaining(params, splits, params.shots, clustered=True),
    ),
    "clustered_no_cot": Arm(
        "clustered prompt, no rationales",
        "The central post of each cluster, with its label alone.",
        lambda params, _: prompts(params, params.shots),
        for_prompts,
        other_work=lambda params, _, splits: (
            Work() if params.wants("clustered_cot") else explaining(params, splits, params.shots, clustered=True)
        ),
    ),
    "random_cot": Arm(
        "chain of thought, random examples",
        "A chain-of-thought prompt whose examples are drawn at random.",
        lambda params, _: prompts(params, params.shots, reasoning=True),
        for_prompts,
        other_work=lambda params, _, splits: explaining(params, splits, params.shots),
    ),
    "zero_shot_cot": Arm(
        "chain of thought, no examples",
        "An LLM that is asked to reason first, and shown no example.",
        lambda params, _: prompts(params, 0, reasoning=True),
        for_prompts,
    ),
    "clusters": Arm(
        "other number of clusters",
        "The clustered chain-of-thought prompt, with fewer or more clusters.",
        lambda params, _: builders.with_clusters(params, *other_counts(params)),
        for_prompts,
        other_work=lambda params, _, splits: explaining(params, splits, sum(other_counts(params)), clustered=True),
    ),
    "random_folds": Arm(
        "random folds",
        "The SVM and the encoder again, on folds drawn at random as the paper's are.",
        lambda params, _: {
            name: each for name, each in (("svm", [Svm()]), ("encoder", encoders(params))) if params.wants(name)
        },
        first_with_groups,
        analysis=True,
    ),
}

DESIGN = Design(
    notebook="01_adr_detection",
    params=AdrDetection,
    tasks=("adr",),
    arms=ARMS,
    paper_methods=("cot_tuned", "clustered_cot"),
    split=grouped,
    check_inputs=check_inputs,
)
