import csv
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import Table2x2

from healthposts import InputError, vaccine_effectiveness

CELLS = ("vac_pos", "unvac_pos", "vac_neg", "unvac_neg")


def estimate(*counts):
    return vaccine_effectiveness(**dict(zip(CELLS, counts, strict=True)))


def percent(result):
    return tuple(round(100 * value) for value in (result.estimate, result.low, result.high))


def test_all_sixteen_published_tables(outside_data):
    with outside_data("vaccine_effectiveness/published_2x2.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 16
    for row in rows:
        printed = [int(row[name]) for name in ("reported_unadjusted_ve", "reported_lo", "reported_hi")]
        slack = 0 if row["woolf_rounds_to_reported"] == "True" else 1
        assert percent(estimate(*(int(row[cell]) for cell in CELLS))) == pytest.approx(printed, abs=slack)


@given(st.tuples(*[st.integers(1, 5000)] * 4))
def test_agrees_with_statsmodels(counts):
    table, ours = Table2x2([counts[:2], counts[2:]]), estimate(*counts)
    assert (1 - ours.estimate, 1 - ours.high, 1 - ours.low) == pytest.approx(
        (table.oddsratio, *table.oddsratio_confint())
    )
    assert not ours.corrected


def test_an_empty_cell_corrects_all_four():
    result = vaccine_effectiveness(vac_pos=0, vac_neg=10, unvac_pos=5, unvac_neg=20)
    assert (round(result.estimate, 3), result.corrected) == (0.823, True)
    assert "corrected" in str(result)


@pytest.mark.parametrize("counts", [(0, 0, 5, 5), (5, 5, 0, 0), (0, 5, 0, 5), (5, 0, 5, 0)])
def test_an_empty_row_or_column_is_not_estimable(counts):
    assert math.isnan(estimate(*counts).estimate)
    assert str(estimate(*counts)) == "not estimable"


@pytest.mark.parametrize("count", [-1, math.nan, math.inf, "12", None])
def test_what_is_not_a_count_is_refused(count):
    with pytest.raises(InputError, match="vac_pos"):
        estimate(count, 1, 1, 1)
