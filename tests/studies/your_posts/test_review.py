"""The review file's way through Label Studio and back."""

import json
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import pytest
from toy_studies import SPANS as SPAN_STUDY
from toy_studies import opened

from healthposts import InputError, Post, Span, read_posts
from healthposts.studies.your_posts.design import DESIGN
from healthposts.studies.your_posts.models import reviewed_posts
from healthposts.studies.your_posts.review import least_certain, write_review

TEXT = "😀 Calmira & <b>tea</b> left hives"
SPANS = (Span("DRUG", [(2, 9)]), Span("ADR", [(28, 33)]))


@pytest.fixture
def review(tmp_path):
    extra = {"score": 0.5, "threshold": 0.5}
    posts = [Post(f"p{n}", f"{TEXT} {n}", "Yes", SPANS, author=f"kit{n}", extra=extra) for n in range(3)]
    return write_review(posts, tmp_path)


@pytest.fixture
def export(review, tmp_path):
    """The first task is submitted as it was shown, the second without its spans, and the third not at all."""
    tasks = json.loads(review.with_suffix(".json").read_text(encoding="utf-8"))
    for task, label in zip(tasks, ("Yes", "No"), strict=False):
        choice = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [label]}}
        task["annotations"] = [{"result": [*task["predictions"][0]["result"] * (label == "Yes"), choice]}]
    (tmp_path / "export.json").write_text(json.dumps(tasks), encoding="utf-8")
    return str(tmp_path / "export.json")


def test_the_tasks_fit_their_interface_and_hold_no_answer(review):
    view = ElementTree.parse(review.with_suffix(".xml"))
    offered = {(control.get("name"), each.get("value")) for control in view.iter("Labels") for each in control}
    (shown,) = json.loads(review.with_suffix(".json").read_text(encoding="utf-8"))[0]["predictions"]
    assert {(region["from_name"], *region["value"]["labels"]) for region in shown["result"]} == offered
    assert {(post.label, post.spans, post.spans_known) for post in read_posts(review.with_suffix(".json"))} == {
        (None, (), False)
    }


def test_what_was_submitted_comes_back_as_training_posts(export):
    posts = reviewed_posts(DESIGN.parameters({"extra_training": export}))
    assert [(post.id, post.label, post.spans) for post in posts] == [("p0", "Yes", SPANS), ("p1", "No", ())]


def test_a_study_of_spans_trains_on_them_unless_they_lack_one_of_its_types(export):
    (split,) = opened(SPAN_STUDY, extra_training=export).splits.values()
    added = [(post.id, post.spans) for post in split.folds[0].train if TEXT in post.text]
    assert added == [("p0", SPANS[1:]), ("p1", ())]
    assert "extra_training, export.json: Posts read: 3 (layout: Label Studio)" in split.notes[0]
    drugs = partial(opened, replace(SPAN_STUDY, tasks=("drugs",)), corpora="sample_drugs", extra_training=export)
    with pytest.raises(InputError, match="marks no DOSE or EFFECT"):
        drugs()
    assert drugs(span_types="DRUG").splits["sample_drugs"].folds[0].train[-2].spans == SPANS[:1]


def test_the_least_certain_are_those_nearest_the_threshold():
    scores = {"a": 0.5, "b": 0.88, "B": 0.88, "c": None, "d": 0.97, "e": 0.1}
    posts = [Post(text, text, extra={"score": score, "threshold": 0.9}) for text, score in scores.items()]
    assert [post.text.lower() for post in least_certain(posts, 3)] == ["b", "d", "a"]
