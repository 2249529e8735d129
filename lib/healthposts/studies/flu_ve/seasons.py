"""Many simulated seasons at once, as counts: does the correction undo wrong labels, and is it worth its noise?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np

from healthposts.studies.flu_ve.adjusted import LEFT_OUT, NO, YES, crude
from healthposts.studies.flu_ve.correction import Array, Errors, correct_tables, reading_rates
from healthposts.studies.flu_ve.filters import TASKS
from healthposts.studies.flu_ve.validation import Validated, equal_shares

POSITIVE_SHARE, VACCINATED_SHARE = 0.3, 0.45
DRAWS_PER_SEASON, SEASONS_PER_POINT = 400, 1_000
ACCURACIES = [percent / 100 for percent in range(40, 101, 5)]
# Where each of a task's five labels puts an author.
LABEL_PLACES = np.eye(3)[[YES, NO, LEFT_OUT, LEFT_OUT, LEFT_OUT]]


@dataclass(frozen=True)
class Scenario:
    """`validated` of the `authors` are checked for each task. The shares are those truly in each state.

    A classifier's `[stratum, read, true]` is the chance that an author in a true state is read as a state, and falls
    in a stratum of the validation. `in_cases` replaces `vaccination` among those who truly tested positive.
    """

    authors: int
    validated: int
    effectiveness: float
    vaccination_shares: Array
    result_shares: Array
    vaccination: Array
    test: Array
    in_cases: Array | None = None

    @property
    def truth(self) -> Array:
        """The table with these margins and this effectiveness, by iterative proportional fitting."""
        table = np.outer(self.vaccination_shares, self.result_shares)
        table[YES, YES] *= 1 - self.effectiveness
        for _ in range(20):
            table *= (self.vaccination_shares / np.maximum(table.sum(axis=1), 1e-300))[:, None]
            table *= self.result_shares / np.maximum(table.sum(axis=0), 1e-300)
        return table


class Estimates(NamedTuple):
    """One way of estimating, in each season. NaN where it gave no figure."""

    truth: float
    estimate: Array
    low: Array
    high: Array

    @property
    def typical_error(self) -> float:
        """The median distance from the truth. A season without a figure counts as the worst miss."""
        return float(np.median(np.nan_to_num(abs(self.estimate - self.truth), nan=np.inf)))

    def summary(self) -> dict[str, float]:
        """Over the `seasons` that gave a figure. `coverage` is the share of their intervals that hold the truth."""
        given = ~np.isnan(self.estimate)
        if not given.any():
            return {"seasons": 0}
        estimate, low, high = self.estimate[given], self.low[given], self.high[given]
        return {
            "seasons": len(estimate),
            "mean": float(estimate.mean()),
            "median": float(np.median(estimate)),
            "bias": float(estimate.mean() - self.truth),
            "typical_error": self.typical_error if self.typical_error < math.inf else math.nan,
            "coverage": float(np.mean((low <= self.truth) & (self.truth <= high))),
        }


class Curve(NamedTuple):
    """For each accuracy, the corrected estimate's typical error over that of validation only."""

    authors: int
    validated: int
    ratios: Mapping[float, float]

    @property
    def break_even(self) -> float | None:
        """The lowest accuracy from which the corrected estimate is always the nearer."""
        return min(takewhile(lambda at: self.ratios[at] < 1, sorted(self.ratios, reverse=True)), default=None)

    def record(self) -> dict[str, float | None]:
        return {"authors": self.authors, "validated": self.validated, "accuracy": self.break_even}


def flipping(error: float) -> Array:
    """A classifier of yes and no that is wrong this often. Each of its two answers is a stratum."""
    return np.eye(2)[:, :, None] * reading_rates(1 - error, 1 - error)


def five_labels(accuracy: float) -> Array:
    """A classifier that gives the right one of five labels this often, and otherwise any of the other four."""
    confusion = np.where(np.eye(5), accuracy, (1 - accuracy) / 4)
    chances: Array = LABEL_PLACES[:, :, None] * (confusion @ LABEL_PLACES / LABEL_PLACES.sum(axis=0))[:, None, :]
    return chances


def textbook(authors: int, validated: int, effectiveness: float, error: float) -> Scenario:
    """The easy problem: every author is in the table, and each of their two labels is flipped `error` of the time."""
    vaccination, result = (np.array([share, 1 - share]) for share in (VACCINATED_SHARE, POSITIVE_SHARE))
    return Scenario(authors, validated, effectiveness, vaccination, result, flipping(error), flipping(error))


