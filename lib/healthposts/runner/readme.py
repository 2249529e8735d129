"""The first page of a published run, in Markdown, made from its result files alone."""

import html
from collections.abc import Iterable, Sequence

from healthposts.data import CATALOGUE
from healthposts.experiment.outputs import HEADLINE_FILE, RESULT_FILE
from healthposts.experiment.published import published_figures
from healthposts.runner.execute import NOTEBOOK_FILE
from healthposts.runner.summary import (
    Record,
    by_claim,
    in_brief,
    is_beside,
    method_title,
    metric_name,
    plain,
    score_text,
    table,
    verdict_text,
)
from healthposts.studies import STUDIES

MARK = "<!-- Written by healthposts publish. -->"
OPENING = """# Results

Scores are F1 on test posts, with a 95% interval. A published figure is not our measurement, and was made with other
models and splits. A verdict holds only for the corpus and models that it names: a small model cannot refute a paper.

† marks a corpus that you must obtain from its owners. Those named `sample_` are model-written, and scores on them show
only that the code runs.

This folder is also a site: open `index.html` in a browser, or serve the folder as it is."""


def summary_page(results: Sequence[Record]) -> str:
    sections = [part for result in results for part in _section(result)]
    return "\n\n".join([f"{MARK}\n{OPENING}", *_overview(results), *sections]) + "\n"


def _overview(results: Sequence[Record]) -> list[str]:
    """Each study in a few sentences, and each `best` beside the highest published figure."""
    contents, best = [], []
    for result in results:
        name = STUDIES[result["study"]]
        contents.append(f"- [`{name}`](#{name}). {plain(' '.join(in_brief(result)))}")
        best += [
            (_corpus(row["corpus"]), _rule(row), score_text(row), f"{figure.value:.3f}: {figure.method}")
            for figure in published_figures(result["study"])
            for row in result["scores"]
            if row["method"] == "best" and is_beside(figure, row)
        ]
    header = ("Corpus", "Score", "Our best, chosen on development posts", "Highest published")
    return ["\n".join(contents), *([_table(header, best)] if best else [])]


def _rule(row: Record) -> str:
    return ", ".join(filter(None, (metric_name(row["metric"]), row.get("subset"))))


def _section(result: Record) -> list[str]:
    study, environment = result["study"], result["environment"]
    parts = [
        f"## `{STUDIES[study]}`",
        f"[The executed notebook]({study}/{NOTEBOOK_FILE}) · [result.json]({study}/{RESULT_FILE}) · "
        f"profile {plain(result['profile'])} · {plain(environment['hardware'])}",
        f'<img src="{study}/{HEADLINE_FILE}" width="720" alt="{_attribute(result["headline"])}">',
    ]
    return [*parts, *_scores(result), *_claims(result), *_beside_the_paper(result)]


def _scores(result: Record) -> list[str]:
    rows = [
        (
            _corpus(row["corpus"]),
            method_title(result, row["method"]),
            metric_name(row["metric"]),
            row.get("subset") or "all",
            f"{row['n']:,}",
            score_text(row),
        )
        for row in result["scores"]
        if row["metric"].endswith("f1") and "label" not in row
    ]
    scores = _table(("Corpus", "Method", "Score", "Test posts", "n", "Ours"), rows)
    return [f"<details><summary>All {len(rows)} scores</summary>\n\n{scores}\n\n</details>"] if rows else []


def _claims(result: Record) -> list[str]:
    lines = []
    for claim, tests in by_claim(result).items():
        lines.append(f"- **{plain(claim)}**: {plain(verdict_text(result, tests))}.")
        lines += [f"  - *{test['verdict'].capitalize()}.* {plain(test['evidence'])}" for test in tests]
    return ["### Claims", "\n".join(lines)] if lines else []


def _beside_the_paper(result: Record) -> list[str]:
    if not (figures := published_figures(result["study"])):
        return []
    rows = []
    for figure in figures:
        ours = [
            f"{score_text(row)}: {method_title(result, row['method'])}, n = {row['n']:,}"
            for row in result["scores"]
            if is_beside(figure, row)
        ]
        score = ", ".join(filter(None, (metric_name(figure.metric), figure.label, figure.subset)))
        rows.append((_corpus(figure.corpus), figure.method, score, f"{figure.value:.3f}", "; ".join(ours) or "none"))
    differences = dict.fromkeys(f"- {each.corpus} ({each.source}): {each.differences}" for each in figures)
    header = ("Corpus", "Published method", "Score", "Published", "Ours, on the same corpus")
    return ["### Beside the paper", _table(header, rows), "\n".join(differences)]


def _corpus(name: str) -> str:
    source = CATALOGUE.get(name)
    return f"{name}†" if source and not (source.sample or (source.url and not source.needs)) else name


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return table(header, ([*map(plain, row)] for row in rows))


def _attribute(text: str) -> str:
    return html.escape(" ".join(text.split()))
