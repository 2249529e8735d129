"""What a study found, in Markdown, made from its result.json alone. It opens the notebook and its page."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from healthposts.experiment.outputs import RESULT_FILE, RESULT_FORMAT
from healthposts.experiment.published import Figure, published_figures
from healthposts.experiment.rows import stands_beside
from healthposts.experiment.runs import split_name, title_of
from healthposts.scores import interval_text
from healthposts.storage import read_record
from healthposts.studies import design_of

Record = Mapping[str, Any]

VERDICTS = ("supported", "contradicted", "inconclusive", "not tested")
MIXED = "with mixed verdicts"
PAPERS = "The paper's method"
SAMPLE = "The bundled sample is model-written: scores on it show that the code runs, and no more."
SUBSETS = {"llm_posts": "", "positives": " that hold a reaction", "without DOSE": ", doses aside"}


def read_result(folder: Path) -> Record:
    """A study's result. Those of 0.4.0 do not describe their methods, so the study's design does."""
    result = read_record(folder / RESULT_FILE, RESULT_FORMAT)
    if "methods" in result:
        return result
    design = design_of(result["study"])
    methods = {name: {"title": title} for name, title in design.titles.items()}
    return result | {"methods": methods, "paper_method": design.paper_methods}


def opening_summary(result: Record) -> str:
    parts = [*map(plain, findings(result)), *_paper(result), *_ours(result), *_verdicts(result)]
    return "\n\n".join(["## Summary", *parts])


def in_brief(result: Record) -> list[str]:
    """The same in a few sentences of plain text, for a list of studies."""
    sentences = findings(result) or _measured(result)
    verdicts = {claim: _overall(tests) for claim, tests in by_claim(result).items()}
    for verdict in VERDICTS[:2]:
        if claims := [f"“{claim}”" for claim in verdicts if verdicts[claim] == verdict]:
            sentences.append(f"{verdict.capitalize()} on this run's corpora and models: {', '.join(claims)}.")
    counts = Counter(verdicts.values())
    if undecided := [f"{counts[verdict]} {verdict}" for verdict in (MIXED, *VERDICTS[2:]) if counts[verdict]]:
        sentences.append(f"Claims left open: {', '.join(undecided)}.")
    return sentences


def findings(result: Record) -> list[str]:
    return list(result["findings"].get("summary", []))


def by_claim(result: Record) -> dict[str, list[Record]]:
    """Each claim once, with its tests: one for each corpus and model."""
    claims: dict[str, list[Record]] = {}
    for test in result["claims"]:
        if test not in (tests := claims.setdefault(test["claim"], [])):
            tests.append(test)
    return claims


def verdict_text(result: Record, tests: Sequence[Record]) -> str:
    """Such as "supported on cadec; inconclusive on twimed". A test that could not be made is left to the evidence."""
    parts = []
    for verdict in VERDICTS[:-1]:
        if evidence := " ".join(test["evidence"] for test in tests if test["verdict"] == verdict):
            named = [name for name in corpora_of(result) if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", evidence)]
            parts.append(f"{verdict} on {', '.join(named)}" if named else verdict)
    return "; ".join(parts) or VERDICTS[-1]


def corpora_of(result: Record) -> list[str]:
    return list(result["environment"].get("data_sha256", []))


def method_title(result: Record, name: str) -> str:
    return title_of(name, {key: each["title"] for key, each in result.get("methods", {}).items()})


def metric_name(metric: str) -> str:
    return metric.replace("_", " ").replace("f1", "F1")


def score_text(row: Record) -> str:
    return f"{row['value']:.3f} ({interval_text(row['low'], row['high'])})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Its cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, [":--"] * len(header), *rows))


def plain(text: str) -> str:
    """A user's file name stays text."""
    return re.sub(r"[\\`*<\[|$~]|&(?=#?\w+;)|(?<![^\W_])_|^[#>+-]", r"\\\g<0>", " ".join(text.split()))


def _measured(result: Record) -> list[str]:
    if not (rows := _headline_rows(result)):
        return []
    sentences = [f"We measured {_scope(rows[0][1])}."]
    if papers := [row for role, row in rows if role == PAPERS]:
        row = max(papers, key=itemgetter("value"))
        theirs = [
            f" The paper has {each.value:.3f} for {each.method}."
            for each in _papers_figures(result)
            if is_beside(each, row)
        ]
        which = "Of the paper's methods, the highest here is" if len(papers) > 1 else "The paper's method is"
        sentences.append(f"{which} {_with_model(result, row)}, at {row['value']:.3f}.{''.join(theirs)}")
    return [" ".join([*sentences, *(f"{role}: {row['value']:.3f}." for role, row in rows if role != PAPERS)])]


def _paper(result: Record) -> list[str]:
    rows = [
        (
            plain(each.method),
            plain(", ".join(filter(None, (each.corpus, each.label)))),
            f"{each.value:.3f} ({metric_name(each.metric)})",
        )
        for each in _papers_figures(result)
    ]
    return (
        ["**The paper** reports these scores for its own methods.", table(("Method", "Corpus", "Published"), rows)]
        if rows
        else []
    )


def _papers_figures(result: Record) -> list[Figure]:
    """For each of the paper's own methods, the figure that one of our scores stands beside, or else the first."""
    rows, chosen = _f1_rows(result), []
    for method in result.get("paper_method", []):
        figures = [each for each in published_figures(result["study"]) if each.ours == method]
        chosen += ([each for row in rows for each in figures if is_beside(each, row)] or figures)[:1]
    return chosen


