import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthposts.studies.flu_ve import figures, tables
from healthposts.studies.flu_ve.adjusted import crude
from healthposts.studies.flu_ve.cohort import Rules, place_authors
from healthposts.studies.flu_ve.seasons import (
    Curve,
    Estimates,
    error_ratios,
    five_labels,
    flipping,
    like_ours,
    simulate_seasons,
    textbook,
)
from healthposts.studies.flu_ve.validation import draw_sample, equal_shares, filled_from, validate, validation_only

RULES = Rules()
EASY = {"authors": 5_000, "validated": 400, "effectiveness": 0.5, "error": 0.1}


def summaries(scenario, seasons):
    return {name: each.summary() for name, each in simulate_seasons(scenario, seasons, 13).items()}


@pytest.fixture(scope="module")
def authors(cohort, misread):
    return place_authors(misread(cohort, 0.15), RULES)


@pytest.fixture(scope="module")
def validated(cohort, authors):
    return validate(filled_from(draw_sample(authors, 200, 0), cohort.truth), authors, RULES)


def test_a_thousand_seasons():
    naive, corrected, alone = summaries(textbook(**EASY), 1_000).values()
    assert naive["bias"] < -0.15 and naive["coverage"] < 0.05
    for sound in (corrected, alone):
        assert sound["seasons"] == 1_000 and abs(sound["bias"]) < 0.02 and 0.93 <= sound["coverage"] <= 0.97


@pytest.mark.parametrize("change", [{"validated": 60}, {"effectiveness": 0}, {"error": 0}, {"authors": 400}])
def test_intervals_hold_in_other_seasons(change):
    assert summaries(textbook(**EASY | change), 400)["corrected"]["coverage"] > 0.92


def test_errors_that_differ_between_cases_and_controls_defeat_the_correction():
    scenarios = (replace(textbook(**EASY), in_cases=flipping(error)) for error in (0, 0.2))
    fewer, more = (summaries(each, 200)["corrected"]["bias"] for each in scenarios)
    assert more < -0.04 < 0.04 < fewer


def test_seasons_like_ours_have_our_authors_and_error_rates(authors, validated):
    ours = like_ours(validated, 0.5)
    assert (ours.authors, ours.validated) == (sum(bool(author.posts["flu_vaccine"]) for author in authors), 200)
    assert ours.vaccination.sum(axis=0) == pytest.approx(validated["flu_vaccine"].errors.rates())
    assert ours.test.sum(axis=0) == pytest.approx(validated["flu_test"].errors.rates())
    assert ours.truth.sum(axis=1) == pytest.approx(ours.vaccination_shares)
    assert crude(ours.truth).estimate == pytest.approx(0.5)
    naive, corrected, _ = summaries(ours, 200).values()
    assert naive["median"] < 0.45 and corrected["median"] == pytest.approx(0.5, abs=0.03)


def test_without_a_validation_there_are_no_seasons_like_ours(authors):
    assert like_ours(validate([], authors, RULES), 0.5) is None


def test_classifiers_help_sooner_with_more_authors_and_fewer_validated(validated):
    curves = error_ratios(like_ours(validated, 0.5), 200, 0)
    _, usual, most_validated, _, more_authors, _ = curves
    assert more_authors.break_even < usual.break_even < (most_validated.break_even or math.inf)
    # With perfect labels, only the number of authors counts.
    assert usual.ratios[1] == pytest.approx(math.sqrt(usual.validated / usual.authors), rel=0.3)
    assert figures.error_ratios(curves).png


def test_a_lucky_dip_is_not_the_break_even():
    assert Curve(9, 3, {0.5: 0.9, 0.6: 1.1, 0.7: 0.8, 0.8: 0.5}).break_even == 0.7
    assert "none is enough" in repr(tables.break_even([Curve(9, 9, {0.9: 0.9, 1.0: 1.0})]))


def test_seasons_without_an_estimate_count_against_the_typical_error():
    figures = np.array([0.5, 0.6, np.nan])
    assert Estimates(0.5, figures, figures, figures).typical_error == pytest.approx(0.1)
    mostly_none = Estimates(0.5, *[np.array([0.5, np.nan, np.nan])] * 3)
    assert math.isnan(mostly_none.summary()["typical_error"]) and "unbounded" in repr(
        tables.seasons({"x": mostly_none})
    )


def test_five_labels_are_right_as_often_as_asked():
    chances = five_labels(0.8)
    assert chances.sum(axis=(0, 1)) == pytest.approx(1) and chances[0, 0] == pytest.approx([0.8, 0.05, 0.05])


@given(st.lists(st.integers(0, 50), min_size=1, max_size=6), st.integers(0, 200))
def test_equal_shares_spend_the_whole_sample_evenly(sizes, total):
    shares = equal_shares(sizes, total)
    assert sum(shares) == min(total, sum(sizes))
    assert all(share == size or max(shares) - 1 <= share < size for share, size in zip(shares, sizes, strict=True))


def test_validation_only_is_wider_with_fewer_authors(cohort):
    known = place_authors(cohort.truth, RULES)
    few, everyone = (validation_only(known, size, 0) for size in (200, 10**6))
    assert few.high - few.low > everyone.high - everyone.low and everyone.low < 0.5 < everyone.high
