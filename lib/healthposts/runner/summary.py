"""The first page of a published run, in Markdown, made from its result files alone."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from healthposts.data import CATALOGUE
from healthposts.experiment.outputs import HEADLINE_FILE, RESULT_FILE
from healthposts.experiment.published import published_figures
from healthposts.experiment.rows import stands_beside
from healthposts.runner.execute import NOTEBOOK_FILE
from healthposts.scores import interval_text
from healthposts.studies import STUDIES

Record = Mapping[str, Any]

MARK = "<!-- Written by healthposts publish. -->"
OPENING = """# Results

Scores are F1 on test posts, with a 95% interval. A published figure is not our measurement, and was made with other
models and splits. A verdict holds only for the corpus and models that it names: a small model cannot refute a paper.

† marks a corpus that you must obtain from its owners. Those named `sample_` are model-written, and scores on them show
only that the code runs."""


def summary_page(results: Sequence[Record]) -> str:
    sections = [part for result in results for part in _section(result)]
    return "\n\n".join([f"{MARK}\n{OPENING}", *_overview(results), *sections]) + "\n"


def _overview(results: Sequence[Record]) -> list[str]:
    """The studies with a count of their verdicts, and each `best` beside the highest published figure."""
    contents, best = [], []
    for result in results:
        name, verdicts = STUDIES[result["study"]], Counter(each["verdict"] for each in result["claims"])
        counts = ", ".join(f"{count} {_plain(verdict)}" for verdict, count in verdicts.most_common())
        contents.append(f"- [`{name}`](#{name})" + (f". Verdicts: {counts}." if counts else ""))
        best += [
            (_corpus(row["corpus"]), _rule(row), _score(row), f"{figure.value:.3f}: {figure.method}")
            for figure in published_figures(result["study"])
            for row in result["scores"]
            if row["method"] == "best" and row["published"] is not None and stands_beside(figure, row)
        ]
    table = _table(("Corpus", "Score", "Our best, chosen on development posts", "Highest published"), best)
    return ["\n".join(contents), *([table] if best else [])]


def _rule(row: Record) -> str:
    return ", ".join(filter(None, (row["metric"], row.get("subset"))))


def _section(result: Record) -> list[str]:
    study, environment = result["study"], result["environment"]
    parts = [
        f"## `{STUDIES[study]}`",
        f"[The executed notebook]({study}/{NOTEBOOK_FILE}) · [result.json]({study}/{RESULT_FILE}) · "
        f"profile {_plain(result['profile'])} · {_plain(environment['hardware'])}",
        f'<img src="{study}/{HEADLINE_FILE}" width="720" alt="{_attribute(result["headline"])}">',
    ]
    pooled = [row for row in result["scores"] if row["metric"].endswith("f1") and "label" not in row]
    scores = [
        (_corpus(row["corpus"]), row["method"], row["metric"], row.get("subset", "all"), f"{row['n']:,}", _score(row))
        for row in pooled
    ]
    if scores:
        table = _table(("Corpus", "Method", "Score", "Test posts", "n", "Ours"), scores)
        parts.append(f"<details><summary>All {len(scores)} scores</summary>\n\n{table}\n\n</details>")
    if result["claims"]:
        claims = [(each["claim"], each["verdict"], each["evidence"]) for each in result["claims"]]
        parts += ["### Claims", _table(("Claim", "Verdict", "Evidence"), claims)]
    return parts + _beside_the_paper(result)


def _beside_the_paper(result: Record) -> list[str]:
    if not (figures := published_figures(result["study"])):
        return []
    comparable, rows = [row for row in result["scores"] if row["published"] is not None], []
    for figure in figures:
        ours = [f"{_score(row)}: {row['method']}, n = {row['n']:,}" for row in comparable if stands_beside(figure, row)]
        score = ", ".join(filter(None, (figure.metric, figure.label, figure.subset)))
        rows.append((_corpus(figure.corpus), figure.method, score, f"{figure.value:.3f}", "; ".join(ours) or "none"))
    differences = dict.fromkeys(f"- {each.corpus} ({each.source}): {each.differences}" for each in figures)
    table = _table(("Corpus", "Published method", "Score", "Published", "Ours, on the same corpus"), rows)
    return ["### Beside the paper", table, "\n".join(differences)]


def _corpus(name: str) -> str:
    source = CATALOGUE.get(name)
    return f"{name}†" if source and not (source.sample or (source.url and not source.needs)) else name


def _score(row: Record) -> str:
    return f"{row['value']:.3f} ({interval_text(row['low'], row['high'])})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_plain, row))} |" for row in (header, ["---"] * len(header), *rows))


def _plain(text: str) -> str:
    """A user's file name stays text."""
    return re.sub(r"[\\`*<\[|$]", r"\\\g<0>", " ".join(text.split()))


def _attribute(text: str) -> str:
    return html.escape(" ".join(text.split()))
