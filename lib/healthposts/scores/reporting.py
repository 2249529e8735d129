"""Whether a reaction is reported with a drug more often than with other drugs."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import NamedTuple

from healthposts.errors import InputError
from healthposts.scores.odds import Z_95, OddsRatio, odds_ratio

# Of the pairs that stand out, this share at most is expected to do so by chance.
MAX_FDR = 0.05


class Estimate(NamedTuple):
    """With its 95% interval."""

    estimate: float
    low: float
    high: float


class Disproportionality(NamedTuple):
    """The reporting odds ratio, the proportional reporting ratio and the information component.

    `expected` is what `a` would be if drug and reaction were independent.
    `p` is Fisher's one-sided exact test of an excess.
    """

    ror: OddsRatio
    prr: Estimate
    ic: Estimate
    expected: float
    p: float


_UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def disproportionality(a: float, b: float, c: float, d: float) -> Disproportionality:
    """`a` reports have the drug and the reaction, `b` the drug without it, `c` it with other drugs, and `d` neither.

    If a cell is empty, 0.5 is added to all four for the two ratios, and `ror.corrected` is true.
    If a whole row or column is empty there is nothing to compare, and the ratios are NaN.
    """
    from scipy.stats import hypergeom

    for name, count in zip("abcd", (a, b, c, d), strict=True):
        if isinstance(count, bool) or not isinstance(count, Real) or not 0 <= float(count) < 1e15 or count % 1:
            raise InputError(f"{name} must be a count, a whole number of 0 or more, not {count!r}.")
    a, b, c, d = int(a), int(b), int(c), int(d)
    if not (total := a + b + c + d):
        raise InputError("The table is empty: a, b, c and d are all 0.")
    ror, expected = odds_ratio(a, b, c, d), (a + b) * (a + c) / total
    prr = _UNDEFINED if math.isnan(ror.estimate) else _prr(*(count + 0.5 * ror.corrected for count in (a, b, c, d)))
    p = min(1.0, float(hypergeom.sf(a - 1, total, a + c, a + b)))
    return Disproportionality(ror, prr, information_component(a, expected), expected, p)


def _prr(a: float, b: float, c: float, d: float) -> Estimate:
    ratio = a / (a + b) / (c / (c + d))
    spread = math.exp(Z_95 * math.sqrt(1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)))
    return Estimate(ratio, ratio / spread, ratio * spread)


def information_component(observed: float, expected: float) -> Estimate:
    """log2 of observed over expected, shrunk towards 0 by adding 0.5 to both, with its gamma credibility interval."""
    from scipy.special import gammaincinv

    low, high = (gammaincinv(observed + 0.5, tail) for tail in (0.025, 0.975))
    return Estimate(*(math.log2(value / (expected + 0.5)) for value in (observed + 0.5, low, high)))


class Signal(NamedTuple):
    """A drug and a term, with the four counts of reporters. `q` is the false discovery rate at which the pair passes.

    A pair with too few reporters, or too few of other drugs to compare with, has no `statistics` and no `q`.
    """

    drug: str
    term: str
    a: int
    b: int
    c: int
    d: int
    statistics: Disproportionality | None
    q: float | None

    @property
    def stands_out(self) -> bool:
        return bool(self.statistics and self.q is not None and self.q <= MAX_FDR and self.statistics.ror.low > 1)


def find_signals(reports: Iterable[tuple[Hashable, str, str | None]], min_reporters: int = 3) -> list[Signal]:
    """From (reporter, drug, term), a row for each drug and term, with those that most people report first.

    A reporter falls in one cell of each table, however often they post. A term of None is a reaction that has no
    code: it makes its reporter one of the drug's, and has no row.
    """
    with_pair: dict[tuple[str, str], set[Hashable]] = defaultdict(set)
    with_drug: dict[str, set[Hashable]] = defaultdict(set)
    with_term: dict[str, set[Hashable]] = defaultdict(set)
    for reporter, drug, term in reports:
        with_drug[drug].add(reporter)
        if term is not None:
            with_term[term].add(reporter)
            with_pair[drug, term].add(reporter)
    everyone, signals = len({reporter for reporters in with_drug.values() for reporter in reporters}), []
    for (drug, term), reporters in with_pair.items():
        exposed, others = with_drug[drug], everyone - len(with_drug[drug])
        a, c = len(reporters), len(with_term[term]) - len(with_term[term] & exposed)
        cells = (a, len(exposed) - a, c, others - c)
        statistics = disproportionality(*cells) if min(a, others) >= min_reporters else None
        signals.append(Signal(drug, term, *cells, statistics, None))
    drugs, terms = (sum(len(who) >= min_reporters for who in each.values()) for each in (with_drug, with_term))
    rates = iter(false_discovery_rates([signal.statistics.p for signal in signals if signal.statistics], drugs * terms))
    signals = [signal._replace(q=next(rates)) if signal.statistics else signal for signal in signals]
    return sorted(signals, key=lambda signal: (-signal.a, signal.drug, signal.term))


def false_discovery_rates(p_values: Sequence[float], possible_pairs: int) -> list[float]:
    """Benjamini and Hochberg's correction, over every pair that could have had enough reporters.

    Counting only those that did would pick the lucky ones, and treat them as all there were.
    """
    from scipy.stats import false_discovery_control

    rates = false_discovery_control(p_values) if p_values else []
    return [min(1.0, float(rate) * possible_pairs / len(p_values)) for rate in rates]
