import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthposts import InputError, Post, load_corpus
from healthposts.methods.builtin.augment import Augmenter
from healthposts.methods.builtin.corpus import marked_lines, read_corpus
from healthposts.methods.builtin.markup import drug_numbers, parse
from healthposts.methods.builtin.overlap import sharing_a_phrase
from healthposts.posts import plain_form

LINES = list(marked_lines().values())


def test_marks_become_spans():
    post = parse("Lipitor :: mum had {a rash|adr0,1o} with {aspirin|d1}, no {nausea|neg0}")
    assert (post.drug, post.text, post.label) == ("Lipitor", "mum had a rash with aspirin, no nausea", "Yes")
    assert [(span.text_in(post.text), span.label, drug_numbers(span), span.extra["who"]) for span in post.spans] == [
        ("a rash", "ADR", ["0", "1"], "other"),
        ("aspirin", "DRUG", ["1"], "self"),
        ("nausea", "NEGATED", ["0"], "self"),
    ]


@pytest.mark.parametrize("line", ["a {rash|bad}", "a {rash", "a {big {rash|adr}|adr}", "{X|d1} :: fine"])
def test_a_broken_mark_is_refused(line):
    with pytest.raises(InputError, match="Post 7 has a brace"):
        parse(line, "7")


def test_every_link_names_a_drug_of_its_post():
    for post in read_corpus():
        drugs = {span.extra["drugs"] for span in post.spans if span.label == "DRUG"} | ({"0"} if post.drug else set())
        assert "" not in drugs and all(set(drug_numbers(span)) <= drugs for span in post.spans), post.id


def test_the_parts_cover_the_corpus_and_share_no_text():
    texts = [plain_form(post.text) for part in ("train", "dev", "test") for post in read_corpus(part)]
    assert len(set(texts)) == len(texts) == len(LINES) >= 4_800


def test_a_variation_is_seeded_and_keeps_a_run_of_its_posts_marks():
    lines = LINES[::10]
    varied = list(map(Augmenter(lines, 1), lines))
    assert varied == list(map(Augmenter(lines, 1), lines)) != lines
    for line, variation in zip(lines, varied, strict=True):
        whole, part = ("".join(f"<{s.label} {s.extra}>" for s in parse(each).spans) for each in (line, variation))
        assert part in whole


@given(st.integers(1, 12))
def test_a_phrase_of_eight_words_is_shared_whatever_its_case_and_punctuation(length):
    words = [f"w{number}'s" for number in range(12)]
    theirs = Post("real", "so " + ", ".join(words[:length]).upper().replace("'", ""))
    assert sharing_a_phrase([Post("ours", " ".join(words))], [theirs]) == ({"ours"} if length >= 8 else set())


@pytest.mark.parametrize("name", ["cadec", "twimed", "ade", "phee", "reddit_drugs", "rhmd", "flu_vaccine_tweets"])
def test_the_corpus_shares_no_long_phrase_with_a_real_one(name, outside_data):
    outside_data(name)
    assert not sharing_a_phrase(read_corpus(), load_corpus(name))
