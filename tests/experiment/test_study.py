import json
from dataclasses import replace
from typing import ClassVar

import pytest
from toy_studies import LABELS, SPANS, opened

from healthposts import InputError, Post, Prediction, load_corpus, load_model, read_posts, report, score_labels
from healthposts.data import CATALOGUE
from healthposts.data.splits import make_split
from healthposts.experiment import load_dataset, on_shared_posts
from healthposts.experiment.cards import model_card
from healthposts.experiment.fits import fit_fold
from healthposts.methods import Lexicon, SameLabel, Svm


class Watched(Svm):
    """The real SVM, which notes its calls and can be made to fail."""

    kind = "watched_svm"
    calls: ClassVar[list] = []
    faults: ClassVar[dict] = {}

    costs: tuple[float, ...] = (2,)

    def fit(self, train, dev):
        self.calls.append("fit")
        if self.calls.count("fit") == self.faults.get("killed_at"):
            raise KeyboardInterrupt
        return super().fit(train, dev)

    def predict(self, posts):
        self.calls.append("predict")
        predictions = super().predict(posts)
        return [Prediction(posts[0].id, error="500"), *predictions[1:]] if self.faults.get("error") else predictions


@pytest.fixture(autouse=True)
def calls():
    Watched.calls.clear()
    Watched.faults.clear()
    return Watched.calls


@pytest.fixture(scope="module")
def fold():
    return make_split(load_corpus("sample_adr")).folds[0]


def open_study(tmp_path, design=LABELS, **values):
    study = opened(design, out_dir=tmp_path / "out", **values)
    return study, study.splits


def own_file(tmp_path, posts, name="mine.jsonl"):
    rows = [json.dumps({"id": post.id, "text": post.text, "label": post.label}) for post in posts]
    (tmp_path / name).write_text("\n".join(rows), encoding="utf-8")
    return tmp_path / name


def finish(study, runs):
    study.finish(report.score_figure(study.score(runs)))
    return json.loads((study.folder / "result.json").read_text(encoding="utf-8"))


def test_a_stored_fit_is_reused_whole_with_its_first_times(fold, calls):
    assert fit_fold(Watched(), fold) == fit_fold(Watched(), fold)
    assert calls == ["fit", "predict"]


def test_only_what_a_change_touches_is_done_again(fold, calls, monkeypatch):
    whole = fit_fold(Watched(), fold)
    assert fit_fold(Watched(), replace(fold, test=fold.test[:5])).predictions == whole.predictions[:5]
    assert calls == ["fit", "predict", "predict"]
    fit_fold(Watched(costs=[3]), fold)
    fit_fold(Watched(), replace(fold, dev=[replace(fold.dev[0], text=fold.dev[0].text + "!"), *fold.dev[1:]]))
    monkeypatch.setattr(Watched, "version", 2)
    fit_fold(Watched(), fold)
    assert calls.count("fit") == 4


def test_finished_folds_survive_a_kill(tmp_path, calls):
    study, splits = open_study(tmp_path, folds=5)
    Watched.faults["killed_at"] = 3
    with pytest.raises(KeyboardInterrupt):
        study.run({"svm": Watched()}, splits)
    (run,) = study.run({"svm": Watched()}, splits)
    assert (calls.count("fit"), len(run.predictions)) == (6, 480)


def test_a_post_that_got_no_reply_is_tried_again_without_a_new_fit(fold, calls):
    Watched.faults["error"] = True
    assert fit_fold(Watched(), fold).predictions[0].error == "500"
    Watched.faults.clear()
    assert fit_fold(Watched(), fold).predictions[0].label is not None
    assert calls.count("fit") == 1


