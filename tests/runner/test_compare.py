"""`healthposts compare`, and `run --sweep`, which ends in it."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from toy_studies import LABELS, SPANS, opened

from healthposts import InputError, load_corpus, report
from healthposts.data.writing import write_brat
from healthposts.experiment import Arm
from healthposts.methods import Lexicon, SameLabel, Svm
from healthposts.runner.cli import main
from healthposts.runner.compare import comparison
from healthposts.runner.sweep import swept
from healthposts.scores import paired_test
from healthposts.studies import STUDIES

pytestmark = pytest.mark.usefixtures("toy_studies")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def finished(folder, method, design=LABELS, matches=(), **values):
    """A run in which `method` goes by the name "svm"."""
    design = replace(design, arms={"svm": Arm("ours", "", lambda *_: method)})
    study = opened(design, out_dir=f"{folder}/{design.name}", **values)
    (run,) = runs = study.run("svm")
    study.score(runs, *matches)
    study.finish(report.Figure(b"png", "A figure"))
    return run


def last_cells(text, run):
    return [
        line.split("|")[-2].strip() for line in text.splitlines() if f"| {run} " in line and "Parameter" not in line
    ]


def test_only_runs_on_the_same_posts_get_the_paired_test_of_the_verdicts(capsys):
    first, second = finished("runs/a", SameLabel()), finished("runs/b", Svm(costs=[2]), quote_posts=False)
    finished("runs/c", SameLabel(), seed=1)
    shutil.copytree("runs/b", "runs/d", ignore=shutil.ignore_patterns("predictions"))
    assert main(["compare", "runs/a", "runs/b", "runs/c/labels", "runs/d"]) == 0
    text, gap = capsys.readouterr().out, paired_test(second.score(), first.score())
    (difference,) = last_cells(text, "b")
    assert difference.startswith(f"{gap.estimate:+.3f} ({gap.low:+.3f} to {gap.high:+.3f}), p ") and gap.estimate
    assert last_cells(text, "c/labels") == ["no test: other posts"]
    assert last_cells(text, "d") == ["no test: no saved predictions"]
    assert "| seed " in text and "| folds " not in text and "model-written" in text


def test_spans_are_tested_by_each_rule_until_their_corpus_changes(monkeypatch):
    monkeypatch.setitem(STUDIES, "spans", SPANS.notebook)
    monkeypatch.setattr("healthposts.runner.compare.design_of", lambda _: SPANS)
    write_brat(load_corpus("sample_adr")[:200], "mine")
    for name in "ab":
        finished(name, Lexicon(), SPANS, ("exact", "overlap"), corpora=["mine"])
    assert last_cells(comparison([Path("a"), Path("b")]), "b") == ["+0.000 (+0.000 to +0.000), p = 1.000"] * 2
    for path in sorted(Path("mine").glob("*.txt"))[:1]:
        path.write_bytes(path.read_bytes() + b" More words.")
    assert set(last_cells(comparison([Path("a"), Path("b")]), "b")) == {"no test: the corpus has changed"}


def test_there_must_be_two_finished_runs(capsys):
    finished("a", SameLabel())
    assert main(["compare", "a"]) == main(["compare", "a", "absent"]) == 2
    assert "two or more" in (printed := capsys.readouterr().err) and "No study has finished in absent" in printed


@pytest.mark.parametrize(
    ("values", "folders"),
    [
        ("1e-4, 0.5,", {"x-1e-4": "1e-4", "x-0.5": "0.5"}),
        ("[a,b],{c: [d,e]}", {"x-a-b": "[a,b]", "x-c-d-e": "{c: [d,e]}"}),
        ("../a,A", {"x-1": "../a", "x-2": "A"}),
    ],
)
def test_each_swept_value_gets_a_folder_of_its_own(values, folders):
    assert {folder: each["x"] for folder, each in swept("x", values, {}).items()} == folders


def test_a_sweep_needs_two_values_that_nothing_overrides():
    for values, overrides in (("1,1", {}), ("1,2", {"x": "3"})):
        with pytest.raises(InputError):
            swept("x", values, overrides)


def test_a_sweep_checks_every_value_then_runs_each_and_compares_those_that_finish(tmp_path, monkeypatch, capsys):
    def run_study(notebook, params, folder):
        return (
            "It broke." if params.epochs == 3 else finished(folder.parent, SameLabel(), epochs=params.epochs) and None
        )

    (tmp_path / "params/demo").mkdir(parents=True)
    (tmp_path / "params/demo/labels.yaml").touch()
    monkeypatch.setattr("healthposts.runner.run._run_study", run_study)
    command = ["run", "labels", "-p", "methods", "svm", "--sweep", "epochs"]
    assert main([*command, "1,many"], tmp_path) == 2 and main([*command, "1,2", "--check"], tmp_path) == 0
    assert "epochs-2/labels (demo): ready" in capsys.readouterr().out and not Path("runs").exists()
    assert main([*command, "1,2,3"], tmp_path) == 1
    text = Path("runs/demo-sweep-epochs/comparison.md").read_text(encoding="utf-8")
    assert text in capsys.readouterr().out and "epochs-3" not in text
    assert last_cells(text, "epochs-2") == ["+0.000 (+0.000 to +0.000), p = 1.000"]
