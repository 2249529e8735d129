"""A logistic regression on a frozen language model's hidden states, for when labelled posts are few."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PrivateAttr

from healthposts.data.sentences import are_sentences
from healthposts.llm.local.weights import Source, Weights
from healthposts.methods.base import OnOneModel, require_dev
from healthposts.methods.labelling import calibrating_scale, known_labels, label_posts
from healthposts.posts import Post, Prediction
from healthposts.scores import score_labels
from healthposts.torch_support.hub import model_revision

PIECE_CHARACTERS = 1000
# A state takes some 30 kB, so predicting holds only this many posts' at a time.
POSTS_AT_ONCE = 2000

Matrix = NDArray[np.float32]

# The states of the last fit's posts, most of which the next fold trains on too.
_last_fit: dict[tuple[Weights, str], Matrix] = {}


class Probe(OnOneModel):
    """Puts `question` after a post, and learns the label from the states that `model` would answer from.

    `model` is a Hugging Face id or a folder. A long post is read in pieces, of which the strongest evidence counts.
    """

    kind, version, has_int8 = "probe", 1, True

    model: str = "google/flan-t5-large"
    question: str = "Does this text report a side effect that was caused by a drug? Yes or No?"
    costs: tuple[PositiveFloat, ...] = Field(default=(3, 10, 30, 100), min_length=1)

    _planes: Matrix = PrivateAttr()
    _intercepts: Matrix = PrivateAttr()
    _precision: str = PrivateAttr(default="full")

    def use_int8(self) -> None:
        self._precision = "int8"

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        labels = known_labels(train)
        require_dev(dev)
        self._details = {"labels": labels, "sentences": are_sentences(train), "revision": model_revision(self.model)}
        states = self._states([*train, *dev], fitting=True)
        features = np.stack([pieces.mean(axis=0) for pieces in states[: len(train)]])
        trials = []
        for cost in self.costs:
            planes, intercepts = _regression(features, [labels.index(str(post.label)) for post in train], cost)
            logits = _logits(states[len(train) :], planes, intercepts)
            trials.append((score_labels(dev, label_posts(dev, labels, logits)).f1, cost, logits, planes, intercepts))
        f1, cost, logits, self._planes, self._intercepts = max(trials, key=lambda trial: trial[0])
        self._details |= {"cost": cost, "dev_f1": f1, "scale": calibrating_scale(dev, labels, logits)}
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        labels, scale, predictions = self.details["labels"], self.details["scale"], []
        for start in range(0, len(posts), POSTS_AT_ONCE):
            some = posts[start : start + POSTS_AT_ONCE]
            predictions += label_posts(
                some, labels, scale * _logits(self._states(some), self._planes, self._intercepts)
            )
        return predictions

    def prompts_for(self, post: Post) -> list[str]:
        """What the model reads of a post: a prompt for each piece."""
        return [f"{piece}\n\n{self.question}" for piece in _pieces(post.text)]

    def _states(self, posts: Sequence[Post], fitting: bool = False) -> list[Matrix]:
        """For each post, a row per piece."""
        from healthposts.llm.local.states import inner_states

        # The regression means nothing on any other revision of the model.
        weights = Weights(Source(self.model, self.details["revision"]), None, self._precision)
        asked = list(map(self.prompts_for, posts))
        questions = dict.fromkeys(question for own in asked for question in own)
        known = {each: _last_fit[weights, each] for each in questions if fitting and (weights, each) in _last_fit}
        if new := [question for question in questions if question not in known]:
            known |= zip(new, inner_states(weights, new), strict=True)
        if fitting:
            _last_fit.clear()
            _last_fit.update({(weights, question): state for question, state in known.items()})
        return [np.stack([known[question] for question in own]) for own in asked]

    def _save_state(self, folder: Path) -> None:
        np.savez(folder / "weights.npz", planes=self._planes, intercepts=self._intercepts)

    def _load_state(self, folder: Path) -> None:
        with np.load(folder / "weights.npz") as arrays:
            self._planes, self._intercepts = arrays["planes"], arrays["intercepts"]


def _pieces(text: str) -> list[str]:
    return [text] if len(text) <= PIECE_CHARACTERS else textwrap.wrap(text, PIECE_CHARACTERS) or [""]


def _regression(features: Matrix, targets: Sequence[int], cost: float) -> tuple[Matrix, Matrix]:
    """A plane and an intercept per label, for states as they come. Of two labels, the first has a logit of 0."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features)
    # Over the number of features, a cost means the same for models of any size.
    solver = LogisticRegression(alpha=features.shape[1] / cost, class_weight="balanced", max_iter=1000)
    solver.fit(scaler.transform(features), targets)
    planes = solver.coef_ / scaler.scale_
    intercepts = solver.intercept_ - planes @ scaler.mean_
    return (np.vstack([0 * planes, planes]), np.append(0, intercepts)) if len(planes) == 1 else (planes, intercepts)


def _logits(states: Sequence[Matrix], planes: Matrix, intercepts: Matrix) -> Matrix:
    return np.stack([(pieces @ planes.T + intercepts).max(axis=0) for pieces in states])
