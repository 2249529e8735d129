"""Vaccine effectiveness under the test-negative design."""

import math
from dataclasses import dataclass
from numbers import Real

from healthposts.errors import InputError
from healthposts.scores.odds import Z_95, odds_ratio


@dataclass(frozen=True)
class Effectiveness:
    """One minus the odds ratio, as a fraction, with its 95% interval.

    `corrected` says that 0.5 was added to every cell. The figures are NaN where the table is not `estimable`,
    and `low` is minus infinity where the data set no lower limit.
    """

    estimate: float
    low: float
    high: float
    corrected: bool = False

    @property
    def estimable(self) -> bool:
        return not math.isnan(self.estimate)

    def __str__(self) -> str:
        if not self.estimable:
            return "not estimable"
        note = ", corrected for an empty cell" if self.corrected else ""
        low = f"{self.low:.1%}" if math.isfinite(self.low) else "no lower limit"
        return f"{self.estimate:.1%} (95% interval {low} to {self.high:.1%}{note})"

    def record(self) -> dict[str, float | None]:
        """The figures for a JSON file, which has no NaN or infinity."""
        figures = {"estimate": self.estimate, "low": self.low, "high": self.high}
        return {name: value if math.isfinite(value) else None for name, value in figures.items()}

    def allowing_for(self, selection: float) -> Effectiveness:
        """The effectiveness if unvaccinated cases are `selection` times as likely to be counted as vaccinated ones.

        Where the same goes for controls, `selection` is the ratio among cases over that among controls.
        """
        estimate, low, high = (1 - (1 - value) * selection for value in (self.estimate, self.low, self.high))
        return Effectiveness(estimate, low, high, self.corrected)


NOT_ESTIMABLE = Effectiveness(math.nan, math.nan, math.nan)


def from_log_odds(log_ratio: float, error: float) -> Effectiveness:
    """Effectiveness from the logarithm of an odds ratio and its standard error."""
    estimate, low, high = (1 - math.exp(log_ratio + z * error) for z in (0, Z_95, -Z_95))
    return Effectiveness(estimate, low, high)


def vaccine_effectiveness(*, vac_pos: float, unvac_pos: float, vac_neg: float, unvac_neg: float) -> Effectiveness:
    """Crude effectiveness from the counts of vaccinated and unvaccinated people who tested positive and negative."""
    cells = {"vac_pos": vac_pos, "unvac_pos": unvac_pos, "vac_neg": vac_neg, "unvac_neg": unvac_neg}
    for name, count in cells.items():
        if not (isinstance(count, Real) and 0 <= count < math.inf):
            raise InputError(f"{name} must be a count of people, zero or more, not {count!r}.")
    ratio = odds_ratio(*cells.values())
    return Effectiveness(1 - ratio.estimate, 1 - ratio.high, 1 - ratio.low, ratio.corrected)
