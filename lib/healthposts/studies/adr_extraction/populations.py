"""The same posts seen another way: those with a span alone, several corpora as one, or each post as Yes or No."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from healthposts.data.splits import Fold, Split
from healthposts.experiment.datasets import Dataset
from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.posts import NO, YES, Post


def positives(runs: Sequence[Run]) -> list[Run]:
    """The runs on just the test posts that hold a span or, where the task is a label, are Yes."""
    return [run.only("positives", _has_span if run.dataset.has_spans else _is_yes) for run in runs]


def with_positive_tests(split: Split, subset: str) -> Split:
    """The same folds, tested on just the posts that hold a span."""
    return Split(split.name, [replace(f, test=[post for post in f.test if post.spans]) for f in split.folds], subset)


def as_yes_or_no(split: Split) -> Split:
    """The same folds for a classifier. A post with a span is Yes."""
    return replace(split, folds=[Fold(*map(_labelled, (fold.train, fold.dev, fold.test))) for fold in split.folds])


def run_as_yes_or_no(study: Study[Any], arms: Sequence[str]) -> list[Run]:
    """As `study.run`, for arms whose posts went through `as_yes_or_no`: they are scored and saved as labels."""
    with_spans = study.datasets
    study.datasets = {
        corpus: replace(dataset, posts=_labelled(dataset.posts), task="adr", labels=(YES, NO), has_spans=False)
        for corpus, dataset in with_spans.items()
    }
    try:
        return study.run(arms)
    finally:
        study.datasets = with_spans


def combined(runs: Sequence[Run]) -> list[Run]:
    """Each method's test posts pooled: over the corpora of tweets, and over all corpora, where there are several."""
    tweets = [run for run in runs if run.dataset.kind == "tweets"]
    return _pooled("all_tweets", tweets) + (_pooled("all_corpora", runs) if len(tweets) < len(runs) else [])


def _has_span(post: Post) -> bool:
    return bool(post.spans)


def _is_yes(post: Post) -> bool:
    return post.label == YES


def _labelled(posts: Sequence[Post]) -> list[Post]:
    return [replace(post, label=YES if post.spans or _is_yes(post) else NO) for post in posts]


def _pooled(name: str, runs: Sequence[Run]) -> list[Run]:
    """Only a method that ran on every corpus is pooled, so that all pooled runs share their posts."""
    by_method: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        by_method[run.name].append(run)
    corpora = len({run.corpus for run in runs})
    return [_as_one(name, own) for own in by_method.values() if len(own) == corpora > 1]


def _as_one(name: str, runs: Sequence[Run]) -> Run:
    # Two corpora may number their groups and authors alike.
    posts = [
        replace(
            post,
            group=post.group and f"{run.corpus} {post.group}",
            author=post.author and f"{run.corpus} {post.author}",
        )
        for run in runs
        for post in run.posts
    ]
    sample = next((run.dataset.source for run in runs if run.dataset.is_sample), None)
    labels = tuple(dict.fromkeys(label for run in runs for label in run.dataset.labels))
    return replace(
        runs[0],
        dataset=Dataset(name, posts, runs[0].dataset.task, labels, runs[0].dataset.has_spans, sample),
        split=f"pooled from {', '.join(run.corpus for run in runs)}",
        fits=[fit for run in runs for fit in run.fits],
        posts=posts,
        predictions=[prediction for run in runs for prediction in run.predictions],
        subset=max((run.subset for run in runs), key=lambda subset: len(subset or "")),
    )