def test_the_result_file_predictions_and_best_model(tmp_path):
    study, splits = open_study(tmp_path, folds=5)
    runs = study.run({"always_yes": SameLabel(), "svm": Svm(costs=[2]), "encoder": Svm(costs=[1e-6])}, splits)
    result = finish(study, runs)
    assert (result["format"], result["study"], result["samples"]) == (1, "labels", ["sample_adr"])
    assert set(result["environment"]) == {"commit", "packages", "hardware", "models", "precisions", "data_sha256"}
    floor = next(row for row in result["scores"] if (row["method"], row["metric"]) == ("always_yes", "f1"))
    yes = sum(post.label == "Yes" for post in load_corpus("sample_adr"))
    assert floor["low"] < floor["value"] == pytest.approx(2 * yes / (480 + yes))
    assert (floor["n"], floor["split"], floor["published"]) == (480, "grouped 5-fold", None)
    saved = read_posts(tmp_path / "out/predictions/sample_adr/svm.jsonl")
    assert [(post.id, post.label) for post in saved] == [(each.id, each.label) for each in runs[1].predictions]
    best = load_model(tmp_path / "out/models/best")
    assert best.details["dev_f1"] == max(run.fits[0].details["dev_f1"] for run in runs[1:])


def test_texts_that_look_like_missing_values_survive_saved_predictions(tmp_path):
    odd = [Post(f"odd{n}", text, "No") for n, text in enumerate(["NA", "None", "null"])]
    study, splits = open_study(tmp_path, corpora=own_file(tmp_path, load_corpus("sample_adr")[:40] + odd), folds=5)
    finish(study, study.run({"svm": Watched()}, splits))
    assert {"NA", "None", "null"} <= {
        post.text for post in read_posts(tmp_path / "out/predictions/mine.jsonl/svm.jsonl")
    }


def test_saved_spans_read_back(tmp_path):
    study, splits = open_study(tmp_path, SPANS)
    (run,) = study.run({"lexicon": Lexicon()}, splits)
    finish(study, [run])
    saved = read_posts(tmp_path / "out/predictions/sample_adr/lexicon.jsonl")
    assert [post.spans for post in saved] == [prediction.spans for prediction in run.predictions]


def test_a_folder_of_the_users_is_never_replaced_by_a_model(tmp_path):
    study, splits = open_study(tmp_path)
    (tmp_path / "out/models/svm").mkdir(parents=True)
    with pytest.raises(InputError, match="in the way"):
        finish(study, study.run({"svm": Watched()}, splits))


def test_the_methods_parameter_skips_all_but_the_floor_and_variants_get_names(tmp_path):
    study, splits = open_study(tmp_path, methods="svm")
    runs = study.run({"always_yes": SameLabel(), "encoder": Watched(), "svm": [Watched(), Watched(costs=[3])]}, splits)
    assert [run.family for run in runs] == ["always_yes", "svm", "svm"]
    assert len({run.name for run in runs}) == 3


def test_slow_methods_are_compared_on_their_own_posts(tmp_path):
    study, splits = open_study(tmp_path, folds=5, llm_posts=20)
    wide = study.run({"always_yes": SameLabel()}, splits)
    together = on_shared_posts(wide, study.run({"svm": Watched()}, study.posts_for("zero_shot")))
    assert [[each.id for each in run.predictions] for run in together] == [[post.id for post in together[1].posts]] * 2
    assert set(study.score(together)[["subset", "n"]].itertuples(index=False)) == {("llm_posts", 20)}


@pytest.mark.parametrize(
    ("stronger", "weaker", "verdict"),
    [
        ("svm", "always_yes", "supported"),
        ("svm", "encoder", "inconclusive"),
        ("zero_shot", "svm", "contradicted"),
        ("always_yes", "svm", "not tested"),
        ("svm", "absent", "not tested"),
    ],
)
def test_verdicts(tmp_path, stronger, weaker, verdict):
    # Single words find most reactions here; only word pairs tell "not fine" from "fine, not".
    wordings = [("bad rash", "Yes"), ("all good", "No"), ("all good", "No"), ("not fine", "Yes"), ("fine not", "No")]
    posts = [Post(str(n), f"{wordings[n % 5][0]} {n}", wordings[n % 5][1]) for n in range(200)]
    study, splits = open_study(tmp_path, corpora=own_file(tmp_path, posts), folds=5)
    methods = {"always_yes": SameLabel(), "svm": Watched(), "encoder": Watched(), "zero_shot": Watched(longest_ngram=1)}
    study.claim("A claim", study.run(methods, splits), stronger, weaker)
    (claim,) = study.claims
    assert claim.verdict == verdict
    assert "mine.jsonl" in claim.evidence or weaker == "absent"


