"""What a fitted SVM keeps, as plain arrays, so that it is saved without a pickle and predicts in bounded memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Sparse = Any

BLOCK_ROWS = 1_000


class Boundary(NamedTuple):
    """One margin per label: the kernel between a post and each `support` row, weighted, plus an intercept."""

    support: Sparse
    weights: Matrix
    intercepts: Matrix
    gamma: float | None

    @classmethod
    def linear(cls, planes: Matrix, intercepts: Matrix) -> Self:
        """With the linear kernel, one row for each label does: a weight for every feature."""
        from scipy.sparse import csr_matrix

        return cls(csr_matrix(planes), np.eye(len(planes)), intercepts, None)

    @classmethod
    def of(cls, svms: Sequence[Any], features: Sparse, gamma: float | None) -> Self:
        """From an `SVC` for each label, fitted on the kernel matrix of these features."""
        weights, intercepts = np.zeros((features.shape[0], len(svms))), np.array([svm.intercept_[0] for svm in svms])
        for column, svm in enumerate(svms):
            weights[svm.support_, column] = svm.dual_coef_[0]
        if gamma is None:
            return cls.linear(weights.T @ features, intercepts)
        used = weights.any(axis=1)
        return cls(features[used], weights[used], intercepts, gamma)

    def margins(self, features: Sparse) -> Matrix:
        blocks = (features[at : at + BLOCK_ROWS] for at in range(0, features.shape[0], BLOCK_ROWS))
        sums = [kernel_matrix(block, self.support, self.gamma) @ self.weights for block in blocks]
        margins: Matrix = np.vstack(sums) + self.intercepts
        # Two labels need one SVM: what speaks for the second speaks against the first.
        return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins


def rbf_gamma(features: Sparse) -> float:
    """As scikit-learn's gamma="scale"."""
    variance = features.power(2).mean() - features.mean() ** 2
    return float(1 / (features.shape[1] * variance or 1))


def kernel_matrix(rows: Sparse, support: Sparse, gamma: float | None) -> Matrix:
    """The linear kernel, or with `gamma` the RBF one, filled block by block to bound the sparse product's memory."""
    from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

    kernel = np.empty((rows.shape[0], support.shape[0]))
    for at in range(0, rows.shape[0], BLOCK_ROWS):
        block = rows[at : at + BLOCK_ROWS]
        kernel[at : at + BLOCK_ROWS] = rbf_kernel(block, support, gamma) if gamma else linear_kernel(block, support)
    return kernel
