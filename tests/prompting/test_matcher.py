from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from healthposts import Post, Prediction, Span, locate, score_spans
from healthposts.llm import Reply
from healthposts.prompting import load_task
from healthposts.prompting.matcher import PhraseMatcher

TWEET = "Zorvex made me super drowsy but now I feel extremely high."
MATCHER = PhraseMatcher()


def grounded(post, reply, matcher=MATCHER):
    (prediction,) = matcher.ground([post], [load_task("adr_spans").parse(post, Reply(reply))])
    return prediction


@pytest.mark.parametrize(
    ("reply", "matches"),
    [
        ('"super drowsy", "extremely high"', ["exact", "exact"]),
        ('"Super drowsy", "extremely higher"', ["case", "similar"]),
    ],
)
def test_the_papers_worked_example(reply, matches):
    post = Post("1", TWEET, spans=locate(TWEET, ["drowsy", "high"]))
    prediction = grounded(post, reply)
    words = [Span("ADR", [(TWEET.index(word), TWEET.index(word) + 1)]) for word in TWEET.split()]
    assert [[n for n, word in enumerate(words) if span.overlaps(word)] for span in prediction.spans] == [
        [3, 4],
        [9, 10],
    ]
    assert [span.extra["match"] for span in prediction.spans] == matches
    assert score_spans([post], [prediction], "cocos").total == (2, 2, 2, 2)
    assert score_spans([post], [prediction], "exact").f1 == 0


def test_the_start_and_end_markers_let_an_unrelated_word_pass():
    post, words_only = Post("1", "Teacher"), PhraseMatcher(special_tokens=False)
    assert grounded(post, "ache").spans == (Span("ADR", [(0, 7)]),)
    refused = grounded(post, "ache", words_only)
    assert (refused.spans, refused.ungrounded, refused.ungrounded_labels) == ((), ("ache",), ("ADR",))


def test_a_match_never_alters_or_doubles_a_located_span():
    prediction = grounded(Post("1", TWEET), '"high", "extremely higher"')
    assert ([span.text_in(TWEET) for span in prediction.spans], prediction.ungrounded) == (["high"], ())


def test_a_failed_reply_stays_failed():
    failed = Prediction("1", error="timed out")
    assert MATCHER.ground([Post("1", TWEET)], [failed]) == [failed]


def test_nothing_matches_where_there_are_no_words():
    assert MATCHER.match([("", "rash"), ("?!", "rash"), ("a rash", " ")]) == [[], [], []]


def test_a_vector_does_not_depend_on_its_batch():
    phrases = ["a long and winding phrase [SEP] " * 40, "rash", "bad rash"]
    assert np.allclose(MATCHER.embed(phrases), [MATCHER.embed([each])[0] for each in phrases], atol=1e-5)


def test_a_long_post_costs_the_encoder_no_more_than_a_short_one():
    embedded = []

    class Counting(PhraseMatcher):
        def embed(self, phrases):
            embedded.extend(phrases)
            return super().embed(phrases)

    text = " ".join(f"word{n}" for n in range(5_000)) + " severe headaches today"
    assert Counting(threshold=1).match([(text, "nausea")]) == [[]]
    assert len(embedded) == 1 + 32
    ((place,),) = MATCHER.match([(text, "severe headache")])
    assert text[slice(*place)] == "severe headaches"


class ByLetters(PhraseMatcher):
    """Vectors of letter counts, so that the search can be checked against brute force many times over."""

    def embed(self, phrases):
        counts = np.array([[phrase.count(letter) for letter in "abc"] for phrase in phrases], dtype=float)
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)


@given(st.lists(st.text("abc", min_size=1, max_size=3), max_size=7), st.text("abc", min_size=1, max_size=6))
def test_the_search_agrees_with_trying_every_sub_phrase(words, phrase):
    matcher, text = ByLetters(threshold=0.81), " ".join(words)
    runs = [" ".join(words[first:last]) for first, last in combinations(range(len(words) + 1), 2)]
    passing = [run for run in runs if np.dot(*matcher.embed([run, phrase])) > matcher.threshold]
    best = min(passing, key=lambda run: Levenshtein.distance(run, phrase), default=None)
    (places,) = matcher.match([(text, phrase)])
    assert [text[start:end] for start, end in places] == [run for run in runs if run == best]
