"""What a study leaves in its folder and in the cache: whole, private, and stored once."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from toy_studies import opened

from healthposts import InputError, load_corpus, load_model, report
from healthposts.data import CATALOGUE
from healthposts.experiment.best import fall_back_on_sample
from healthposts.experiment.folder import drafting
from healthposts.methods import Svm
from healthposts.runner.cli import main
from healthposts.storage import cache_folder

HEADLINE = report.Figure(b"png", "A figure")


def study_in(folder, **values):
    study = opened(out_dir=folder, **values)
    study.score(study.run("svm"))
    return study


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("failing", ["write", *range(1, 11, 3)])
def test_a_failure_while_finishing_leaves_the_earlier_files(tmp_path, monkeypatch, failing):
    study_in(tmp_path / "out").finish(HEADLINE)
    good, again, renames, rename = files_in(tmp_path / "out"), study_in(tmp_path / "out", seed=1), [], Path.rename

    def fail(*_):
        raise OSError("No space left on device")

    def rename_or_fail(source, target):
        renames.append(source)
        return fail() if len(renames) == failing else rename(source, target)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    again.writers = {"last": fail} if failing == "write" else {}
    with pytest.raises(OSError, match="No space"):
        again.finish(HEADLINE)
    assert files_in(tmp_path / "out") == good


def test_two_notebooks_cannot_finish_into_one_folder(tmp_path):
    with drafting(tmp_path / "out"), pytest.raises(InputError, match="Another run is writing"):
        study_in(tmp_path / "out").finish(HEADLINE)


def test_an_earlier_list_of_authors_goes_and_a_persons_sheet_stays(tmp_path):
    for name in ("authors.csv", "validation-1.csv"):
        (tmp_path / name).write_text("ann", encoding="utf-8")
    study_in(tmp_path).finish(HEADLINE)
    assert [path.name for path in tmp_path.glob("*.csv")] == ["validation-1.csv"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
def test_no_other_account_can_read_a_studys_files(tmp_path):
    (out := tmp_path / "out").mkdir(mode=0o755)
    study_in(out).finish(HEADLINE)
    paths = [cache_folder(), *out.glob("[!.]*"), *out.glob("predictions/*/*"), *out.glob("models/*/*")]
    assert not [path for path in paths if path.stat().st_mode & 0o077]


def test_weights_are_stored_once_and_outlive_the_cache(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("healthposts.experiment.weights.LINKED_BYTES", 5_000)
    study = study_in(tmp_path / "out")
    # Another fit with the same vocabulary, as a committee has its members' weights.
    study.run({"encoder": Svm(costs=[3])})
    study.finish(HEADLINE)
    copies = list(tmp_path.rglob("vocabulary.json"))
    assert len(copies) == 5 and len({path.stat().st_ino for path in copies}) == 1

    (replies := cache_folder() / "replies.sqlite").write_bytes(bytes(2_500_000))
    assert main(["cache"]) == 0
    assert "2.5 MB  replies" in capsys.readouterr().out and all(path.exists() for path in copies)
    assert main(["cache", "--prune", "fits", "everything"]) == 2 and all(path.exists() for path in copies)
    assert main(["cache", "--prune"]) == 0
    assert list(files_in(cache_folder())) == [replies]
    svm = study.runs[0]
    assert load_model(tmp_path / "out/models/svm").predict(svm.posts) == svm.predictions
    assert main(["cache", "--prune", "replies"]) == 0 and not replies.exists()


@pytest.mark.parametrize("others", [[], ["patients.jsonl"]])
def test_a_model_of_case_reports_is_never_the_best(tmp_path, others):
    for name, sample in (("reports.jsonl", "sample_adr"), ("patients.jsonl", "sample_self_report")):
        rows = (json.dumps({"text": post.text, "label": post.label}) for post in load_corpus(sample)[:100])
        (tmp_path / name).write_text("\n".join(rows), encoding="utf-8")
    study = opened(out_dir=tmp_path, corpora=[tmp_path / name for name in ["reports.jsonl", *others]])
    study.datasets["reports.jsonl"] = replace(study.datasets["reports.jsonl"], source=CATALOGUE["ade"])
    study.run("svm")
    fall_back_on_sample(study, "svm", Svm(costs=[2]))
    study.finish(HEADLINE)
    (corpus,) = others or ["sample_adr"]
    assert f"# svm on {corpus}" in (tmp_path / "models/best/README.md").read_text(encoding="utf-8")
    assert f"trained on {corpus}" in repr(report.saved_best(study))
