import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nervaluate import Evaluator

from healthposts import InputError, Post, Prediction, Span, load_corpus, read_posts, score_spans

RULES = ["exact", "overlap", "cocos", "document"]


def adr(*fragments):
    return Span("ADR", fragments)


def total(text, gold, said, match):
    """(right, predicted, found, gold)"""
    return score_spans([Post("1", text, spans=gold)], [Prediction("1", spans=tuple(said))], match).total


@pytest.mark.parametrize("match", RULES)
def test_overlapping_discontinuous_gold_spans_are_two_under_every_rule(match):
    gold = [adr((0, 3), (12, 16)), adr((8, 16))]
    assert total("arm and leg pain", gold, [], match).gold == 2
    assert total("arm and leg pain", gold, gold, match) == (2, 2, 2, 2)


def test_the_gap_of_a_discontinuous_span_is_not_part_of_it():
    assert total("arm and leg pain", [adr((0, 3), (12, 16))], [adr((4, 7))], "overlap") == (0, 1, 0, 1)


def test_the_worked_example_of_gope_and_wang():
    text = "zorvex made me super drowsy but now I feel extremely high."
    gold, said = (
        [adr(re.search(phrase, text).span()) for phrase in phrases]
        for phrases in (["drowsy", "high"], ["super drowsy", "extremely high"])
    )
    assert total(text, gold, said, "cocos") == total(text, gold, said, "overlap") == (2, 2, 2, 2)
    assert total(text, gold, said, "exact") == (0, 2, 0, 2)


def test_cocos_counts_a_broken_span_twice_and_merges_touching_ones():
    text, gold = "pain in my legs", [adr((0, 15))]
    assert total(text, gold, [adr((0, 4)), adr((11, 15))], "cocos") == (2, 2, 2, 1)
    assert total(text, gold, [adr((0, 4)), adr((11, 15))], "overlap") == (2, 2, 1, 1)
    assert total(text, gold, [adr((0, 4)), adr((5, 7))], "cocos") == (1, 1, 1, 1)


def test_token_scoring_counts_each_word_once_and_none_in_a_gap():
    text, gold = "arm and leg pain.", [adr((0, 3), (12, 16)), adr((8, 16))]
    assert total(text, gold, [adr((0, 17))], "token") == (3, 5, 3, 3)
    assert total(text, gold, [adr((5, 9))], "token") == (1, 2, 1, 3)


def test_document_scoring_counts_a_string_once_wherever_it_stands():
    assert total("Rash, then rash", [adr((0, 4)), adr((11, 15))], [adr((11, 15))], "document") == (1, 1, 1, 1)


@pytest.mark.parametrize("match", [*RULES, "token"])
def test_the_type_must_agree(match):
    assert total("rash", [adr((0, 4))], [Span("DRUG", [(0, 4)])], match) == (0, 1, 0, 1)


@pytest.mark.parametrize("match", [*RULES, "token"])
def test_an_ungrounded_phrase_is_a_false_positive_of_its_own_type(match):
    gold = [Post("1", "rash", spans=[adr((0, 4))])]
    said = [Prediction("1", spans=(adr((0, 4)),), ungrounded=("zorvex",), ungrounded_labels=("DRUG",))]
    assert [score_spans(gold, said, match, label).precision for label in (None, "ADR", "DRUG")] == [0.5, 1, 0]


def test_a_failure_finds_nothing_and_is_counted():
    score = score_spans([Post("1", "rash", spans=[adr((0, 4))])], [Prediction("1", error="refused")])
    assert (score.recall, score.failed) == (0, 1)


def test_an_unknown_rule_is_refused():
    with pytest.raises(InputError, match="exact, overlap"):
        score_spans([], [], "fuzzy")


@st.composite
def separate_spans(draw):
    edges = sorted(draw(st.sets(st.integers(0, 12), min_size=2)))
    return [Span(draw(st.sampled_from("AB")), [pair]) for pair in zip(edges[::2], edges[1::2], strict=False)]


@given(st.lists(st.tuples(separate_spans(), separate_spans()), min_size=1, max_size=4))
def test_exact_scores_agree_with_nervaluate(documents):
    sides = list(zip(*documents, strict=True))
    ours = score_spans(*([Post(str(n), "x" * 12, spans=spans) for n, spans in enumerate(side)] for side in sides))
    inclusive = [
        [[{"label": span.label, "start": span.start, "end": span.end - 1} for span in spans] for spans in side]
        for side in sides
    ]
    theirs = Evaluator(*inclusive, tags=["A", "B"], loader="dict").evaluate()["overall"]["strict"]
    assert (ours.precision, ours.recall) == pytest.approx((theirs.precision, theirs.recall))


@given(separate_spans(), separate_spans())
def test_overlap_is_symmetric_and_no_stricter_than_exact(gold, said):
    forward, backward = total("x" * 12, gold, said, "overlap"), total("x" * 12, said, gold, "overlap")
    assert forward[:2] == backward[2:]
    assert total("x" * 12, gold, said, "exact").right <= forward.right <= forward.predicted


def counts(score):
    right, predicted, _, gold = score.total
    return right, predicted - right, gold - right


def test_the_known_answer_of_the_reddit_drug_patterns(outside_data):
    def records(name):
        return map(json.loads, outside_data(f"reddit_drugs/{name}").read_text(encoding="utf-8").splitlines())

    patterns = {tuple(token["lower"] for token in each["pattern"]) for each in records("drugs_patterns.jsonl")}
    gold = [post for post in load_corpus("reddit_drugs") if post.split == "test"]
    said = []
    for post, record in zip(gold, records("drugs_eval.jsonl"), strict=True):
        tokens, spans = record["tokens"], []
        for first in range(len(tokens)):
            for run in (tokens[first : first + size] for size in (3, 2, 1)):
                if tuple(token["text"].lower() for token in run) in patterns:
                    spans.append(Span("DRUG", [(run[0]["start"], run[-1]["end"])]))
                    break
        said.append(Prediction(post.id, spans=tuple(spans)))
    assert counts(score_spans(gold, said)) == (103, 20, 259)


@pytest.mark.filterwarnings("ignore::healthposts.InputWarning")
def test_the_known_answer_of_the_cdr_sample(outside_data):
    def diseases(name):
        return [
            replace(post, spans=[span for span in post.spans if span.extra.get("CompositeRole") != "IndividualMention"])
            for post in read_posts(outside_data(f"bioc/CDR_sample.{name}.BioC.xml"))
        ]

    assert counts(score_spans(diseases("gold"), diseases("test.DNER"), label="Disease")) == (303, 105, 121)