def like_ours(validated: Mapping[str, Validated], effectiveness: float) -> Scenario | None:
    """Seasons with the authors, strata and error rates that a validation found. None, if it found too little."""
    weighted = [errors.authors() for task in TASKS if (errors := validated[task].errors)]
    truly = [each.sum(axis=(0, 1)) for each in weighted]
    if len(truly) < len(TASKS) or not all(each[YES] and each[NO] for each in truly):
        return None
    checked = sum(each.authors for each in validated.values()) // len(TASKS)
    shares = [each / each.sum() for each in truly]
    vaccination, test = (each / np.maximum(total, 1e-300) for each, total in zip(weighted, truly, strict=True))
    return Scenario(round(truly[0].sum()), checked, effectiveness, shares[0], shares[1], vaccination, test)


def simulate_seasons(
    scenario: Scenario, seasons: int, seed: int, draws: int = DRAWS_PER_SEASON
) -> dict[str, Estimates]:
    """Three estimates of each season, which has its own authors and validated samples. `draws` make an interval."""
    rng = np.random.default_rng(seed)
    seen, corrected = _read_and_correct(scenario, seasons, rng, draws)
    return {
        "naive": _crude(scenario, seen),
        "corrected": corrected,
        "validation only": _validation_only(scenario, seasons, rng),
    }


def error_ratios(scenario: Scenario, seasons: int, seed: int) -> list[Curve]:
    """The same authors read by other classifiers, with fewer or more validated, and then ten times the authors."""
    rng, seasons, curves = np.random.default_rng(seed), min(seasons, SEASONS_PER_POINT), []
    sizes = (math.ceil(scenario.validated / 4), scenario.validated, scenario.validated * 4)
    for authors, validated in product((scenario.authors, scenario.authors * 10), sizes):
        if validated <= authors:
            sized = replace(scenario, authors=authors, validated=validated)
            alone, ratios = max(_validation_only(sized, seasons, rng).typical_error, 1e-9), {}
            for accuracy in ACCURACIES:
                read = replace(sized, vaccination=five_labels(accuracy), test=five_labels(accuracy))
                ratios[accuracy] = _read_and_correct(read, seasons, rng, draws=1)[1].typical_error / alone
            curves.append(Curve(authors, validated, ratios))
    return curves


def _read_and_correct(
    scenario: Scenario, seasons: int, rng: np.random.Generator, draws: int
) -> tuple[Array, Estimates]:
    """Each season's table as the classifiers read it, and its corrected estimate."""
    by_result = np.array([scenario.vaccination] * len(scenario.result_shares))
    if scenario.in_cases is not None:
        by_result[YES] = scenario.in_cases
    # A kind of author has six parts: the stratum, state as read and true state of vaccination, then of the result.
    chances = np.einsum("vt,tgxv,hyt->gxvhyt", scenario.truth, by_result, scenario.test)
    kinds = np.nonzero(chances)
    authors = rng.multinomial(scenario.authors, chances[kinds] / chances.sum(), seasons)

    def tally(*parts: int) -> Array:
        shape = [chances.shape[part] for part in parts]
        cells = np.ravel_multi_index([kinds[part] for part in parts], shape)
        counts: Array = authors @ np.eye(math.prod(shape))[cells]
        return counts.reshape(seasons, *shape)

    seen = tally(1, 4)
    vaccination, test = (_validate(tally(*parts), scenario.validated, rng) for parts in ((0, 1, 2), (3, 4, 5)))
    return seen, Estimates(scenario.effectiveness, *correct_tables(seen[:, None], vaccination, test, rng, draws))


def _validate(authors: Array, size: int, rng: np.random.Generator) -> Errors:
    """From `authors[season, stratum, read, true]`, equal shares of each stratum, drawn without replacement."""
    sizes, sample = authors.sum(axis=(2, 3)), np.zeros_like(authors)
    left = sizes.astype(int)
    wanted = np.minimum(equal_shares(np.ceil(sizes.mean(axis=0)).astype(int).tolist(), size), left)
    for read, true in np.ndindex(authors.shape[2:]):
        these = authors[:, :, read, true].astype(int)
        left -= these
        sample[:, :, read, true] = taken = rng.hypergeometric(these, left, wanted)
        wanted -= taken
    return Errors(sample, sizes).states_seen()


def _validation_only(scenario: Scenario, seasons: int, rng: np.random.Generator) -> Estimates:
    truth = scenario.truth
    tables = rng.multinomial(min(scenario.validated, scenario.authors), truth.ravel() / truth.sum(), seasons)
    return _crude(scenario, tables.reshape(seasons, *truth.shape).astype(float))


def _crude(scenario: Scenario, tables: Array) -> Estimates:
    figures = np.array([(each.estimate, each.low, each.high) for each in map(crude, tables)])
    return Estimates(scenario.effectiveness, *figures.T)
