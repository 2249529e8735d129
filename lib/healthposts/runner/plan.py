"""What a run lacks and what it will cost, found without training, prompting or downloading anything."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean

from healthposts.data import CATALOGUE, corpus_status
from healthposts.errors import InputError
from healthposts.experiment.datasets import dataset_name
from healthposts.experiment.params.common import Params
from healthposts.experiment.params.work import FoldSize
from healthposts.llm import ModelSpec
from healthposts.methods.loading import read_saved
from healthposts.storage import cache_path
from healthposts.torch_support.hub import model_revision

USUAL_WORDS = 30


@dataclass
class Plan:
    """`problems` would stop the run; `notices` would not. `usage` assumes that no reply is stored yet.

    `models` are the Hugging Face ids or folders that the run loads, local LLMs among them.
    """

    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    fits: int = 0
    models: list[str] = field(default_factory=list)
    usage: dict[ModelSpec, Counter[str]] = field(default_factory=dict)


def make_plan(params: Params) -> Plan:
    try:
        plan = Plan(notices=params.check_inputs())
    except InputError as error:
        return Plan(problems=[str(error)])
    sizes = {dataset_name(corpus): folds for corpus in params.corpora if (folds := _fold_sizes(params, corpus, plan))}
    if not sizes and not plan.problems:
        plan.problems.append("No corpus is left to run on.")
    work = params.work(sizes)
    plan.fits, plan.usage = work.fits, dict(work.usage)
    llms = [name for llm in plan.usage if llm.is_local for name in (llm.model_id, llm.adapter) if name]
    plan.models = list(dict.fromkeys([*work.models, *llms]))
    for model in dict.fromkeys(work.models):
        try:
            model_revision(model)
        except InputError as error:
            plan.problems.append(str(error))
    for llm, usage in plan.usage.items():
        # A model's stored replies serve without a key, and after it is retired.
        (plan.notices if _has_answered(llm) else plan.problems).extend(llm.problems())
        plan.notices += llm.notices()
        if llm.request_budget is not None and usage["requests"] > llm.request_budget:
            plan.notices.append(
                f"{llm.name} stops at {llm.request_budget:,} requests, with its replies kept. "
                f"To go further in one run, write it as {{model: '{llm.model}', max_requests: N}}."
            )
    return plan


def _has_answered(llm: ModelSpec) -> bool:
    if llm.is_local:
        return False
    saved = (read_saved(folder) for folder in cache_path().glob("fits/prompted_*/model"))
    return any(record["settings"]["llm"]["model"] == llm.model for record in saved)


def _fold_sizes(params: Params, corpus: str, plan: Plan) -> list[FoldSize]:
    status = corpus_status(corpus)
    if status == "missing":
        plan.notices.append(f"{corpus} is not at hand and will be skipped. {CATALOGUE[corpus].how_to_get()}")
    if status == "missing" or (corpus in CATALOGUE and CATALOGUE[corpus].masked):
        return []
    if status == "downloadable":
        plan.notices.append(f"{corpus} will be downloaded.")
        posts = CATALOGUE[corpus].size or 0
        fifth = min(posts, params.max_posts or posts) // 5
        return [FoldSize(params.tasks[0], 3 * fifth, fifth, fifth, USUAL_WORDS)] * params.folds_for(corpus)
    try:
        dataset = params.load(corpus)
        split = params.split(dataset)
    except InputError as error:
        plan.problems.append(str(error))
        return []
    plan.notices += [f"{dataset.name}: {note}" for note in (*dataset.notes, *split.notes)]
    words = fmean(len(post.text.split()) for post in dataset.posts)
    return [
        FoldSize(dataset.task, len(fold.train), len(fold.dev), len(fold.test), words, dataset.definition)
        for fold in split.folds
    ]
