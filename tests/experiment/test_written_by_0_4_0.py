"""A result, predictions and a stored fit that release 0.4.0 wrote, from the invented posts beside them."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from toy_studies import LABELS, SPANS, opened

from healthposts import Post, read_posts
from healthposts.experiment.fits import fit_fold
from healthposts.experiment.outputs import RESULT_FORMAT
from healthposts.methods import Lexicon, ReactionFinder, Svm
from healthposts.runner.allowed import allowed_result
from healthposts.runner.readme import summary_page
from healthposts.storage import cache_folder, read_record

OLD = Path(__file__).with_name("written_by_0_4_0")


def rerun(design, name, method):
    study = opened(design, corpora=OLD / "posts.jsonl")
    (run,) = study.run({name: method})
    study.score([run])
    return study, run, study.splits["posts.jsonl"].folds[0]


def test_the_stored_fit_is_found_and_gives_the_same_predictions_and_scores(monkeypatch):
    shutil.copytree(OLD / "fits", cache_folder() / "fits")
    monkeypatch.setattr(Svm, "fit", lambda *_: pytest.fail("It was trained again."))
    study, run, fold = rerun(LABELS, "svm", Svm(costs=[2]))
    saved = read_posts(OLD / "svm.jsonl")
    assert [(post.id, post.label) for post in saved] == [(each.id, each.label) for each in run.predictions]
    # No predictions are stored for these posts, so the model is opened.
    afresh = fit_fold(run.method, replace(fold, test=fold.test[1:])).predictions
    assert [each.score for each in afresh] == pytest.approx([each.score for each in run.predictions[1:]])
    for old, new in zip(read_record(OLD / "result.json", RESULT_FORMAT)["scores"], study.rows, strict=True):
        assert {key: new[key] for key in old} == pytest.approx(old)


def test_the_predicted_spans_read_back():
    _, run, _ = rerun(SPANS, "lexicon", Lexicon())
    spans = [post.spans for post in read_posts(OLD / "lexicon.jsonl")]
    assert any(spans) and spans == [each.spans for each in run.predictions]


@pytest.mark.study("adr_detection")
def test_the_result_is_summarised():
    result = read_record(OLD / "result.json", RESULT_FORMAT)
    f1 = next(row for row in result["scores"] if row["metric"] == "f1")
    assert f"{f1['value']:.3f} ({f1['low']:.3f} to {f1['high']:.3f})" in summary_page([allowed_result(result)])


def test_posts_with_a_drug_keep_their_stored_fits():
    post = Post("1", "It gave me nausea.", "Yes", extra={"drug": "Zoloft"})
    with_drug = [replace(post, drug="Zoloft")]
    assert Svm().fit_name(with_drug, []) == Svm().fit_name([post], [])
    assert ReactionFinder().fit_name(with_drug, []) != ReactionFinder().fit_name([post], [])
