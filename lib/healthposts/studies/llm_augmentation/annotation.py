"""The LLM as annotator: its labels take the place of the corpus's in the training and the development posts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from healthposts.data.splits import Fold, Split
from healthposts.experiment.progress import showing_progress
from healthposts.experiment.runs import Run, split_name
from healthposts.experiment.study import Study
from healthposts.methods.prompted import Prompted
from healthposts.posts import NO, YES, Post, Prediction
from healthposts.scores import score_labels
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.prompts import annotators
from healthposts.studies.llm_augmentation.smaller_folds import can_train
from healthposts.studies.llm_augmentation.unsaved import Trial, run_unsaved


@dataclass(frozen=True)
class Annotation:
    """`gold` has the corpus's labels and `split` the LLM's, on the same posts. Test posts keep the corpus's in both."""

    corpus: str
    llm: str
    gold: Split
    split: Split
    answers: Mapping[str, Prediction]
    usage: Mapping[str, int]

    @property
    def is_trainable(self) -> bool:
        return all(map(can_train, self.split.folds))

    def row(self) -> dict[str, Any]:
        """How well the labels agree with the corpus's. A post counts once, as the first fold to use it has it."""
        gold, given = (learnt_from(split) for split in (self.gold, self.split))
        score = score_labels(gold, given)
        return {
            "corpus": self.corpus,
            "llm": self.llm,
            "posts": len(gold),
            "gold_yes": fmean(post.label == YES for post in gold),
            "llm_yes": fmean(post.label == YES for post in given),
            **{rate: getattr(score, rate) for rate in ("precision", "recall", "f1")},
            "unusable": sum(self.answers[post.id].label is None for post in gold),
            **self.usage,
        }


def annotate(study: Study[LlmAugmentation]) -> list[Annotation]:
    """Have each LLM label the training and development posts of each corpus."""
    annotations = []
    for corpus, split in study.posts_for("llm_labels").items():
        for llm, annotator in annotators(study.params, corpus).items():
            answers, usage = ask(annotator, learnt_from(split), f"{corpus}, {llm} annotates")
            relabelled = replace(split, folds=[relabel(fold, answers) for fold in split.folds])
            annotations.append(Annotation(corpus, llm, split, relabelled, answers, usage))
    study.findings["annotations"] = [annotation.row() for annotation in annotations]
    return annotations


def train_on_annotations(study: Study[LlmAugmentation], annotations: Sequence[Annotation]) -> list[Run]:
    """Train what the gold labels trained on each LLM's labels, unless it gave all the posts of a fold the same one."""
    trials = []
    for each in (annotation for annotation in annotations if annotation.is_trainable):
        for control, learner in study.methods_of("llm_labels", each.corpus).items():
            family, model = split_name(control)
            name = "@".join(filter(None, (family.replace("gold", "llm"), each.llm, model)))
            trials.append(Trial(name, learner, each.corpus, each.split))
    return run_unsaved(study, trials)


def ask(annotator: Prompted, posts: Sequence[Post], heading: str) -> tuple[dict[str, Prediction], dict[str, int]]:
    """Each post's answer by its id, and what they cost. The LLM is fitted on nothing, so it sees no label."""
    with showing_progress(heading):
        answers = annotator.fit([], []).predict([_without_gold(post) for post in posts])
    return {answer.id: answer for answer in answers}, annotator.usage()


def relabel(fold: Fold, answers: Mapping[str, Prediction]) -> Fold:
    """The fold with the LLM's labels in place of the gold ones. The test posts keep theirs."""
    scores = [score for post in fold.train if (score := answers[post.id].score) is not None]
    # A digit is its own label. For probabilities, the mean undoes a small model's lean to one side.
    threshold = fmean(scores) if len(set(scores)) > 1 else 0.5

    def labelled(posts: Sequence[Post]) -> list[Post]:
        says_yes = {post.id for post in posts if (answers[post.id].score or 0) > threshold}
        return [replace(_without_gold(post), label=YES if post.id in says_yes else NO) for post in posts]

    return Fold(labelled(fold.train), labelled(fold.dev), fold.test)


def learnt_from(split: Split) -> list[Post]:
    """Each post that some fold trains or makes its choices on, once."""
    posts: dict[str, Post] = {}
    for fold in split.folds:
        for post in (*fold.train, *fold.dev):
            posts.setdefault(post.id, post)
    return list(posts.values())


def _without_gold(post: Post) -> Post:
    return Post(post.id, post.text, group=post.group, author=post.author, date=post.date)
