"""A flu test result in two steps: what the outcome was, and then whether it was in this season."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self, cast

from pydantic import PrivateAttr

from healthposts.errors import InputError
from healthposts.methods.base import Method
from healthposts.methods.dated import DatedEncoder
from healthposts.methods.encoder import EncoderMethod
from healthposts.methods.integrity import read_saved
from healthposts.methods.prompted import PromptedClassifier
from healthposts.methods.reasoning import ReasoningClassifier
from healthposts.posts import NO, YES, Post, Prediction
from healthposts.prompting.flu_rationales import FLU_DEFINITIONS
from healthposts.scores import score_labels

OTHER = "Other"
STEPS = ("outcome", "season")
STEP_LABELS = {
    "Currently-Positive": ("Positive", YES),
    "Currently-Negative": ("Negative", YES),
    "Previously-Positive": ("Positive", NO),
    "Previously-Negative": ("Negative", NO),
    OTHER: (OTHER, OTHER),
}
JOINED = {answers: label for label, answers in STEP_LABELS.items()}


def for_step(posts: Sequence[Post], step: str) -> list[Post]:
    """The posts with the label, and any rationale, that belongs to one step."""
    if stray := next((post for post in posts if post.label not in STEP_LABELS), None):
        raise InputError(f"Post {stray.id} has the label {stray.label!r}; two steps need {', '.join(STEP_LABELS)}.")
    at, rationale = STEPS.index(step), f"{step}_rationale"
    return [
        replace(post, label=STEP_LABELS[str(post.label)][at], extra={"rationale": post.extra.get(rationale)})
        for post in posts
    ]


def join_steps(outcome: Prediction, season: Prediction) -> Prediction:
    """Other in either step is Other. Short of that, a step that failed fails the post."""
    reply = "\n\n".join(step.reply for step in (outcome, season) if step.reply) or None
    for step in (outcome, season):
        if step.label == OTHER:
            return replace(step, reply=reply)
    for step in (outcome, season):
        if step.error:
            return Prediction(outcome.id, reply=step.reply and reply, error=step.error)
    label = JOINED[str(outcome.label), str(season.label)]  # ("Positive", "Yes") is Currently-Positive
    score = None if outcome.score is None or season.score is None else outcome.score * season.score
    return Prediction(outcome.id, label, score, reply=reply)


class TwoSteps(Method):
    """A classifier for each step. Both read every post, as in the paper."""

    _fitted_steps: dict[str, Method] = PrivateAttr(default_factory=dict)

    @property
    def reads_dates(self) -> bool:
        return True

    @abstractmethod
    def step(self, name: str) -> Method:
        """The unfitted classifier of one step."""

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        self._fitted_steps = {name: self.step(name).fit(for_step(train, name), for_step(dev, name)) for name in STEPS}
        self._details = {"labels": list(STEP_LABELS), **{name: s.details for name, s in self._fitted_steps.items()}}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        """Ask each post for its outcome and for its season, and join the two answers."""
        outcomes = self.predict_step("outcome", posts)
        seasons = self.predict_step("season", posts)
        return list(map(join_steps, outcomes, seasons, strict=True))

    def predict_step(self, name: str, posts: Sequence[Post]) -> list[Prediction]:
        labels = self.details[name]["labels"]
        answers = self._fitted_steps[name].predict(posts)
        if labels != [NO, YES]:
            return answers
        # Between just these two labels, a score is the probability of Yes, whichever was chosen.
        return [replace(a, score=1 - a.score) if a.label == NO and a.score is not None else a for a in answers]

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"steps": [self._current(name).identity() for name in STEPS]}

    def usage(self) -> dict[str, int]:
        return dict(sum((Counter(step.usage()) for step in self._fitted_steps.values()), Counter()))

    def _current(self, name: str) -> Method:
        return self._fitted_steps.get(name) or self.step(name)

    def _save_state(self, folder: Path) -> None:
        for name, step in self._fitted_steps.items():
            step.save(folder / name)

    def _load_state(self, folder: Path) -> None:
        for name in STEPS:
            step = self.step(name)
            # A step's own record could name another server, so its settings come from this model's.
            record = read_saved(folder / name) | {"settings": step.model_dump()}
            self._fitted_steps[name] = step.restore(folder / name, record)
            self._details[name] = self._fitted_steps[name].details


class TwoStepEncoder(TwoSteps, EncoderMethod):
    kind, version = "two_step_encoder", 1

    def step(self, name: str) -> DatedEncoder:
        return DatedEncoder(**dict(self))

    def use_int8(self) -> None:
        for step in self._fitted_steps.values():
            cast(DatedEncoder, step).use_int8()

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        super().fit(train, dev)
        self._details["dev_f1"] = score_labels(dev, self.predict(dev)).f1
        return self


class TwoStepPrompted(TwoSteps, PromptedClassifier):
    """Each step has its own prompt, examples and calibration. `shots` counts per label of a step, if by label."""

    kind, version = "prompted_two_step", 2

    task: Literal["flu_test"] = "flu_test"

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        super().fit(train, dev)
        self._details["unanswered"] = sum(self._details[name]["unanswered"] for name in STEPS)
        return self

    def step(self, name: str) -> PromptedClassifier:
        return _one_step(FLU_DEFINITIONS / f"{name}.yaml", dict(self))

    def prompt_for(self, post: Post, step: str = STEPS[0]) -> list[dict[str, str]]:
        return cast(PromptedClassifier, self._current(step)).prompt_for(post)

    def estimate(self, train_posts: int, dev_posts: int, test_posts: int, words_per_post: float = 30) -> dict[str, int]:
        each = (self.step(name).estimate(train_posts, dev_posts, test_posts, words_per_post) for name in STEPS)
        return dict(sum(map(Counter, each), Counter()))

    def _save_state(self, folder: Path) -> None:
        super()._save_state(folder)
        PromptedClassifier._save_state(self, folder)

    def _load_state(self, folder: Path) -> None:
        super()._load_state(folder)
        PromptedClassifier._load_state(self, folder)


def flu_prompted(task: str, *, two_steps: bool = True, **settings: Any) -> PromptedClassifier:
    """The prompted classifier for a flu task: test results take two steps, and vaccination one."""
    if task == "flu_test" and two_steps:
        return TwoStepPrompted(**settings)
    return _one_step(task, settings)


def _one_step(task: str | Path, settings: Mapping[str, Any]) -> PromptedClassifier:
    return (ReasoningClassifier if settings.get("reasoning") else PromptedClassifier)(**{**settings, "task": task})
