import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthposts.scores.effectiveness import Effectiveness
from healthposts.studies.flu_ve.adjusted import mantel_haenszel
from healthposts.studies.flu_ve.cohort import Rules, place_authors
from healthposts.studies.flu_ve.correction import Errors, correct_tables, reading_rates, undo_errors
from healthposts.studies.flu_ve.simulated_cohort import simulate_cohort
from healthposts.studies.flu_ve.validation import corrected, draw_sample, filled_from, validate

RULES = Rules()


def sample_of(joint, per_stratum):
    """A validated sample without chance: as many authors from each state as read, from `joint[read, true]`."""
    shares = joint / joint.sum(axis=1, keepdims=True)
    return Errors(np.einsum("ht,hr->hrt", per_stratum * shares, np.eye(len(joint))), joint.sum(axis=1))


def corrected_from(labelled, table, size=400):
    authors = place_authors(labelled, RULES)
    sample = filled_from(draw_sample(authors, size, 0), table.truth)
    return corrected(authors, validate(sample, authors, RULES), RULES, 0)


@given(st.integers(0, 10**6), st.sampled_from([2, 3]))
def test_known_errors_are_undone_exactly(seed, states):
    rng = np.random.default_rng(seed)
    true = rng.uniform(1, 10, (states, states)) * 1e9
    a, b = (0.7 * np.eye(states) + 0.3 * rng.dirichlet(np.ones(states), states).T for _ in range(2))
    samples = sample_of(a * true.sum(axis=1), 1e9), sample_of(b * true.sum(axis=0), 1e9)
    figures = correct_tables((a @ true @ b.T)[None], *samples, rng, draws=40)
    assert 1 - figures == pytest.approx(true[0, 0] * true[1, 1] / (true[0, 1] * true[1, 0]), rel=0.01)


def test_one_classifier_is_undone_by_the_textbook_formula():
    seen, sensitivity, specificity = np.array([[215.0, 668], [1449, 4296]]), 0.78, 0.99
    exposed = (seen[0] - seen.sum(axis=0) * (1 - specificity)) / (sensitivity + specificity - 1)
    true = undo_errors(seen, reading_rates(sensitivity, specificity), reading_rates(1, 1))
    assert true == pytest.approx(np.array([exposed, seen.sum(axis=0) - exposed]))
    assert undo_errors(seen.T, reading_rates(1, 1), reading_rates(sensitivity, specificity)) == pytest.approx(true.T)


def test_many_small_strata_do_not_pull_the_estimate_towards_zero():
    rng, flip = np.random.default_rng(0), np.array([[0.85, 0.15], [0.15, 0.85]])
    true = np.array([[0.1, 0.35], [0.2, 0.35]])
    tables = rng.multinomial(4, (flip @ true @ flip).ravel(), 40_000).reshape(-1, 2, 2).astype(float)
    samples = sample_of(flip * true.sum(axis=1), 1e6), sample_of(flip * true.sum(axis=0), 1e6)
    estimate, low, high = correct_tables(tables, *samples, rng, draws=40)
    assert low < estimate < high and estimate == pytest.approx(0.5, abs=0.03)


def test_a_classifier_that_guesses_gives_no_false_certainty():
    rng, good = np.random.default_rng(0), sample_of(np.array([[900.0, 100], [100, 900]]), 200)
    tables = np.array([[[505.0, 495], [495, 505]]])
    assert np.isnan(correct_tables(tables, sample_of(np.full((2, 2), 500.0), 200), good, rng)).all()
    _, low, high = correct_tables(tables, sample_of(np.array([[520.0, 480], [480, 520]]), 200), good, rng)
    assert (low, high) == (-np.inf, 1)
    unbounded = Effectiveness(0.2, low, high)
    assert "no lower limit" in str(unbounded) and unbounded.record()["low"] is None


def test_true_labels_need_no_correction(cohort):
    pooled, result = mantel_haenszel(place_authors(cohort.truth, RULES)), corrected_from(cohort.truth, cohort)
    assert (result.estimate, result.low, result.high) == pytest.approx(
        (pooled.estimate, pooled.low, pooled.high), abs=0.04
    )


def test_five_wrong_labels_and_the_timing_rules_are_corrected_together(misread):
    table = simulate_cohort(30_000, 0.5, seed=0)
    labelled = misread(table, 0.2)
    result = corrected_from(labelled, table, size=3_000)
    assert mantel_haenszel(place_authors(labelled, RULES)).high < 0.45
    assert result.low < 0.5 < result.high < result.low + 0.15
