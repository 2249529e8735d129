"""`healthposts compare`: the scores of several runs side by side, with paired tests where the posts are the same."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from healthposts.data.fingerprint import posts_fingerprint
from healthposts.errors import InputError
from healthposts.experiment.datasets import Dataset, dataset_name
from healthposts.experiment.outputs import RESULT_FILE, read_predictions
from healthposts.runner.summary import SAMPLE, Record, method_title, metric_name, read_result, score_text
from healthposts.scores import Score, interval_text, paired_test, score_labels, score_spans
from healthposts.studies import STUDIES, design_of


class NoTest(Exception):
    """Why two scores cannot be put to a paired test."""


class Finished:
    """One study in one run."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder, self.result = name, folder, read_result(folder)
        self._datasets: dict[str, Dataset] = {}

    @cached_property
    def rows(self) -> dict[tuple[str, str, str], Record]:
        """Each method's F1 on the most posts that it was tested on, by corpus, metric and method."""
        rows: dict[tuple[str, str, str], Record] = {}
        for row in self.result["scores"]:
            if row["metric"].endswith("f1") and "label" not in row:
                key = row["corpus"], row["metric"], row["method"]
                rows[key] = max(rows.get(key, row), row, key=lambda each: each["n"])
        return rows

    def rescore(self, row: Record) -> Score:
        """The row's score again, post by post."""
        try:
            answers = sorted(read_predictions(self.folder, row["corpus"], row["method"]), key=lambda each: each.id)
        except (OSError, ValueError, KeyError) as error:
            raise NoTest("no saved predictions") from error
        dataset = self._dataset(row["corpus"])
        by_id = {post.id: post for post in dataset.posts}
        if all(answer.id in by_id for answer in answers):
            posts, match = [by_id[answer.id] for answer in answers], row["metric"].removesuffix("_f1")
            spans = dataset.has_spans
            score = score_spans(posts, answers, match, dataset.labels) if spans else score_labels(posts, answers)
            if score.n == row["n"] and math.isclose(score.f1, row["value"]):
                return score
        raise NoTest("the saved predictions do not give this score")

    def _dataset(self, corpus: str) -> Dataset:
        """Predictions do not say which posts share an author or a source, so the corpus is read again."""
        if corpus not in self._datasets:
            design = design_of(self.result["study"])
            known = {key: value for key, value in self.result["params"].items() if key in design.params.model_fields}
            source = next((each for each in known["corpora"] if dataset_name(each) == corpus), corpus)
            try:
                dataset = design.load(design.parameters(known), source, design.tasks)
            except InputError as error:
                raise NoTest("the corpus cannot be read") from error
            if posts_fingerprint(dataset.posts) != self.result["environment"]["data_sha256"].get(corpus):
                raise NoTest("the corpus has changed")
            self._datasets[corpus] = dataset
        return self._datasets[corpus]


def comparison(runs: Sequence[Path], studies: Sequence[str] = ()) -> str:
    """Markdown that a terminal shows well too."""
    names = _short_names(runs)
    found = [each for name, run in zip(names, runs, strict=True) for each in _finished(name, run)]
    by_study = {study: [each for each in found if each.result["study"] == study] for study in studies or STUDIES}
    parts = [part for study, peers in by_study.items() if len(peers) > 1 for part in _study(study, peers)]
    if not parts:
        raise InputError("Give two or more runs in which the same study finished.")
    return "\n\n".join([*parts, "Intervals are 95%. The p-values are not corrected for the number of tests.\n"])


def _finished(name: str, run: Path) -> list[Finished]:
    folders = [folder for folder in (run, *(run / study for study in STUDIES)) if (folder / RESULT_FILE).is_file()]
    if not folders:
        raise InputError(f"No study has finished in {run}. Give the folder that a run wrote, such as runs/cpu.")
    return [Finished(name, folder) for folder in folders]


def _short_names(runs: Sequence[Path]) -> list[str]:
    """Without the folders that all of them are in."""
    levels = zip(*(run.parent.parts for run in runs), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [Path(*run.parts[shared:]).as_posix() for run in runs]


def _study(study: str, runs: Sequence[Finished]) -> Iterator[str]:
    yield f"# {study}"
    parameters = dict.fromkeys(name for run in runs for name in run.result["params"] if name != "out_dir")
    values = {
        name: [json.dumps(run.result["params"].get(name), ensure_ascii=False) for run in runs] for name in parameters
    }
    if differing := [(name, *each) for name, each in values.items() if len(set(each)) > 1]:
        yield _table(("Parameter", *(run.name for run in runs)), differing)
    keys = dict.fromkeys(key for run in runs for key in run.rows)
    for corpus, metric in dict.fromkeys(key[:2] for key in keys):
        yield f"## {metric_name(metric)} on {corpus}"
        lines = [line for key in keys if key[:2] == (corpus, metric) for line in _method(runs, key)]
        yield _table(("Method", "Run", "Posts", metric_name(metric), "Difference from the first"), lines)
    if any(run.result["samples"] for run in runs):
        yield SAMPLE


def _method(runs: Sequence[Finished], key: tuple[str, str, str]) -> Iterator[tuple[str, ...]]:
    first, *others = [run for run in runs if key in run.rows]
    for run in (first, *others):
        row, title = run.rows[key], method_title(run.result, key[2])
        difference = "" if run is first else _difference(run, first, key)
        yield title if run is first else "", run.name, f"{row['n']:,}", score_text(row), difference


def _difference(run: Finished, first: Finished, key: tuple[str, str, str]) -> str:
    try:
        score, base = (each.rescore(each.rows[key]) for each in (run, first))
    except NoTest as reason:
        return f"no test: {reason}"
    if score.posts != base.posts:
        return "no test: other posts"
    gap = paired_test(score, base)
    chance = "" if math.isnan(gap.p_value) else ", p < 0.001" if gap.p_value < 0.001 else f", p = {gap.p_value:.3f}"
    return f"{gap.estimate:+.3f} ({interval_text(gap.low, gap.high, '+.3f')}){chance}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells)
