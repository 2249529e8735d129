"""What a run lacks and what it will cost, found without training, prompting or downloading anything."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import cycle

from healthposts.data import CATALOGUE, corpus_status
from healthposts.data.splits import Splits
from healthposts.errors import InputError
from healthposts.experiment.datasets import SAMPLE_FOR_TASK, Dataset, load_dataset
from healthposts.experiment.design import Design, named
from healthposts.experiment.params.common import Params
from healthposts.experiment.work import Work
from healthposts.llm import ModelSpec
from healthposts.methods.loading import read_saved
from healthposts.storage import cache_path
from healthposts.torch_support.hub import model_revision


@dataclass
class Plan:
    """`problems` would stop the run; `notices` would not. `usage` assumes that no reply is cached yet.

    `models` are the Hugging Face ids or folders that the run loads, local LLMs among them.
    """

    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    fits: int = 0
    models: list[str] = field(default_factory=list)
    usage: dict[ModelSpec, Counter[str]] = field(default_factory=dict)


def make_plan[P: Params](design: Design[P], params: P) -> Plan:
    try:
        plan = Plan(notices=design.check_inputs(params))
        datasets, splits = _corpora(design, params, plan)
        work = _work(design, params, datasets, splits) if splits or not params.corpora else Work()
    except InputError as error:
        return Plan(problems=[str(error)])
    if params.corpora and not splits and not plan.problems:
        plan.problems.append("No corpus is left to run on.")
    plan.fits, plan.usage = work.fits, dict(work.usage)
    llms = [name for llm in plan.usage if llm.is_local for name in (llm.model_id, llm.adapter) if name]
    plan.models = list(dict.fromkeys([*work.models, *llms]))
    for model in dict.fromkeys(work.models):
        try:
            model_revision(model)
        except InputError as error:
            plan.problems.append(str(error))
    for llm, usage in plan.usage.items():
        # A model's cached replies serve without a key, and after it is retired.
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


def _work[P: Params](design: Design[P], params: P, datasets: Mapping[str, Dataset], splits: Splits) -> Work:
    work = Work()
    for name, arm in design.wanted(params).items():
        posts, fitted = arm.posts(params, splits), set[object]()
        for corpus, split in posts.items():
            for each, method in named(name, arm.methods(params, datasets[corpus])).items():
                # Corpora that are pooled share the fit of each fold.
                folds = {(each, at, *sorted([corpus, *split.pooled_with])): fold for at, fold in enumerate(split.folds)}
                work.add_fits(method, [fold for key, fold in folds.items() if key not in fitted])
                fitted |= folds.keys()
        work.add(arm.other_work(params, datasets, posts))
    return work


def _corpora[P: Params](design: Design[P], params: P, plan: Plan) -> tuple[dict[str, Dataset], Splits]:
    """The corpora that methods can run on, and their splits. What is amiss with the others goes into the plan."""
    datasets, splits = {}, {}
    for corpus in params.corpora:
        status = corpus_status(corpus)
        if status == "missing":
            plan.notices.append(f"{corpus} was not found and will be skipped. {CATALOGUE[corpus].how_to_get()}")
        if status == "missing" or (corpus in CATALOGUE and CATALOGUE[corpus].masked):
            continue
        try:
            if status == "downloadable":
                plan.notices.append(f"{corpus} will be downloaded.")
                dataset = _stand_in(corpus, design.tasks[0], params.max_posts)
            else:
                dataset = design.load(params, corpus, design.tasks)
            splits[dataset.name] = split = design.split(params, dataset)
        except InputError as error:
            plan.problems.append(str(error))
        else:
            datasets[dataset.name] = dataset
            plan.notices += [f"{dataset.name}: {note}" for note in (*dataset.notes, *split.notes)]
    return datasets, splits


def _stand_in(corpus: str, task: str, max_posts: int | None) -> Dataset:
    """The bundled sample, repeated to the size of a corpus that is yet to be downloaded."""
    sample, size = load_dataset(SAMPLE_FOR_TASK[task], [task]), CATALOGUE[corpus].size or 0
    posts = [
        replace(post, id=str(number), text=f"{post.text} {number}", group=None, author=None, split=None)
        for number, post in zip(range(min(size, max_posts or size)), cycle(sample.posts), strict=False)
    ]
    return replace(sample, name=corpus, posts=posts, source=CATALOGUE[corpus], notes=())
