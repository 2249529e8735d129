"""Effectiveness corrected for the classifiers' errors, by the matrix method.

If `A[read, true]` is how often each true state of vaccination is read as each state, and `B` is the same for test
results, the table that we see is `A @ true @ B.T`. That holds when each classifier errs alike whatever the truth of
the other fact, and the two err independently. The validated sample gives A and B, and inverting them the true table.

Arrays may have leading axes, so that many seasons or draws are corrected at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from healthposts.scores.effectiveness import NOT_ESTIMABLE, Effectiveness
from healthposts.studies.flu_ve.adjusted import LEFT_OUT, stratified_tables
from healthposts.studies.flu_ve.cohort import Author
from healthposts.studies.flu_ve.filters import VACCINATION

Array = NDArray[np.float64]

DRAWS = 4_000
# Jeffreys' prior, so that a count of zero is not taken as certain.
PRIOR = 0.5
CELLS_AT_A_TIME = 200_000


def reading_rates(sensitivity: float, specificity: float) -> Array:
    """How often a true yes (first column) and a true no are read as yes (first row) and as no."""
    return np.array([[sensitivity, 1 - specificity], [1 - sensitivity, specificity]])


def undo_errors(seen: Array, vaccination: Array, test: Array) -> Array:
    """The true table, given that `seen = vaccination @ true @ test.T`."""
    true: Array = np.linalg.inv(vaccination) @ seen @ np.linalg.inv(test).mT
    return true


class Errors(NamedTuple):
    """A validated sample. `counts[stratum, read, true]` are its authors, and `sizes` those of the whole strata."""

    counts: Array
    sizes: Array

    def authors(self) -> Array:
        """The counts, with every stratum weighted up to its size."""
        weights: Array = self.sizes / np.maximum(self.counts.sum(axis=(-2, -1)), 1e-100)
        return self.counts * weights[..., None, None]

    def rates(self) -> Array:
        """How each true state (a column) is read."""
        authors = self.authors().sum(axis=-3)
        rates: Array = authors / np.maximum(authors.sum(axis=-2, keepdims=True), 1e-300)
        return rates

    def states_seen(self) -> Errors:
        """If nobody validated was truly to be left out, there is no third state to solve for."""
        return self if self.counts[..., LEFT_OUT:].any() else self._replace(counts=self.counts[..., :LEFT_OUT])

    def drawn(self, rng: np.random.Generator, draws: int) -> Errors:
        """Samples that might as well have been seen: each stratum's Dirichlet posterior."""
        read = self.counts.sum(axis=-1, keepdims=True)
        shape = self.counts + PRIOR * read / np.maximum(read.sum(axis=-2, keepdims=True), 1)
        return Errors(rng.standard_gamma(shape, (draws, *shape.shape)), self.sizes)


def corrected_effectiveness(authors: Sequence[Author], vaccination: Errors, test: Errors, seed: int) -> Effectiveness:
    """The Mantel-Haenszel estimate from corrected tables, over the authors who have posts for both classifiers.

    Being left out is a third state, as errors also bring authors into the table and take them out of it.
    """
    by_stratum = stratified_tables([author for author in authors if author.posts[VACCINATION]])
    if not by_stratum:
        return NOT_ESTIMABLE
    vaccination, test = vaccination.states_seen(), test.states_seen()
    tables = np.array(list(by_stratum.values()))
    return Effectiveness(*correct_tables(tables, vaccination, test, np.random.default_rng(seed)).tolist())


def correct_tables(
    tables: Array, vaccination: Errors, test: Errors, rng: np.random.Generator, draws: int = DRAWS
) -> Array:
    """Effectiveness with its 95% limits, on a new first axis, from `tables[stratum, vaccination, result]`.

    Each draw varies the tables and both validated samples. All is NaN where a corrected cell is not above zero.
    """
    weights = 1 / np.maximum(tables.sum(axis=(-2, -1)), 1)
    ratio = _odds_ratio(tables, tables, weights, vaccination, test)
    shape = tables + PRIOR / tables.shape[-3]
    drawn = []
    for batch in np.array_split(range(draws), min(draws, 1 + draws * tables.size // CELLS_AT_A_TIME)):
        counts = rng.standard_gamma(shape, (len(batch), *shape.shape))
        # A drawn count pairs its authors with themselves twice over: once as observed, and once by being drawn.
        own = 2 * counts**2 / (shape + 1)
        drawn.append(_odds_ratio(counts, own, weights, vaccination.drawn(rng, len(batch)), test.drawn(rng, len(batch))))
    ratios = np.concatenate(drawn)
    # A draw that gives no ratio counts against both limits.
    most = np.quantile(np.where(np.isnan(ratios), np.inf, ratios), 0.975, axis=0, method="higher")
    least = np.quantile(np.where(np.isnan(ratios), 0, ratios), 0.025, axis=0, method="lower")
    return np.where((ratio > 0) & (ratio < np.inf), 1 - np.array([ratio, most, least]), np.nan)


def _odds_ratio(tables: Array, own: Array, weights: Array, vaccination: Errors, test: Errors) -> Array:
    (by_row, has_inverse), (by_column, also) = _invertible(vaccination), _invertible(test)
    seen = (..., slice(by_row.shape[-1]), slice(by_column.shape[-1]))
    true = undo_errors(tables[seen], by_row, by_column)
    a, b, c, d = true[..., 0, 0], true[..., 0, 1], true[..., 1, 0], true[..., 1, 1]
    # Correction spreads an author over all four cells, so ad and bc would pair each with themselves.
    # Left in, those pairs pull the ratio of many small strata towards 1.
    rows, columns = (np.linalg.inv(rates)[..., :2, :].prod(axis=-2) for rates in (by_row, by_column))
    selves = np.einsum("...k,...kl,...l->...", rows, own[seen], columns)
    above, below = (_pooled(*pair, selves, weights) for pair in ((a, d), (b, c)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(has_inverse & also, above / below, np.nan)


def _pooled(first: Array, second: Array, selves: Array, weights: Array) -> Array:
    """The weighted sum of two cells' products over the strata, or 0 if either cell has been corrected away."""
    total = ((first * second - selves) * weights).sum(axis=-1)
    return np.where((first.sum(axis=-1) > 0) & (second.sum(axis=-1) > 0) & (total > 0), total, 0)


def _invertible(errors: Errors) -> tuple[Array, NDArray[np.bool_]]:
    """The rates with an axis for the strata, and where they have an inverse. Elsewhere the identity stands in."""
    states = errors.counts.shape[-1]
    rates = errors.rates()[..., :states, :]
    invertible = np.abs(np.linalg.det(rates)) > 1e-9
    return np.where(invertible[..., None, None], rates, np.eye(states))[..., None, :, :], invertible
