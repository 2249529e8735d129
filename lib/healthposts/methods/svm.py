"""A support vector machine over TF-IDF word n-grams, with the grid and class weights of Guo et al."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt, PrivateAttr

from healthposts.data.sentences import are_sentences
from healthposts.errors import InputError
from healthposts.methods.base import Method, require_dev
from healthposts.methods.labelling import calibrating_scale, known_labels, label_posts
from healthposts.methods.svm_boundary import Boundary, Sparse, kernel_matrix, rbf_gamma
from healthposts.posts import Post, Prediction
from healthposts.scores import score_labels

# For each label that gets an SVM, whether each training post has it.
Targets = NDArray[np.bool_]

# The kernel between all training posts takes 2 GB at this size. Past it, only the linear kernel is tried.
KERNEL_LIMIT = 16_000


def tfidf_vectorizer(longest_ngram: int, vocabulary: list[str] | None = None) -> Any:
    """Turns a text into a row of numbers: a TF-IDF value for each phrase of the training posts."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    # The default pattern drops one-letter words, and "I" is what marks a self-report.
    return TfidfVectorizer(ngram_range=(1, longest_ngram), token_pattern=r"\w+", vocabulary=vocabulary)


def train_svms(features: Sparse, targets: Targets, kernel: str, costs: Sequence[float]) -> Iterator[Boundary]:
    """A decision boundary for each cost. `targets` has one row for Yes and No, or else one for each label."""
    from sklearn.base import clone
    from sklearn.svm import SVC

    # An SVM needs only the similarity of each pair of posts, so that is computed once for all costs.
    gamma = rbf_gamma(features) if kernel == "rbf" else None
    similarities = kernel_matrix(features, features, gamma)
    for cost in costs:
        svm = SVC(C=cost, kernel="precomputed", class_weight="balanced")
        yield Boundary.of([clone(svm).fit(similarities, row) for row in targets], features, gamma)


def train_large_svms(features: Sparse, targets: Targets, costs: Sequence[float]) -> Iterator[Boundary]:
    """The same for the linear kernel alone, by a solver that needs no kernel matrix."""
    from sklearn.svm import LinearSVC

    for cost in costs:
        svms = [LinearSVC(C=cost, class_weight="balanced", random_state=0).fit(features, row) for row in targets]
        yield Boundary.linear(np.vstack([svm.coef_ for svm in svms]), np.hstack([svm.intercept_ for svm in svms]))


class Svm(Method):
    """Tries every kernel with every cost, and keeps the pair with the best F1 on the development posts."""

    kind, version = "svm", 1

    longest_ngram: PositiveInt = 4
    kernels: tuple[Literal["linear", "rbf"], ...] = ("linear", "rbf")
    costs: tuple[PositiveFloat, ...] = (2, 4, 6, 8, 10)

    _vectorizer: Any = PrivateAttr()
    _boundary: Boundary = PrivateAttr()

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        labels = known_labels(train)
        require_dev(dev)
        self._vectorizer = tfidf_vectorizer(self.longest_ngram)
        try:
            features = self._vectorizer.fit_transform([post.text for post in train])
        except ValueError as error:
            raise InputError(f"The {len(train)} training posts hold no words.") from error
        targets = np.array([[post.label == label for post in train] for label in labels])
        dev_features = self._vectorizer.transform([post.text for post in dev])
        grid: list[dict[str, Any]] = []
        for kernel, cost, boundary in self._grid(features, targets[1:] if len(labels) == 2 else targets):
            f1 = score_labels(dev, label_posts(dev, labels, boundary.margins(dev_features))).f1
            if all(f1 > row["dev_f1"] for row in grid):
                self._boundary, chosen = boundary, {"kernel": kernel, "cost": cost, "dev_f1": f1}
            grid.append({"kernel": kernel, "cost": cost, "dev_f1": f1})
        scale = calibrating_scale(dev, labels, self._boundary.margins(dev_features))
        self._details = {
            **chosen,
            "sentences": are_sentences(train),
            "labels": labels,
            "grid": grid,
            "scale": scale,
            "gamma": self._boundary.gamma,
        }
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        labels, scale = self.details["labels"], self.details["scale"]
        if not posts:
            return []
        features = self._vectorizer.transform([post.text for post in posts])
        return label_posts(posts, labels, scale * self._boundary.margins(features))

    def _grid(self, features: Sparse, targets: Targets) -> Iterator[tuple[str, float, Boundary]]:
        if features.shape[0] > KERNEL_LIMIT:
            by_kernel = {"linear": train_large_svms(features, targets, self.costs)}
        else:
            by_kernel = {kernel: train_svms(features, targets, kernel, self.costs) for kernel in self.kernels}
        for kernel, boundaries in by_kernel.items():
            for cost, boundary in zip(self.costs, boundaries, strict=True):
                yield kernel, cost, boundary

    def _save_state(self, folder: Path) -> None:
        from scipy.sparse import save_npz

        terms = self._vectorizer.get_feature_names_out().tolist()
        (folder / "vocabulary.json").write_text(json.dumps(terms), encoding="utf-8")
        save_npz(folder / "support.npz", self._boundary.support)
        arrays = {"idf": self._vectorizer.idf_, "weights": self._boundary.weights}
        np.savez(folder / "weights.npz", intercepts=self._boundary.intercepts, **arrays)

    def _load_state(self, folder: Path) -> None:
        from scipy.sparse import load_npz

        vocabulary = json.loads((folder / "vocabulary.json").read_text(encoding="utf-8"))
        self._vectorizer = tfidf_vectorizer(self.longest_ngram, vocabulary)
        support = load_npz(folder / "support.npz")
        with np.load(folder / "weights.npz") as arrays:
            self._vectorizer.idf_ = arrays["idf"]
            self._boundary = Boundary(support, arrays["weights"], arrays["intercepts"], self.details["gamma"])
