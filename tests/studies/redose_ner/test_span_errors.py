from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthposts import Post, Prediction, Span, score_spans
from healthposts.studies.redose_ner.span_errors import _overlapping, by_novelty, count_outcomes, outcomes


def span(label, start, end):
    return Span(label, [(start, end)])


@pytest.mark.parametrize(
    ("predicted", "kinds"),
    [
        ([("A", 2, 6)], ["right"]),
        ([], ["missed"]),
        ([("A", 6, 8)], ["missed", "spurious"]),
        ([("A", 0, 4)], ["boundary"]),
        ([("B", 2, 6)], ["type"]),
        ([("B", 0, 4)], ["type"]),
        ([("A", 2, 3), ("A", 4, 6)], ["boundary", "spurious"]),
        ([("A", 0, 4), ("A", 2, 6)], ["right", "spurious"]),
    ],
)
def test_each_kind(predicted, kinds):
    assert [each.kind for each in outcomes([span("A", 2, 6)], [span(*one) for one in predicted])] == kinds


spans = st.lists(
    st.builds(
        lambda label, at, n: span(label, at, at + n), st.sampled_from("ABC"), st.integers(0, 6), st.integers(1, 3)
    )
)


@given(spans, spans, st.lists(st.sampled_from("ABC"), max_size=2))
def test_the_kinds_add_up_to_the_exact_score(gold, said, invented):
    posts = [Post("1", "x" * 10, spans=gold)]
    answers = [Prediction("1", spans=tuple(said), ungrounded=tuple(invented), ungrounded_labels=tuple(invented))]
    counts = sum(count_outcomes(posts, answers, ["A", "B"]).values(), Counter())
    total = score_spans(posts, answers, label=["A", "B"]).total
    assert counts["right"] == total.right
    assert (counts.total() - counts["spurious"], counts.total() - counts["missed"]) == (total.gold, total.predicted)


def test_a_string_is_seen_if_training_marked_it_in_any_case():
    train = [Post("t", "BLACK  tar and fent", spans=[span("DRUG", 0, 10)])]
    tar, fent = span("DRUG", 0, 9), span("DRUG", 11, 15)
    (seen,), (unseen,) = by_novelty([Post("1", "black tar, fent", spans=[tar, fent])], train)
    assert (seen.spans, unseen.spans) == ((tar,), (fent,))


fragments = st.lists(
    st.tuples(st.integers(0, 30), st.integers(1, 8)).map(lambda at: (at[0], sum(at))), min_size=1, max_size=2
)
in_order = st.sets(st.builds(Span, st.sampled_from("AB"), fragments), max_size=8).map(
    lambda own: sorted(own, key=lambda each: each.fragments)
)


@given(in_order, in_order)
def test_overlaps_are_those_that_comparing_every_pair_finds(gold, said):
    assert set(_overlapping(gold, said)) == {(a, b) for a, b in product(gold, said) if a.overlaps(b)}


def test_a_post_with_many_spans_is_not_compared_pair_by_pair(monkeypatch):
    compared, overlaps = [], Span.overlaps
    monkeypatch.setattr(Span, "overlaps", lambda a, b: compared.append(1) or overlaps(a, b))
    gold, said = ([span("A", 8 * n, 8 * n + size) for n in range(500)] for size in (4, 3))
    assert {each.kind for each in outcomes(gold, said)} == {"boundary"}
    assert len(compared) <= 1000
