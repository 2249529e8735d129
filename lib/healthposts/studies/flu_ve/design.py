"""Study 4's methods: what each is, how it is built from the parameters, and which posts it gets."""

from collections.abc import Mapping
from statistics import fmean

from healthposts.data import corpus_status
from healthposts.data.splits import Splits
from healthposts.errors import InputError
from healthposts.experiment import Arm, Dataset, Design
from healthposts.experiment.setup import for_llms, load_labelled, training
from healthposts.experiment.work import Work
from healthposts.methods import Method, PromptedClassifier, SameLabel
from healthposts.methods.dated import DatedEncoder
from healthposts.methods.two_step import TwoStepEncoder, flu_prompted
from healthposts.prompting.flu_rationales import with_rationales
from healthposts.studies.flu_ve.classifying import can_fill_cells
from healthposts.studies.flu_ve.filters import TASKS, TEST
from healthposts.studies.flu_ve.params import FluVe
from healthposts.studies.flu_ve.post_table import PostTable, read_post_table
from healthposts.studies.flu_ve.sheets import read_sheet
from healthposts.studies.flu_ve.simulated_cohort import simulate_cohort

STRATEGIES = ("zero_shot", "few_shot", "zero_shot_cot", "few_shot_cot")


def encoders(params: FluVe, dataset: Dataset) -> list[Method]:
    encoder = TwoStepEncoder if dataset.task == TEST else DatedEncoder
    return [encoder(model=model, **training(params)) for model in params.encoders]


def prompted(name: str, title: str, about: str) -> Arm[FluVe]:
    """An arm that prompts each of `llms`. Its name says whether it shows examples, reasons and takes two steps."""

    def methods(params: FluVe, dataset: Dataset) -> list[PromptedClassifier]:
        if name == "one_step" and dataset.task != TEST:
            return []
        settings = params.model_dump(include={"seed", "calibration_posts", "max_new_tokens"}) | {
            "shots": 0 if name.startswith("zero_shot") else params.shots,
            "reasoning": name not in ("zero_shot", "few_shot"),
            "examples": "per_label",
            "template": params.prompt_template,
        }
        return [flu_prompted(dataset.task, two_steps=name != "one_step", llm=llm, **settings) for llm in params.llms]

    def labelling(params: FluVe, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
        """The requests for the posts of an estimate, if this is the `classifier`."""
        work = Work()
        teachers = {datasets[each].task: each for each in reversed(list(splits)) if can_fill_cells(datasets[each])}
        if params.classifier == name and params.llms and len(teachers) == len(TASKS):
            for task, posts in post_table(params).picked.items():
                method, fold = methods(params, datasets[teachers[task]])[0], splits[teachers[task]].folds[0]
                words = fmean([len(post.text.split()) for post in posts] or [0])
                # Calibration is counted with the fit.
                both, fit = (method.estimate(len(fold.train), len(fold.dev), n, words) for n in (len(posts), 0))
                work.add_usage(method.llm, {key: amount - fit.get(key, 0) for key, amount in both.items()})
        return work

    return Arm(title, about, methods, with_examples, other_work=labelling)


def with_examples(params: FluVe, splits: Splits) -> Splits:
    """The posts that prompted methods get. Their training posts are the candidate examples, each with a rationale."""
    return {name: with_rationales(split, params.shots) for name, split in for_llms(params, splits).items()}


def post_table(params: FluVe) -> PostTable:
    """The posts to estimate effectiveness from: the user's, or else a simulated cohort's."""
    if params.posts is None:
        return simulate_cohort(params.simulated_authors, params.simulated_effectiveness, params.seed)
    return read_post_table(params.posts, params.covariates, params.season, params.read_options)


def check_inputs(params: FluVe) -> list[str]:
    """Whatever would spoil an estimate from the user's files is refused before any work."""
    if not (params.posts or params.validation):
        return []
    table = post_table(params)
    if params.validation:
        read_sheet(params.validation, table.picked)
    available = [corpus for corpus in params.corpora if corpus_status(corpus) != "missing"]
    used = available[: None if params.classifier == "encoder" else params.llm_corpora]
    taught = {each.task for each in (load_labelled(params, corpus, TASKS) for corpus in used) if can_fill_cells(each)}
    if untaught := [task for task in TASKS if task not in taught]:
        raise InputError(
            f"{params.classifier} runs on no corpus with both Currently labels of {untaught[0]}, so it cannot label "
            f"your posts. Add one to corpora, such as sample_{untaught[0]}; for an LLM, set llm_corpora to null."
        )
    return list(table.notes)


PROMPTS = {
    "zero_shot": ("zero-shot prompt", "An LLM that is told the labels and the date, and shown no example."),
    "few_shot": ("few-shot prompt", "The same LLM, shown examples of each label."),
    "zero_shot_cot": ("zero-shot chain of thought", "The LLM reasons before it answers, without examples."),
    "few_shot_cot": ("few-shot chain of thought", "The paper's method: the examples show their reasoning too."),
    "one_step": ("one-step chain of thought", "The paper's method with one prompt for a test result, and not two."),
}
ARMS: dict[str, Arm[FluVe]] = {
    "majority": Arm(
        "commonest label",
        "The trivial baseline: every post gets the label that is commonest in training.",
        lambda params, dataset: SameLabel(),
        trivial=True,
    ),
    "encoder": Arm("fine-tuned encoder", "A pretrained encoder such as BERT, trained on the labels.", encoders),
    **{name: prompted(name, title, about) for name, (title, about) in PROMPTS.items()},
}

DESIGN = Design(
    notebook="04_flu_ve",
    params=FluVe,
    tasks=TASKS,
    arms=ARMS,
    paper_methods=("few_shot_cot",),
    check_inputs=check_inputs,
)
