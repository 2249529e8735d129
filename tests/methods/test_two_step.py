import datetime
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from healthposts import InputError, Post, Prediction, load_corpus, load_model
from healthposts.data.splits import make_split
from healthposts.methods.two_step import STEPS, flu_prompted, for_step, join_steps
from healthposts.prompting import CONNECTIVE
from healthposts.prompting.flu_rationales import with_rationales

UNASKED = {"llm": "ollama:unasked", "examples": "per_label", "calibration_posts": 0}
POST = Post("new", "Flu swab was negative in May.", date=datetime.date(2020, 10, 2))


def test_every_label_survives_being_split_and_joined():
    posts = load_corpus("sample_flu_test")
    steps = ([Prediction(post.id, post.label, 0.5) for post in for_step(posts, step)] for step in STEPS)
    assert [joined.label for joined in map(join_steps, *steps, strict=True)] == [post.label for post in posts]
    with pytest.raises(InputError, match="two steps need"):
        for_step([replace(POST, label="Currently-Vaccinated")], "outcome")


def test_other_in_either_step_is_other_and_a_failure_is_no_label():
    positive, other, failed = (
        Prediction("1", "Positive", 0.8, reply="a"),
        Prediction("1", "Other"),
        Prediction("1", error="x"),
    )
    assert join_steps(positive, Prediction("1", "No", 0.5)) == Prediction("1", "Previously-Positive", 0.4, reply="a")
    assert join_steps(positive, other).label == join_steps(other, failed).label == "Other"
    # Without a reply, the post is asked again on a rerun.
    assert join_steps(positive, failed) == failed


def test_each_step_shows_its_own_labels_and_reasoning_and_keeps_them_when_saved(tmp_path):
    (fold,) = with_rationales(make_split(load_corpus("sample_flu_test")), 2).folds
    (template := tmp_path / "own.jinja").write_text("{{ text }} {{ date }}", encoding="utf-8")
    method = flu_prompted("flu_test", shots=2, reasoning=True, template=template, **UNASKED).fit(fold.train, fold.dev)
    method.save(tmp_path / "model")
    identity = method.identity()
    template.unlink()
    loaded = load_model(tmp_path / "model", llm="ollama:unasked")
    assert loaded.identity() == identity
    for step, labels in zip(STEPS, (["Negative", "Other", "Positive"], ["No", "Other", "Yes"]), strict=True):
        messages = loaded.prompt_for(POST, step)
        answers = [message["content"].split(f" {CONNECTIVE} ") for message in messages[1::2]]
        assert sorted(label for _, label in answers) == sorted(labels * 2)
        assert {why for why, _ in answers} <= {post.extra[f"{step}_rationale"] for post in fold.train}
        assert ("2 October 2020" in messages[-1]["content"]) == (step == "season")


@pytest.mark.parametrize("task", ["flu_vaccine", "flu_test"])
@settings(max_examples=8)
@given(seed=st.integers(0, 999), shots=st.integers(1, 5))
def test_examples_are_training_posts_with_reasoning_and_enough_of_each_label(task, seed, shots):
    split = make_split(load_corpus(f"sample_{task}"), 2, seed)
    for fold, explained in zip(split.folds, with_rationales(split, shots).folds, strict=True):
        assert (explained.dev, explained.test) == (fold.dev, fold.test)
        assert {post.id for post in explained.train} <= {post.id for post in fold.train}
        assert all(post.extra["rationale"] for post in explained.train)
        labels = [post.label for post in explained.train]
        assert len(set(labels)) == 5 and min(map(labels.count, labels)) >= shots


def test_worked_rationales_are_preferred_to_stock_ones():
    posts = load_corpus("sample_flu_vaccine")
    (worked,) = with_rationales(make_split(posts), 1).folds
    assert {post.extra["rationale"] for post in worked.train} <= {post.extra["rationale"] for post in posts}
    (stock,) = with_rationales(make_split([replace(post, extra={}) for post in posts]), 1).folds
    assert (len(stock.train), len({post.extra["rationale"] for post in stock.train})) == (150, 5)
