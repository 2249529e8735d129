"""The review file's way through Label Studio and back, and reviews whose drug is in a column."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from healthposts import InputError, Post, Span, load_model, read_posts
from healthposts.studies.adr_detection.params import AdrDetection
from healthposts.studies.adr_extraction.params import AdrExtraction
from healthposts.studies.redose_ner.params import RedoseNer
from healthposts.studies.your_posts.params import YourPosts
from healthposts.studies.your_posts.review import annotate, write_review
from healthposts.studies.your_posts.signals import DRUG, count_terms, pairs_by_author

TEXT = "😀 Calmira & <b>tea</b> left hives"
SPANS = (Span("DRUG", [(2, 9)]), Span("ADR", [(28, 33)]))


@pytest.fixture
def review(tmp_path):
    extra = {"score": 0.5, "threshold": 0.5}
    posts = [Post(f"p{n}", f"{TEXT} {n}", "Yes", SPANS, author=f"kit{n}", extra=extra) for n in range(3)]
    return write_review(posts, 3, tmp_path)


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


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        (AdrDetection, [("p0", "Yes", SPANS), ("p1", "No", ())]),
        (AdrExtraction, [("p0", "Yes", SPANS[1:]), ("p1", "No", ())]),
    ],
)
def test_what_was_submitted_comes_back_as_training_posts(export, study, expected):
    params = study(extra_training=export)
    split = params.split(params.load("sample_adr"))
    assert [(post.id, post.label, post.spans) for post in split.folds[0].train if TEXT in post.text] == expected
    assert "extra_training, export.json: Posts read: 3 (layout: Label Studio)" in split.notes[0]


def test_a_file_that_lacks_one_of_the_corpus_types_is_not_added(export):
    params = RedoseNer(extra_training=export)
    with pytest.raises(InputError, match="marks no DOSE or EFFECT"):
        params.split(params.load("sample_drugs"))
    params = RedoseNer(extra_training=export, span_types="DRUG")
    assert params.split(params.load("sample_drugs")).folds[0].train[-2].spans == SPANS[:1]


def test_a_reaction_pairs_with_the_reviewed_drug_unless_its_sentence_names_another(table, models):
    path = table(["Product", "Good", "Bad", "user"], ["Calmira", "Zorvex left hives.", "Now nausea.", "kit"])
    options = "{text_column: [good, bad], drug_column: product}"
    (post,) = annotate(YourPosts(file=path, read_options=options).read_file()[0], [load_model(models["svm"])])
    post = replace(post, label="Yes", spans=[Span("DRUG", [(0, 6)]), Span("ADR", [(12, 17)]), Span("ADR", [(24, 30)])])
    assert pairs_by_author([post], {"calmira": "calm"}) == {
        ("author", "kit"): {("zorvex", "hives"), ("calm", "nausea")}
    }
    assert count_terms([post], DRUG, {}) == {"calmira": 1, "zorvex": 1}
