import json
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthposts import InputError, Post, load_corpus, load_model, score_labels
from healthposts.data import CATALOGUE
from healthposts.data.splits import make_split
from healthposts.experiment import Study
from healthposts.experiment.best import best_on_development, dev_f1_on
from healthposts.methods import GuidedDetector
from healthposts.report import Figure, saved_best
from healthposts.studies.adr_detection import transfer
from healthposts.studies.adr_detection.design import DESIGN

SIZES = {"large": (60, 5), "small": (15, 3), "middling": (40, 1)}


def overlapping_splits(seed):
    """Corpora that share some texts and authors."""
    rng = random.Random(seed)

    def post(name, number):
        text = f"shared {number}" if rng.random() < 0.3 else f"{name} {number}"
        return Post(f"{name}-{number}", text, "Yes" if number % 2 else "No", author=f"writer {rng.randrange(300)}")

    return {
        name: make_split([post(name, number) for number in range(size)], folds, seed)
        for name, (size, folds) in SIZES.items()
    }


@given(st.integers(0, 2**32 - 1))
def test_a_pool_never_holds_the_text_or_the_author_of_a_post_that_it_is_judged_on(seed):
    splits = overlapping_splits(seed)
    pools = transfer.pooled(splits, 20, seed)
    for name, split in (*pools.items(), *transfer.each_left_out(splits, 20, seed).items()):
        for fold, own in zip(split.folds, splits[name].folds, strict=False):
            assert fold.test == own.test
            for learnt, judged in ((fold.train, fold.dev), ([*fold.train, *fold.dev], fold.test)):
                assert not {post.text for post in learnt} & {post.text for post in judged}
                assert not {post.author for post in learnt} & {post.author for post in judged}
    assert {name: len(split.folds) for name, split in pools.items()} == {name: n for name, (_, n) in SIZES.items()}
    assert pools["large"].folds[0].train == pools["middling"].folds[0].train
    assert sum(post.id.startswith("middling") for post in pools["large"].folds[0].train) <= 20


def test_a_corpus_that_is_left_out_gives_no_post():
    for name, split in transfer.each_left_out(overlapping_splits(0), 20, 0).items():
        (fold,) = split.folds
        assert {post.id.partition("-")[0] for post in (*fold.train, *fold.dev)} == SIZES.keys() - {name}


def test_the_saved_best_is_the_detector_that_travels_and_not_the_one_that_wins_at_home(tmp_path):
    """The first corpus has its own word for a reaction. The second uses that word and the third's."""
    cues = {"narrow": ["rash"], "broad": ["rash", "hives"], "other": ["hives"]}
    for name, words in cues.items():
        rows = [
            f"{name}{n} today {words[n // 2 % len(words)] if n % 2 else 'fine'},{'Yes' if n % 2 else 'No'}"
            for n in range(80)
        ]
        (tmp_path / f"{name}.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    rows = (tmp_path / "narrow.csv").read_text(encoding="utf-8")
    (tmp_path / "narrow.csv").write_text(rows.replace("fine", "hives"), encoding="utf-8")
    study = Study(DESIGN, {"corpora": [tmp_path / f"{name}.csv" for name in cues], "out_dir": tmp_path / "out"})
    splits = study.split(study.load())
    runs = study.run(["always_yes", "svm"])
    assert [run.choices for run in best_on_development(runs, dev_f1_on(splits))] == [[("svm", 1)]] * 3

    detectors = transfer.across_corpora(runs, [], splits)
    transfer.keep_best(study, detectors)
    study.finish(Figure(b"", ""))
    found = json.loads((tmp_path / "out/result.json").read_text(encoding="utf-8"))["findings"]["transfer"]
    f1 = {(*row["trained_on"], row["corpus"]): row["value"] for row in found if row["method"] == "svm"}
    assert f1["narrow.csv", "other.csv"] == 0 and f1["broad.csv", "other.csv"] == 1
    assert load_model(tmp_path / "out/models/best").predict([Post("1", "today hives")])[0].label == "Yes"
    assert "trained on broad.csv" in repr(saved_best(study))
    assert "best mean F1" in (tmp_path / "out/models/best/README.md").read_text(encoding="utf-8")

    of_reports = replace(runs[1], dataset=replace(runs[1].dataset, source=CATALOGUE["ade"]))
    assert transfer.best_across([transfer.Detector(of_reports, ["ade"], {}, dev_f1=1)]) is None


def test_spans_guide_a_detector_and_its_threshold_is_saved_with_it(tmp_path):
    fold = make_split(load_corpus("sample_adr")[:150]).folds[0]
    # Neither an empty post nor one of many windows has tags to learn.
    train = [*fold.train, Post("empty", "", "No"), replace(fold.train[0], text=fold.train[0].text + " and on" * 300)]
    quick = {"epochs": 2, "batch_size": 8, "max_tokens": 64}
    guided = GuidedDetector(**quick).fit(train, fold.dev)
    unguided = GuidedDetector(**quick, span_weight=0).fit(train, fold.dev)
    assert guided.details["history"][0]["loss"] > unguided.details["history"][0]["loss"] + 1
    assert guided.details["dev_f1"] == score_labels(fold.dev, guided.predict(fold.dev)).f1
    assert guided.details["dev_f1"] >= max(row["dev_f1"] for row in guided.details["history"])
    guided.save(tmp_path)
    said = load_model(tmp_path).predict(fold.test)
    assert said == guided.predict(fold.test)
    assert all((each.label == "Yes") == (each.score >= guided.details["cut"]) for each in said)


def test_a_detector_refuses_other_labels():
    with pytest.raises(InputError, match="Yes and No"):
        GuidedDetector().fit([Post("1", "a", "cat"), Post("2", "b", "dog")], [])


def test_a_method_that_left_out_a_corpus_does_not_travel():
    runs = [SimpleNamespace(name=name) for name in ("svm", "encoder", "probe", "svm", "encoder")]
    assert [run.name for run in transfer.on_every_corpus(runs)] == ["svm", "encoder", "svm", "encoder"]
    assert transfer.on_every_corpus(runs[:3]) == runs[:3]
