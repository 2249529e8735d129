import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import StratifiedTable

from healthposts import vaccine_effectiveness
from healthposts.studies.flu_ve.adjusted import logistic_regression, mantel_haenszel, pool_strata
from healthposts.studies.flu_ve.cohort import cells


def odds(result):
    return 1 - result.estimate, 1 - result.high, 1 - result.low


def rows(month, group, a, b, c, d):
    cells = {(True, True): a, (True, False): b, (False, True): c, (False, False): d}
    return [(month, group, *cell) for cell, count in cells.items() for _ in range(count)]


def test_the_three_published_mantel_haenszel_answers(outside_data):
    cases = json.loads(outside_data("vaccine_effectiveness/mantel_haenszel.json").read_bytes())["cases"]
    assert len(cases) == 3
    for case in cases:
        printed = (case["or_mh"], case["lo95"], case["hi95"])
        assert odds(pool_strata(case["strata"])) == pytest.approx(printed, rel=2e-5)


@given(st.lists(st.tuples(*[st.integers(0, 300)] * 4), max_size=6))
def test_mantel_haenszel_agrees_with_statsmodels(strata):
    strata = [(3, 4, 5, 6), *strata]
    theirs = StratifiedTable([np.reshape(each, (2, 2)) for each in strata if any(each)])
    assert odds(pool_strata(strata)) == pytest.approx((theirs.oddsratio_pooled, *theirs.oddsratio_pooled_confint()))


@pytest.mark.parametrize("seed", range(3))
def test_the_regression_agrees_with_statsmodels_on_a_row_per_author(seed, authors_of):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"month": rng.integers(1, 5, 600), "group": rng.integers(0, 3, 600)})
    frame["shot"] = (rng.random(600) < 0.2 + 0.1 * frame.month + 0.1 * frame.group).astype(int)
    frame["flu"] = (rng.random(600) < 0.2 + 0.1 * frame.month - 0.15 * frame.shot).astype(int)
    fit = smf.logit("flu ~ shot + C(month) + C(group)", frame).fit(disp=False)
    theirs = np.exp([fit.params["shot"], *fit.conf_int().loc["shot"]])
    assert odds(logistic_regression(authors_of(frame.to_numpy().tolist()))) == pytest.approx(theirs, rel=1e-5)


@pytest.mark.parametrize("adjust", [mantel_haenszel, logistic_regression])
@pytest.mark.parametrize("second", [(2, "a"), (1, "b")], ids=["month", "covariate"])
def test_adjusting_removes_a_confounder(adjust, second, authors_of):
    authors = authors_of(rows(1, "a", 2, 20, 16, 80) + rows(*second, 60, 60, 20, 10))
    assert vaccine_effectiveness(**cells(authors)).estimate < 0
    assert adjust(authors).estimate == pytest.approx(0.5)


@pytest.mark.parametrize("adjust", [mantel_haenszel, logistic_regression])
def test_a_month_without_cases_changes_nothing(adjust, authors_of):
    winter = rows(1, "a", 10, 30, 20, 25)
    assert odds(adjust(authors_of(winter + rows(7, "a", 0, 40, 0, 3)))) == pytest.approx(
        odds(adjust(authors_of(winter)))
    )


@pytest.mark.parametrize("adjust", [mantel_haenszel, logistic_regression])
@pytest.mark.parametrize(
    "given_rows",
    [
        [],
        rows(1, "a", 0, 5, 0, 5),
        rows(1, "a", 5, 5, 0, 0),
        rows(1, "a", 0, 500, 300, 500),
        rows(1, "a", 0, 5, 5, 0),
        rows(1, "a", 5, 5, 0, 0) + rows(2, "a", 0, 0, 3, 7),
    ],
    ids=["nobody", "no cases", "all vaccinated", "an empty cell", "separated", "vaccinated by month"],
)
def test_what_the_data_cannot_settle_is_not_estimable(adjust, given_rows, authors_of):
    assert str(adjust(authors_of(given_rows))) == "not estimable"


def test_allowing_for_selective_posting_undoes_it():
    whole = {"vac_pos": 100, "unvac_pos": 200, "vac_neg": 400, "unvac_neg": 400}
    seen = vaccine_effectiveness(**whole | {"unvac_pos": 300})
    assert seen.allowing_for(1.5).estimate == pytest.approx(0.5)
    assert seen.allowing_for(1 / (1 - seen.estimate)).estimate == pytest.approx(0)
