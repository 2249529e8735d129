"""The LLM as a high-recall filter: people label, and the encoder judges, only the posts that it lets through."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from healthposts.data.splits import Fold, Split
from healthposts.experiment.runs import Run
from healthposts.experiment.study import Study
from healthposts.posts import NO, YES, Post, Prediction
from healthposts.scores import score_labels
from healthposts.studies.llm_augmentation.annotation import ask, learnt_from
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.prompts import annotators
from healthposts.studies.llm_augmentation.smaller_folds import can_train
from healthposts.studies.llm_augmentation.unsaved import Trial, run_unsaved


@dataclass(frozen=True)
class Filtered:
    """`passed` has the posts of `whole` that got through. If `tuned`, gold labels set the threshold."""

    corpus: str
    llm: str
    whole: Split
    passed: Split
    tuned: bool
    usage: Mapping[str, int]

    @property
    def is_trainable(self) -> bool:
        return all(map(can_train, self.passed.folds))

    @property
    def passed_ids(self) -> set[str]:
        return {post.id for fold in self.passed.folds for post in fold.test}

    def row(self) -> dict[str, Any]:
        """The labels that one fold needs with and without the filter, on average, and what it does to test posts."""
        folds = list(zip(self.whole.folds, self.passed.folds, strict=True))
        before = sum(len(whole.train) + len(whole.dev) for whole, _ in folds)
        after = sum(len(passed.train) + len((whole if self.tuned else passed).dev) for whole, passed in folds)
        test, through = [post for whole, _ in folds for post in whole.test], self.passed_ids
        score = score_labels(test, [Prediction(post.id, YES if post.id in through else NO) for post in test])
        return {
            "corpus": self.corpus,
            "llm": self.llm,
            "labels_without": round(before / len(folds)),
            "labels_with": round(after / len(folds)),
            "labels_saved": 1 - after / before,
            "test_passed": len(through) / len(test),
            "recall": score.recall,
            "recall_interval": list(score.intervals()["recall"]),
            **self.usage,
        }


def filter_posts(study: Study[LlmAugmentation]) -> list[Filtered]:
    """Put every post of each corpus through each LLM's filter."""
    filtered, recall = [], study.params.filter_recall
    for corpus, split in study.posts_for("filter").items():
        for llm, annotator in annotators(study.params, corpus).items():
            answers, usage = ask(annotator, every_post(split), f"{corpus}, {llm} filters")
            passed = replace(split, folds=[passing(fold, answers, recall) for fold in split.folds])
            filtered.append(Filtered(corpus, llm, split, passed, recall is not None, usage))
    study.findings["filters"] = [each.row() for each in filtered]
    return filtered


def every_post(split: Split) -> list[Post]:
    return [*learnt_from(split), *(post for fold in split.folds for post in fold.test)]


def passing(fold: Fold, answers: Mapping[str, Prediction], recall: float | None) -> Fold:
    """The posts that reach the highest threshold that keeps this share of the development posts labelled Yes.

    Without a `recall`, those that the LLM calls Yes. A post with no usable answer always passes.
    """

    def score(post: Post) -> float:
        given = answers[post.id].score
        return 1 if given is None else given

    threshold = 0.5
    if recall is not None:
        wanted = sorted((score(post) for post in fold.dev if post.label == YES), reverse=True)
        threshold = wanted[math.ceil(recall * len(wanted)) - 1] if wanted else 0
    return Fold(*([post for post in part if score(post) >= threshold] for part in (fold.train, fold.dev, fold.test)))


def train_behind(study: Study[LlmAugmentation], filtered: Sequence[Filtered]) -> list[Run]:
    """Train on the posts that passed, if they have both labels. A test post that was stopped is labelled No."""
    usable = [each for each in filtered if each.is_trainable]
    trials = [
        Trial(f"encoder_filtered@{each.llm}", learner, each.corpus, _with_all_tests(each))
        for each in usable
        for learner in study.methods_of("filter", each.corpus).values()
    ]
    runs = []
    for each, run in zip(usable, run_unsaved(study, trials), strict=True):
        through = each.passed_ids
        final = [said if said.id in through else Prediction(said.id, NO, 0.0) for said in run.predictions]
        runs.append(replace(run, predictions=final))
    return runs


def _with_all_tests(filtered: Filtered) -> Split:
    pairs = zip(filtered.passed.folds, filtered.whole.folds, strict=True)
    return replace(filtered.whole, folds=[replace(passed, test=whole.test) for passed, whole in pairs])
