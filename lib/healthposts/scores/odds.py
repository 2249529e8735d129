"""The odds ratio of a two-by-two table."""

import math
from statistics import NormalDist
from typing import NamedTuple

Z_95 = NormalDist().inv_cdf(0.975)


class OddsRatio(NamedTuple):
    estimate: float
    low: float
    high: float
    corrected: bool = False


def odds_ratio(a: float, b: float, c: float, d: float) -> OddsRatio:
    """ad / bc, with Woolf's 95% interval.

    If a cell is empty, 0.5 is added to all four (the Haldane-Anscombe correction), and the result is `corrected`.
    If a whole row or column is empty, the data say nothing, and the figures are NaN.
    """
    if 0 in (a + b, c + d, a + c, b + d):
        return OddsRatio(math.nan, math.nan, math.nan)
    corrected = 0 in (a, b, c, d)
    a, b, c, d = (float(count) + 0.5 * corrected for count in (a, b, c, d))
    ratio, spread = a * d / (b * c), math.exp(Z_95 * math.sqrt(1 / a + 1 / b + 1 / c + 1 / d))
    return OddsRatio(ratio, ratio / spread, ratio * spread, corrected)
