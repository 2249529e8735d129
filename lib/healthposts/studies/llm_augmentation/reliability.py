"""How far a score or an answer can be relied on: its spread over folds, off-format replies, and repeated prompts."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

from healthposts.data.splits import sample_posts
from healthposts.experiment.progress import showing_progress
from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.methods.digit import DigitClassifier
from healthposts.posts import NO
from healthposts.scores import Score, score_labels
from healthposts.scores.score import RATES
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.prompts import repeaters

CONSISTENCY_RUNS = 3


def fold_scores(run: Run) -> list[Score]:
    """The score of each fold that has test posts in this run."""
    said = {prediction.id: prediction for prediction in run.predictions}
    tested = ({prediction.id for prediction in fit.predictions} for fit in run.fits)
    folds = ([post for post in run.posts if post.id in ids] for ids in tested)
    return [score_labels(posts, [said[post.id] for post in posts]) for posts in folds if posts]


def mean_and_sd(values: Sequence[float]) -> dict[str, float | None]:
    """The sample standard deviation, which one value does not have."""
    return {"mean": fmean(values), "sd": stdev(values) if len(values) > 1 else None}


def over_folds(study: Study[LlmAugmentation], runs: Sequence[Run]) -> list[dict[str, Any]]:
    """The paper's summary of each run: the mean and SD of each rate over folds."""
    rows = []
    for run in runs:
        scores = fold_scores(run)
        rates = {rate: mean_and_sd([getattr(score, rate) for score in scores]) for rate in RATES}
        rows.append({"corpus": run.corpus, "method": run.name, "subset": run.subset, "folds": len(scores), **rates})
    study.findings["over_folds"] = rows
    return rows


def off_format_as_no(runs: Sequence[Run]) -> list[Run]:
    """The runs of the paper's classifier, scored as the paper scores them: any reply but 1 or 0 is a 0."""
    return [
        replace(
            run,
            name=run.name.replace(run.family, f"{run.family}_or_0", 1),
            predictions=[replace(said, label=said.label or NO) for said in run.predictions],
        )
        for run in runs
        if isinstance(run.method, DigitClassifier)
    ]


def off_format(study: Study[LlmAugmentation], runs: Sequence[Run]) -> list[dict[str, Any]]:
    """How often the paper's classifier wrote neither 1 nor 0, and its F1 with those replies as wrong and as 0."""
    written = [run for run in runs if isinstance(run.method, DigitClassifier)]
    rows = [
        {
            "corpus": run.corpus,
            "llm": run.method.pretrained,
            "posts": len(run.posts),
            "off_format": run.score().failed / len(run.posts),
            "f1_as_wrong": run.score().f1,
            "f1_as_0": lenient.score().f1,
        }
        for run, lenient in zip(written, off_format_as_no(written), strict=True)
    ]
    study.findings["off_format"] = rows
    return rows


def check_consistency(study: Study[LlmAugmentation]) -> list[dict[str, Any]]:
    """Ask three times about some training posts, and count those whose answer never changes."""
    params, rows = study.params, []
    for corpus, split in study.posts_for("consistency").items():
        posts = sample_posts(split.folds[0].train, params.consistency_posts, params.seed)
        for llm, classifier in repeaters(params, corpus).items():
            classifier.fit([], [])
            with showing_progress(f"{corpus}, {llm} answers {CONSISTENCY_RUNS} times"):
                runs = [classifier.predict(posts, repeat) for repeat in range(1, CONSISTENCY_RUNS + 1)]
            answers = [[said.label for said in of_post] for of_post in zip(*runs, strict=True)]
            rows.append(
                {
                    "corpus": corpus,
                    "llm": llm,
                    "temperature": classifier.llm.temperature,
                    "posts": len(posts),
                    "consistent": sum(None not in labels and len(set(labels)) == 1 for labels in answers),
                    "off_format": fmean(label is None for labels in answers for label in labels),
                    **classifier.usage(),
                }
            )
    study.findings["consistency"] = rows
    return rows
