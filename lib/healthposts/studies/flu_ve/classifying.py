"""The study's fitted classifiers, put to work on a table of posts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from healthposts.data.splits import Fold
from healthposts.experiment import Run
from healthposts.experiment.fits import fit_in, read_fit
from healthposts.experiment.progress import showing_progress
from healthposts.posts import Post
from healthposts.studies.flu_ve.cohort import CURRENT, ByTask
from healthposts.studies.flu_ve.filters import TASKS


def can_fill_cells(task: str, labels: Collection[str]) -> bool:
    """A corpus with no unvaccinated writers, say, cannot teach a classifier for the table."""
    return set(CURRENT[task]) <= set(labels)


def choose_classifiers(runs: Sequence[Run], method: str | None) -> dict[str, Run]:
    """For each task, the method's first run that knows both labels of the table. Nothing, unless both have one."""
    able = [run for run in runs if run.family == method and can_fill_cells(run.dataset.task, run.dataset.labels)]
    first = {run.dataset.task: run for run in reversed(able)}
    return {task: first[task] for task in TASKS} if len(first) == len(TASKS) else {}


def classify(picked: ByTask, classifiers: Mapping[str, Run]) -> dict[str, list[Post]]:
    """Each task's posts with their predicted labels. The labels are stored beside the fit, for a rerun to find."""
    labelled: dict[str, list[Post]] = {task: [] for task in TASKS}
    for task, run in classifiers.items():
        folder = run.fits[0].model_folder.parent
        fold = Fold([], [], [Post(post.id, post.text, date=post.date) for post in picked[task]])
        with showing_progress(f"labelling {len(fold.test):,} posts for {task}"):
            fit_in(folder, run.method, fold)
        predictions = read_fit(folder, fold).predictions
        labelled[task] = [replace(post, label=said.label) for post, said in zip(picked[task], predictions, strict=True)]
    return labelled
