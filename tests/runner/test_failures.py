"""The runner, on a checkout whose notebooks are a few cells that go wrong."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from healthposts.experiment import Study
from healthposts.experiment.folder import LOCK_FILE
from healthposts.runner.cli import main
from healthposts.storage import locked
from healthposts.studies import STUDIES, design_of

ROOT = Path(__file__).parents[2]
FIRST = next(iter(STUDIES))
WORKS = f"""
import sys
sys.path.insert(0, {str(ROOT / "tests")!r})
from healthposts import report
from healthposts.experiment import Study
from toy_studies import LABELS

study = Study.from_notebook(LABELS, globals())
study.split(study.load())
study.finish(report.score_figure(study.score(study.run("always_yes"))))
print(sys.prefix)
"""


def checkout_with(tmp_path, **code):
    """Needs the `toy_studies` fixture."""
    for folder in ("notebooks", "params/demo"):
        (tmp_path / folder).mkdir(parents=True)
    for study, source in code.items():
        (tmp_path / f"params/demo/{study}.yaml").touch()
        cells = [
            nbformat.v4.new_markdown_cell(f"# The {study} study\n\n*A question?*"),
            nbformat.v4.new_code_cell("# Parameters", metadata={"tags": ["parameters"]}),
            nbformat.v4.new_code_cell("print('partial' + ' output')"),
            nbformat.v4.new_code_cell(source),
        ]
        kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, tmp_path / "notebooks" / f"{STUDIES[study]}.ipynb")
    return tmp_path


def test_failures_are_explained_keep_their_output_and_stop_no_other_study(tmp_path, capsys, monkeypatch, toy_studies):
    code = {
        "raises": "raise ValueError('<b>broken</b>')",
        "dies": "import os; os._exit(1)",
        "exits": "import sys; sys.exit(0)",
        "labels": WORKS,
    }
    # Another environment's kernel, under the name that the notebooks ask for.
    (kernel := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["absent"], "language": "python"}), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    out = tmp_path / "my {runs} é"

    assert main(["run", *code, "--out", str(out)], checkout_with(tmp_path, **code)) == 1

    printed = capsys.readouterr()
    assert all(cause in printed.err for cause in ("ValueError: <b>broken</b>", "kernel died", "without writing"))
    assert len(printed.err.splitlines()) <= 10
    assert "always_yes, fold 1 of 1" in printed.out
    for study in code:
        assert "partial output" in (out / study / "notebook.html").read_text(encoding="utf-8")
        assert (out / study / "result.json").exists() == (study == "labels")
    assert sys.prefix in (out / "labels/notebook.html").read_text(encoding="utf-8")
    index = (out / "index.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;broken" in index and "labels/headline.png" in index


@pytest.mark.study("adr_detection")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "epocs", "1"], "Did you mean 'epochs'"),
        (["-p", "epochs", "many"], "adr_detection: epochs"),
        (["adr_detection", "-p", "topic", "flu"], "no parameter 'topic'"),
        (["flu"], "no study 'flu'"),
        (["adr_detection", "-p", "corpora", "sample_flu_test"], "does not suit"),
        (["adr_detection", "-p", "max_posts", "3"], "too few"),
        (["-p", "out_dir", "elsewhere"], "--out"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(tmp_path, capsys, arguments, cause):
    assert main(["run", *arguments, "--out", str(tmp_path / "out")]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_plain_papermill_refuses_a_misspelt_parameter_too(tmp_path):
    command = [
        sys.executable,
        "-m",
        "papermill",
        ROOT / f"notebooks/{STUDIES[FIRST]}.ipynb",
        "out.ipynb",
        "-p",
        "epocs",
        "1",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and "Did you mean 'epochs'" in done.stderr
    assert not (tmp_path / "healthposts-cache").exists()


def test_check_estimates_cost_writes_nothing_and_never_imports_torch(tmp_path):
    llm = "{model: 'ollama:x', input_price: 1000, output_price: 1000}"
    script = (
        f"import sys; from healthposts.runner.cli import main; main(['run', '--check']); "
        f"status = main(['run', {FIRST!r}, '--check', '-p', 'llms', {llm!r}]); "
        "assert not {'torch', 'transformers'} & set(sys.modules); sys.exit(status)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("(demo): ready") == len(STUDIES) + 1 and "at your prices" in done.stdout
    assert not list(tmp_path.iterdir())


def test_half_a_notebook_from_an_earlier_run_stops_no_later_one(tmp_path, toy_studies):
    (broken := tmp_path / "out/dies/notebook.ipynb").parent.mkdir(parents=True)
    broken.write_bytes('{"cells": [{"source": "é'.encode()[:-1])
    checkout = checkout_with(tmp_path, labels=WORKS)
    assert main(["run", "labels", "--out", str(tmp_path / "out")], checkout) == 0
    assert "labels/notebook.html" in (tmp_path / "out/index.html").read_text(encoding="utf-8")


def test_a_full_disk_is_named_without_a_traceback(tmp_path, capsys, monkeypatch, toy_studies):
    def fill_up(_, output, **__):
        Path(output).write_text('{"cells": [', encoding="utf-8")
        full()

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("papermill.execute_notebook", fill_up)
    monkeypatch.setattr("healthposts.runner.pages.write_atomically", full)
    checkout = checkout_with(tmp_path, labels=WORKS)
    assert main(["run", "labels", "--out", str(tmp_path / "out")], checkout) == 1
    assert "could not be executed: [Errno 28] No space left" in capsys.readouterr().err


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_failed_rerun_leaves_the_good_study_whole_and_the_index_says_so(tmp_path, capsys, toy_studies):
    out, study = tmp_path / "out", tmp_path / "out/labels"
    command = ["run", "labels", "--out", str(out)]
    works = checkout_with(tmp_path / "works", labels=WORKS)
    fails = checkout_with(tmp_path / "fails", labels=WORKS + r"print('\x1b[2J'); raise OSError('\x1b[2J')")
    assert main(command, works) == 0
    good = files_in(study)
    if os.name == "posix":
        assert not [path for path in out.rglob("[!.]*") if path.stat().st_mode & 0o077]

    assert main([*command, "-p", "seed", "1"], fails) == 1
    left = files_in(study)
    assert left.keys() - good.keys() == {"unfinished.ipynb", "unfinished.html"} and good.items() <= left.items()
    index = (out / "index.html").read_text(encoding="utf-8")
    assert all(part in index for part in ("an earlier run's", "unfinished.html", "headline.png"))
    printed = capsys.readouterr()
    assert r"\x1b[2J" in printed.err and "\x1b" not in printed.out + printed.err

    assert main([*command, "-p", "seed", "1"], works) == 0
    assert files_in(study).keys() == good.keys() and files_in(study)["result.json"] != good["result.json"]


def test_two_runs_cannot_write_one_folder(tmp_path, capsys):
    with locked(tmp_path / LOCK_FILE, tmp_path):
        assert main(["run", FIRST, "--out", str(tmp_path)]) == 2
    assert "Another run is writing" in capsys.readouterr().err and not list(tmp_path.rglob("*.ipynb"))


@pytest.mark.study("adr_detection", "your_posts")
@pytest.mark.parametrize(
    ("study", "parameter"), [("adr_detection", "corpora"), ("adr_detection", "extra_training"), ("your_posts", "file")]
)
def test_each_file_of_the_users_gets_a_folder_of_its_own(tmp_path, monkeypatch, capsys, study, parameter):
    folders = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("healthposts.runner.run._run_study", lambda _, params, folder: folders.append(folder))
    rows = "".join(f"post {n},{'Yes' if n % 2 else 'No'},{chr(27)}[2J\n" for n in range(40))
    for name in ("mine.csv", "other/mine.csv", "./mine.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"text,label,date\n{rows}", encoding="utf-8")
        assert main(["run", study, "-p", parameter, name]) == 0
    assert main(["run", study]) == 0
    assert folders[0] == folders[2] == Study(design_of(study), {parameter: "mine.csv"}).folder != folders[1]
    assert folders[0].parent.name.startswith("demo-mine-") and folders[3] == Path("runs/demo", study)


@pytest.mark.skipif(os.name != "posix", reason="Windows allows no such name")
@pytest.mark.parametrize("command", [["run", "--check"], ["run"], ["download"]])
def test_a_files_name_cannot_command_the_terminal(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("healthposts.runner.download.download_model", lambda _: 0)
    Path("\x1b[2J.csv").write_text("text,label\nrash,Yes\n,No\n", encoding="utf-8")
    main([*command, FIRST, "-p", "corpora", "\x1b[2J.csv"])
    printed = "".join(capsys.readouterr())
    assert r"\x1b[2J.csv" in printed and "\x1b" not in printed
