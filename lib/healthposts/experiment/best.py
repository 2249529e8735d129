"""Choosing among methods on development posts, so that the winner's test score is an honest one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from healthposts.data.splits import Split, make_split
from healthposts.experiment.datasets import SAMPLE_FOR_TASK, load_dataset
from healthposts.experiment.engine import Job, fit_all
from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.methods import Method
from healthposts.methods.committee import VOTERS, Committee
from healthposts.posts import Post
from healthposts.scores import Match

# The development F1 of a run's fit in one fold, or None if it is no rival.
Judge = Callable[[Run, int], float | None]


def as_fitted(run: Run, fold: int) -> float | None:
    """The F1 that the method itself measured. A baseline has none, nor has one that trained on those posts."""
    return run.fits[fold].details.get("dev_f1")


def dev_f1_on(splits: Mapping[str, Split], match: Match = "exact", keep: Callable[[Post], object] = bool) -> Judge:
    """The F1 on those of the corpus's development posts that pass `keep`, or on all if none does."""

    def judge(run: Run, fold: int) -> float | None:
        if not run.fits[fold].details.keys() & {"dev_f1", "chosen_f1"}:
            return None
        dev = splits[run.corpus].folds[fold].dev
        return run.applied_to(list(filter(keep, dev)) or dev, fold).score(match).f1

    return judge


def best_on_development(runs: Sequence[Run], judge: Judge = as_fitted) -> list[Run]:
    """For each corpus a run named "best": in each fold, the first fit with the highest development F1."""
    chosen = []
    for corpus in dict.fromkeys(run.corpus for run in runs):
        own = [run for run in runs if run.corpus == corpus]
        folds = [[(run, f1) for run in own if (f1 := judge(run, fold)) is not None] for fold in range(len(own[0].fits))]
        if all(folds):
            winners = [max(rivals, key=lambda rival: rival[1]) for rivals in folds]
            fits = [run.fits[fold] for fold, (run, _) in enumerate(winners)]
            predictions = [prediction for fit in fits for prediction in fit.predictions]
            choices = [(run.name, f1) for run, f1 in winners]
            chosen.append(replace(winners[0][0], name="best", fits=fits, predictions=predictions, choices=choices))
    return chosen


def run_committees(
    study: Study[Any], name: str, runs: Sequence[Run], splits: Mapping[str, Split], **rule: Any
) -> list[Run]:
    """For each corpus, a `Committee` whose candidates are the taggers among `runs`. It needs at least two."""
    committees = []
    for corpus, split in splits.items():
        candidates = {run.name: run.method for run in runs if run.corpus == corpus and run.method.kind in VOTERS}
        if len(candidates) > 1:
            committee = Committee.model_validate({"candidates": candidates, **rule})
            committees += study.run({name: committee}, {corpus: split})
    return committees


def fall_back_on_sample(study: Study[Any], name: str, method: Method) -> None:
    """If every corpus is case reports, have `method` trained on the bundled sample and saved as models/best.

    Small as it is, the sample teaches far more about patients' wording. `name` is the method's in `methods`.
    """
    if study.best or not study.params.wants(name) or not any(run.knows_only_case_reports for run in study.runs):
        return
    task = study.runs[0].dataset.task
    sample = load_dataset(SAMPLE_FOR_TASK[task], [task])
    split = make_split(sample.posts, seed=study.params.seed)
    (fit,) = fit_all([Job(f"{sample.name}, {name}, for models/best", method, split.folds[0])], "local", None)
    run = Run(name, method, sample, split.name, [fit], split.folds[0].test, fit.predictions, titles=study.design.titles)
    study.keep_as_best(run, "because this run's other models know only case reports, and fail on patients' own words")
