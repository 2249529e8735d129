"""Many simulated seasons at once, to see what wrong labels do to an estimate and whether the correction undoes it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from healthposts.studies.flu_ve.adjusted import crude
from healthposts.studies.flu_ve.correction import Array, Errors, correct_tables, reading_rates

POSITIVE_SHARE, CONTROLS_VACCINATED = 0.3, 0.5
DRAWS_PER_SEASON = 1_000


@dataclass(frozen=True)
class Scenario:
    """Each label is the opposite of the truth `error` of the time. `validated` authors are checked for each task.

    With an `error_in_cases`, vaccination is misread that often among those who truly tested positive.
    """

    authors: int = 5_000
    effectiveness: float = 0.5
    error: float = 0.1
    validated: int = 400
    error_in_cases: float | None = None


class Estimates(NamedTuple):
    """One way of estimating, over the seasons in which it gave a figure."""

    truth: float
    estimate: Array
    low: Array
    high: Array

    def summary(self) -> dict[str, float | None]:
        """`coverage` is the share of intervals that hold the truth."""
        if not len(self.estimate):
            return {"seasons": 0, "mean": None, "bias": None, "coverage": None}
        mean, covered = float(self.estimate.mean()), (self.low <= self.truth) & (self.truth <= self.high)
        return {"seasons": len(covered), "mean": mean, "bias": mean - self.truth, "coverage": float(covered.mean())}


def simulate_seasons(scenario: Scenario, seasons: int, seed: int) -> dict[str, Estimates]:
    """The naive and the corrected estimate of each season, which has its own authors and validated samples."""
    rng = np.random.default_rng(seed)
    # The axes: season, true vaccination, true result, vaccination as read, result as read.
    authors = rng.multinomial(scenario.authors, _chances(scenario).ravel(), seasons).astype(float)
    authors = authors.reshape(-1, 2, 2, 2, 2)
    tables = authors.sum(axis=(1, 2))
    vaccination, test = (_validate(authors.sum(axis=other), scenario.validated, rng) for other in ((2, 4), (1, 3)))
    figures = {
        "naive": np.array([(each.estimate, each.low, each.high) for each in map(crude, tables)]).T,
        "corrected": correct_tables(tables[:, None], vaccination, test, rng, DRAWS_PER_SEASON),
    }
    return {name: Estimates(scenario.effectiveness, *rows[:, ~np.isnan(rows[0])]) for name, rows in figures.items()}


def _chances(scenario: Scenario) -> Array:
    odds = CONTROLS_VACCINATED / (1 - CONTROLS_VACCINATED) * np.array([1 - scenario.effectiveness, 1])
    truth = np.array([odds, [1, 1]]) / (1 + odds) * [POSITIVE_SHARE, 1 - POSITIVE_SHARE]
    in_cases = scenario.error if scenario.error_in_cases is None else scenario.error_in_cases
    among_cases, usual = (reading_rates(1 - error, 1 - error) for error in (in_cases, scenario.error))
    chances: Array = np.einsum("vt,txv,yt->vtxy", truth, np.array([among_cases, usual]), usual)
    return chances


def _validate(authors: Array, size: int, rng: np.random.Generator) -> Errors:
    """From `authors[season, true, read]`, half of the sample for each label as read, drawn without replacement."""
    yes, no = authors[:, 0].astype(int), authors[:, 1].astype(int)
    taken = np.minimum(size // 2, yes + no)
    truly_yes = rng.hypergeometric(yes, no, taken)
    by_stratum = np.stack([truly_yes, taken - truly_yes], axis=-1)
    return Errors(np.einsum("sht,hr->shrt", by_stratum, np.eye(2)), (yes + no).astype(float))
