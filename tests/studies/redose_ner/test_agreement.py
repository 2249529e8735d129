import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from healthposts import Post, Span, load_corpus
from healthposts.studies.redose_ner.agreement import agreements, kappa

types = st.sampled_from(["DRUG", "DOSE", None])


def post(*marks):
    return Post("1", "x" * 20, spans=[Span(label, [(at, at + 2)], {"annotator": who}) for label, at, who in marks])


@given(st.lists(st.tuples(types, types), min_size=1))
def test_kappa_is_cohens(judgements):
    assume(len({label for pair in judgements for label in pair}) > 1)
    assert kappa(judgements) == pytest.approx(cohen_kappa_score(*zip(*[map(str, j) for j in judgements], strict=True)))


def test_merged_names_are_unmerged_and_two_types_on_one_stretch_are_one_disagreement():
    both = post(("DRUG", 0, "A+B"), ("DOSE", 3, "B + A"), ("DOSE", 6, "A"), ("DRUG", 6, "B"), ("DRUG", 7, "B"))
    (found,) = agreements([both, post(("DRUG", 0, "A")), post(("DRUG", 0, "A+B+C")), post(("DRUG", 0, ""))])
    assert (found.posts, found.spans, found.first_only, found.second_only) == (1, 4, 0, 1)
    assert (found.observed, found.expected, found.kappa) == pytest.approx((2 / 4, 5 / 16, 3 / 11))


def test_kappa_is_undefined_where_there_was_nothing_to_choose():
    (found,) = agreements([post(("DRUG", 0, "A+B"))])
    assert (found.observed, found.kappa, found.low) == (1, None, None)


def test_redose(outside_data):
    outside_data("redose")
    found = agreements(load_corpus("redose"))
    assert [(each.second, each.posts) for each in found] == [("ZW", 182), ("ZX", 185), ("ZW or ZX", 367)]
    pooled, chance = found[-1], (780 * 833 + 86 * 97 + 76 * 128 + 117 * 1) / 1059**2
    assert (pooled.first, pooled.spans, pooled.first_only, pooled.second_only) == ("MC", 1059, 1, 117)
    assert pooled.low < pooled.kappa == pytest.approx((941 / 1059 - chance) / (1 - chance))