def test_nothing_is_claimed_on_the_sample(tmp_path):
    study, splits = open_study(tmp_path)
    study.claim("A claim", study.run({"always_yes": SameLabel(), "svm": Watched()}, splits), "svm", "always_yes")
    assert [claim.verdict for claim in study.claims] == ["not tested"]


def test_a_corpus_that_is_missing_is_skipped_with_a_notice_unless_none_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("HEALTHPOSTS_DATA", str(tmp_path))
    study, splits = open_study(tmp_path, corpora="cadec, sample_adr")
    assert list(splits) == ["sample_adr"]
    assert "Skipped cadec" in repr(report.corpora(study))
    with pytest.raises(InputError, match=r"No corpus is left.*doi\.org"):
        open_study(tmp_path, corpora="cadec")


def test_a_corpus_must_suit_the_study(tmp_path):
    with pytest.raises(InputError, match=r"needs labels Yes, No.*Currently-Negative.*positive"):
        load_dataset("sample_flu_test", ["adr"])
    with pytest.raises(InputError, match="needs spans of type ADR"):
        load_dataset("sample_self_report", ["adr_spans"])
    posts = [Post("1", "a", "currently positive"), Post("2", "b", "OTHER"), Post("3", "c")]
    dataset = load_dataset(str(own_file(tmp_path, posts)), ["flu_vaccine", "flu_test"])
    assert (dataset.task, dataset.labels) == ("flu_test", ("Currently-Positive", "Other"))
    assert any("no label" in note for note in dataset.notes)


def test_a_card_warns_only_if_case_reports_are_all_that_the_model_knows(tmp_path):
    study, splits = open_study(tmp_path)
    (run,) = study.run({"svm": Watched()}, splits)
    on_reports = replace(run, dataset=replace(run.dataset, source=CATALOGUE["ade"]))
    cards = [model_card(each, None) for each in (run, on_reports, replace(on_reports, pooled_with=[run.dataset]))]
    assert ["doctors' case reports" in card for card in cards] == [False, True, False]


def test_a_model_card_gives_its_data_its_own_folds_scores_and_its_limits(tmp_path):
    study, splits = open_study(tmp_path, folds=5)
    (run,) = study.run({"svm": Watched()}, splits)
    finish(study, [run])
    card = (tmp_path / "out/models/best/README.md").read_text(encoding="utf-8")
    own = score_labels(splits["sample_adr"].folds[0].test, run.fits[0].predictions)
    assert all(
        part in card for part in (f"| F1 | {own.f1:.3f}", "sample_adr", "Terms", "model-written", "no diagnosis")
    )


def test_arms_run_by_name_on_their_own_posts_and_carry_their_titles(tmp_path):
    study, _ = open_study(tmp_path, methods="svm")
    runs = study.run(["always_yes", "svm", "encoder"])
    assert [(run.name, run.title) for run in runs] == [("always_yes", "always Yes"), ("svm", "SVM")]
    assert study.posts_for("encoder") == {}
    result = finish(study, runs)
    assert result["methods"]["svm"] == {"title": "SVM", "about": "It counts words."}
    assert "always Yes" in result["headline"] and "always_yes" not in repr(report.scores(study.score(runs)))


def test_training_posts_are_changed_only_for_arms_that_run(tmp_path):
    study, splits = open_study(tmp_path, methods="svm", llms="[]")
    given = []
    (run,) = study.run(["svm", "encoder", "zero_shot"], train=lambda posts: given.append(posts) or posts[:50])
    (fold,) = splits["sample_adr"].folds
    assert given == [fold.train]
    assert run.fits[0] == fit_fold(Svm(costs=[2]), replace(fold, train=fold.train[:50]))
