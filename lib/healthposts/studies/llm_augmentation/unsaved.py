"""Runs on altered training posts. There can be thousands, so an encoder's weights are not kept."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from healthposts.data.splits import Split
from healthposts.errors import InputError
from healthposts.experiment.engine import Job, fit_all
from healthposts.experiment.fits import fit_folder, is_finished
from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.methods import EncoderClassifier, Method


class UnsavedEncoder(EncoderClassifier):
    """Trains as `EncoderClassifier` does, and saves no weights."""

    kind = "unsaved_encoder"

    def _save_state(self, folder: Path) -> None:
        pass

    def _load_state(self, folder: Path) -> None:
        raise InputError(f"{folder} records a fit whose weights were not kept, so it cannot label posts.")


class Trial(NamedTuple):
    """A run that is yet to be made."""

    name: str
    method: Method
    corpus: str
    split: Split


def run_unsaved(study: Study[Any], trials: Sequence[Trial]) -> list[Run]:
    """A run for each trial. All their folds go to the engine at once, so that Ray can spread them."""
    jobs = [
        Job(f"{corpus}, {name} ({number} of {len(trials)})", _without_weights(method), fold)
        for number, (name, method, corpus, split) in enumerate(trials, 1)
        for fold in split.folds
    ]
    for _, method, fold in jobs:
        # Without weights, the only way to predict other test posts is to train again.
        if isinstance(method, UnsavedEncoder) and not is_finished(folder := fit_folder(method, fold), fold):
            shutil.rmtree(folder, ignore_errors=True)
    finished = iter(fit_all(jobs, study.params.engine, study.params.ray_address))
    runs = []
    for name, method, corpus, split in trials:
        fits = [next(finished) for _ in split.folds]
        posts = [post for fold in split.folds for post in fold.test]
        predictions = [prediction for fit in fits for prediction in fit.predictions]
        dataset, titles = study.datasets[corpus], study.design.titles
        runs.append(Run(name, method, dataset, split.name, fits, posts, predictions, split.subset, titles=titles))
    return runs


def _without_weights(method: Method) -> Method:
    return UnsavedEncoder(**method.model_dump()) if isinstance(method, EncoderClassifier) else method