def is_beside(figure: Figure, row: Record) -> bool:
    return row["published"] is not None and stands_beside(figure, dict(row))


def _ours(result: Record) -> list[str]:
    if not (rows := _headline_rows(result)):
        return []
    first = rows[0][1]
    cells = [(role, plain(_with_model(result, row)), score_text(row)) for role, row in rows]
    parts = [
        f"**This run** measured {plain(_scope(first))}.",
        table(("Role", "Method", f"{metric_name(first['metric'])} (95% interval)"), cells),
    ]
    best = [row for row in _f1_rows(result) if row["method"] == "best" and row["corpus"] == first["corpus"]]
    if best and all(row["method"] != "best" for _, row in rows):
        row = next((row for row in best if row["metric"] == first["metric"]), best[0])
        parts.append(
            f"**Our best** is {plain(_with_model(result, row))}. Its {plain(_scope(row))} is {score_text(row)}."
        )
    beside = [each for each in _papers_figures(result) if any(is_beside(each, row) for _, row in rows)]
    if first["corpus"] in result["samples"]:
        parts.append(f"{SAMPLE} They cannot be set against a paper's.")
    elif beside:
        parts.append(f"*How the two differ.* {plain(beside[0].differences)}")
    elif _papers_figures(result):
        parts.append("The paper's figures are for other posts, so ours cannot be set against them.")
    return parts


def _f1_rows(result: Record) -> list[Record]:
    """Real corpora first, then the scores that a paper's stand beside, then those over all labels."""
    rows = [row for row in result["scores"] if row["metric"].endswith("f1")]
    return sorted(rows, key=lambda row: (row["corpus"] in result["samples"], row["published"] is None, "label" in row))


def _headline_rows(result: Record) -> list[tuple[str, Record]]:
    """The paper's methods, our best and the strongest trivial baseline, all on the same posts by the same metric."""
    rows, papers = _f1_rows(result), result.get("paper_method", [])
    trivial = {name for name, arm in design_of(result["study"]).arms.items() if arm.trivial}
    leading = [row for row in rows if _family(row) in papers] or [row for row in rows if row["method"] == "best"][:1]
    if not (candidates := leading or [row for row in rows if _family(row) not in trivial][:1] or rows[:1]):
        return []
    # On the first corpus, the posts and metric that the most of those methods share.
    scopes = Counter(_key(row) for row in candidates if row["corpus"] == candidates[0]["corpus"])
    peers = [row for row in rows if _key(row) == max(scopes, key=scopes.__getitem__)]
    peers.sort(key=lambda row: -row["value"])
    chosen = [(PAPERS, row) for method in papers for row in peers if _family(row) == method]
    rivals = [row for row in peers if _family(row) not in trivial]
    if best := [row for row in rivals if row["method"] == "best"]:
        chosen.append(("Our best", best[0]))
    elif rivals and _family(rivals[0]) not in papers:
        # Nothing was chosen on development posts, and the highest of several test scores flatters.
        chosen.append(("Highest test score" if len(rivals) > 1 else "Ours", rivals[0]))
    return chosen + [("Trivial baseline", row) for row in peers if _family(row) in trivial][:1]


def _key(row: Record) -> tuple[str | None, ...]:
    return tuple(row.get(name) for name in ("corpus", "metric", "label", "subset"))


def _family(row: Record) -> str:
    return split_name(row["method"])[0]


def _scope(row: Record) -> str:
    subsets = (row.get("subset") or "llm_posts").split(" of ")
    which = "".join(SUBSETS.get(subset, f" ({subset})") for subset in subsets)
    label = f" for {row['label']}" if "label" in row else ""
    return f"{metric_name(row['metric'])}{label} on {row['n']:,} test posts of {row['corpus']}{which}"


def _with_model(result: Record, row: Record) -> str:
    models = {each["method"]: each["model"] for each in result["costs"] if each["corpus"] == row["corpus"]}
    names = []
    for name in dict.fromkeys(row.get("chosen", [row["method"]])):
        title, model = method_title(result, name), models.get(name)
        names.append(f"{title} ({model})" if model and model not in title else title)
    return " or ".join(names) + (", chosen on development posts" if "chosen" in row else "")


def _verdicts(result: Record) -> list[str]:
    claims = {claim: verdict_text(result, tests) for claim, tests in by_claim(result).items()}
    tested = [
        (plain(claim), re.sub(r"(^|(?<=; ))(supported|contradicted)", r"**\2**", plain(verdict)))
        for claim, verdict in claims.items()
        if verdict != VERDICTS[-1]
    ]
    untested = [f"- {plain(claim)}" for claim, verdict in claims.items() if verdict == VERDICTS[-1]]
    parts = []
    if tested:
        parts += [
            "**The verdicts** hold for this run's corpora and models: a small model cannot refute a paper.",
            table(("Claim", "Verdict"), tested),
        ]
    if untested:
        heading = f"Not tested in this run: {len(untested)} of {len(claims)} claims"
        parts += [f"<details><summary>{heading}</summary>", "\n".join(untested), "</details>"]
    return parts


def _overall(tests: Sequence[Record]) -> str:
    verdicts = {test["verdict"] for test in tests} - {VERDICTS[-1]}
    return MIXED if len(verdicts) > 1 else next(iter(verdicts), VERDICTS[-1])
