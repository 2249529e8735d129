import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from healthposts import InputError, Post, Prediction, score_labels
from healthposts.scores import best_threshold, paired_test


def scored(truth, said, label=None, groups=None):
    gold = [Post(str(n), f"text {n}", each, group=groups and str(groups[n])) for n, each in enumerate(truth)]
    return score_labels(gold, [Prediction(str(n), each) for n, each in enumerate(said)], label)


def pairs_of(*labels):
    return st.lists(st.tuples(st.sampled_from(labels), st.sampled_from(labels)), min_size=1)


@given(pairs_of("Yes", "No"))
def test_yes_no_posts_are_scored_on_yes_as_scikit_learn_does(pairs):
    truth, said = zip(*pairs, strict=True)
    score = scored(truth, said)
    expected = precision_recall_fscore_support(truth, said, labels=["Yes"], average="micro", zero_division=0)
    assert (score.precision, score.recall, score.f1) == pytest.approx(expected[:3])


@given(pairs_of("a", "b", "c"), st.sampled_from([None, "a", "b"]))
def test_other_labels_are_scored_singly_or_pooled_as_scikit_learn_does(pairs, label):
    truth, said = zip(*pairs, strict=True)
    expected = f1_score(truth, said, labels=label and [label], average="micro", zero_division=0)
    assert scored(truth, said, label).f1 == pytest.approx(expected)


def test_a_failure_is_wrong_whatever_the_truth_and_is_counted():
    score = scored(["Yes", "Yes", "No", "No"], ["Yes", None, None, "No"])
    assert (score.precision, score.recall, score.failed) == (0.5, 0.5, 2)
    assert scored(["a", "b", "c", "c"], ["a", "b", "c", None]).f1 == 0.75


def test_predictions_are_matched_by_id_and_none_may_be_missing():
    gold = [Post("1", "a", "Yes"), Post("2", "b", "No")]
    assert score_labels(gold, [Prediction("2", "No"), Prediction("1", "Yes")]).f1 == 1
    with pytest.raises(InputError, match=r"\['2'\]"):
        score_labels(gold, [Prediction("1", "Yes")])


def noisy(rng, truth, error):
    return [("No" if each == "Yes" else "Yes") if rng.random() < error else each for each in truth]


def test_the_interval_is_that_of_a_plain_bootstrap():
    rng = np.random.default_rng(0)
    truth = rng.choice(["Yes", "No"], 300).tolist()
    said = noisy(rng, truth, 0.2)
    draws = rng.integers(0, 300, (4000, 300))
    gold, flagged = (np.array(labels)[draws] == "Yes" for labels in (truth, said))
    plain = 2 * (gold & flagged).sum(axis=1) / (gold.sum(axis=1) + flagged.sum(axis=1))
    assert scored(truth, said).intervals()["f1"] == pytest.approx(np.percentile(plain, [2.5, 97.5]), abs=0.006)


def test_repeating_posts_within_their_group_does_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    truth = rng.choice(["Yes", "No"], 60).tolist()
    said = noisy(rng, truth, 0.2)
    repeated = scored(truth * 10, said * 10, groups=list(range(60)) * 10)
    assert repeated.intervals()["f1"] == pytest.approx(scored(truth, said).intervals()["f1"])


def test_the_paired_test_finds_a_real_gap_and_rarely_an_unreal_one():
    rng = np.random.default_rng(1)
    truth = rng.choice(["Yes", "No"], 200).tolist()
    good, poor = (scored(truth, noisy(rng, truth, error)) for error in (0.05, 0.3))
    gap = paired_test(good, poor)
    assert gap.estimate == pytest.approx(good.f1 - poor.f1)
    assert gap.p_value < 0.001 and 0 < gap.low < gap.estimate < gap.high
    assert paired_test(good, good).p_value == 1
    equals = [[scored(truth, noisy(rng, truth, 0.2)) for _ in "ab"] for _ in range(100)]
    assert sum(paired_test(*pair).p_value < 0.05 for pair in equals) <= 10


def test_a_paired_test_needs_the_same_posts():
    with pytest.raises(InputError, match="same posts"):
        paired_test(scored(["Yes"], ["Yes"]), scored(["Yes", "No"], ["Yes", "No"]))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9)), min_size=1))
def test_no_threshold_beats_the_best_one(pairs):
    truth, scores = map(np.array, zip(*pairs, strict=True))

    def f1(cut):
        return 2 * (truth & (scores >= cut)).sum() / (truth.sum() + (scores >= cut).sum())

    assert f1(best_threshold(truth, scores)) == pytest.approx(max(map(f1, scores)))


@pytest.mark.parametrize("size", [5, 40, 300])
def test_a_rate_of_nought_or_one_gets_the_exact_binomial_interval(size):
    posts = [Post(str(n), f"post {n}", "Yes") for n in range(size)]
    right, wrong = (score_labels(posts, [Prediction(post.id, said) for post in posts]) for said in ("Yes", "No"))
    assert right.intervals()["recall"] == pytest.approx(binomtest(size, size).proportion_ci())
    assert wrong.intervals()["recall"] == pytest.approx(binomtest(0, size).proportion_ci())
    assert wrong.intervals()["precision"] == (0, 1)
    assert right.intervals()["recall"][0] < right.intervals()["f1"][0] < 1
