import math

import numpy as np
import pytest
from scipy.stats import false_discovery_control, fisher_exact

import healthposts as hp
from healthposts.scores.reporting import find_signals, information_component


def test_the_statistics_give_the_textbook_answers():
    assert hp.disproportionality(a=10, b=20, c=200, d=10_000).ror[:3] == pytest.approx((25.0, 11.6, 54.1), abs=0.05)
    assert hp.disproportionality(a=10, b=990, c=200, d=9_800).prr == pytest.approx((0.5, 0.266, 0.940), abs=0.001)
    assert information_component(88, 55.6) == pytest.approx((0.66, 0.34, 0.94), abs=0.005)
    found = hp.disproportionality(a=88, b=912, c=468, d=8_532)
    assert (found.expected, found.ic) == (pytest.approx(55.6), information_component(88, 55.6))
    assert found.p == pytest.approx(fisher_exact([[88, 912], [468, 8_532]], alternative="greater").pvalue)


@pytest.mark.parametrize("cells", [(0, 20, 5, 100), (5, 0, 5, 100), (5, 20, 0, 100), (5, 20, 5, 0)])
def test_an_empty_cell_is_corrected(cells):
    found = hp.disproportionality(*map(np.int64, cells))
    assert found.ror.corrected
    for each in (found.ror, found.prr, found.ic):
        assert -math.inf < each.low < each.estimate < each.high < math.inf


def test_with_no_other_drug_there_is_no_ratio():
    found = hp.disproportionality(5, 20, 0, 0)
    assert math.isnan(found.ror.estimate) and math.isnan(found.prr.estimate)
    assert (found.ic.estimate, found.p) == (0, 1)


@pytest.mark.parametrize("count", [-1, 1.5, math.nan, math.inf, "3", None, True])
def test_what_is_no_count_is_refused(count):
    with pytest.raises(hp.InputError, match="b must be a count"):
        hp.disproportionality(1, count, 3, 4)


def simulated(seed, planted=0.0):
    """600 reporters of 10 drugs and 40 terms, some of each far commoner than others."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, 11)
    drugs = rng.choice(10, 600, p=shares / shares.sum())
    reported = rng.random((600, 40)) < 0.4 / np.arange(1, 41)
    reported[:, 20] |= (drugs == 2) & (rng.random(600) < planted)
    return [(who, f"drug {drugs[who]}", f"term {term}") for who, term in zip(*reported.nonzero(), strict=True)]


def test_a_planted_signal_is_found_and_little_else():
    found = [{s[:2] for s in find_signals(simulated(seed, 0.3)) if s.stands_out} for seed in range(20)]
    assert all(("drug 2", "term 20") in pairs for pairs in found)
    assert sum(len(pairs) - 1 for pairs in found) <= 1


def test_files_without_a_signal_give_none_where_the_interval_alone_would():
    files = [find_signals(simulated(seed)) for seed in range(60)]
    assert sum(any(s.stands_out for s in signals) for signals in files) <= 2
    assert sum(any(s.statistics and s.statistics.ror.low > 1 for s in signals) for signals in files) > 50


def test_the_correction_counts_the_pairs_that_were_not_seen():
    reports = simulated(0, 0.3)
    tested = [signal for signal in find_signals(reports, 1) if signal.statistics]
    pairs = len({drug for _, drug, _ in reports}) * len({term for *_, term in reports})
    padded = [signal.statistics.p for signal in tested] + [1] * (pairs - len(tested))
    assert [signal.q for signal in tested] == pytest.approx(false_discovery_control(padded)[: len(tested)])


def test_a_reporter_counts_once_and_in_one_cell():
    reports = [("ann", "x", "rash")] * 50 + [("ann", "y", "rash"), ("bo", "x", None), ("cy", "y", "rash")]
    by_pair = {signal[:2]: signal[2:] for signal in find_signals(reports)}
    assert by_pair == {("x", "rash"): (1, 1, 1, 0, None, None), ("y", "rash"): (2, 0, 0, 1, None, None)}
