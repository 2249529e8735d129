"""The study's fitted classifiers, put to work on a table of posts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from healthposts.experiment import Dataset, Run
from healthposts.posts import Post
from healthposts.studies.flu_ve.cohort import CURRENT, ByTask
from healthposts.studies.flu_ve.filters import TASKS


def can_fill_cells(dataset: Dataset) -> bool:
    """A corpus with no unvaccinated writers, say, cannot teach a classifier for the table."""
    return set(CURRENT[dataset.task]) <= set(dataset.labels)


def choose_classifiers(runs: Sequence[Run], method: str | None) -> dict[str, Run]:
    """For each task, the method's first run that knows both labels of the table. Nothing, unless both have one."""
    able = [run for run in runs if run.family == method and can_fill_cells(run.dataset)]
    first = {run.dataset.task: run for run in reversed(able)}
    return {task: first[task] for task in TASKS} if len(first) == len(TASKS) else {}


def classify(picked: ByTask, classifiers: Mapping[str, Run]) -> dict[str, list[Post]]:
    """Each task's posts with their predicted labels. The labels are cached beside the fit, for a rerun to find."""
    labelled: dict[str, list[Post]] = {task: [] for task in TASKS}
    for task, run in classifiers.items():
        predictions = run.applied_to([Post(post.id, post.text, date=post.date) for post in picked[task]]).predictions
        labelled[task] = [replace(post, label=said.label) for post, said in zip(picked[task], predictions, strict=True)]
    return labelled
