"""The rows of result.json."""

from typing import Any

from healthposts.experiment.published import Figure, published_figures
from healthposts.experiment.runs import Run, split_name
from healthposts.llm import ModelSpec
from healthposts.scores import Match

ROW_KEY = ("corpus", "method", "metric", "label", "subset")


def score_rows(study: str, run: Run, match: Match, label: str | None) -> list[dict[str, Any]]:
    score = run.score(match, label)
    scope = {name: value for name, value in (("label", label), ("subset", run.subset)) if value}
    rows = []
    for rate, (low, high) in score.intervals().items():
        row: dict[str, Any] = {
            "corpus": run.corpus,
            "method": run.name,
            "metric": f"{match}_{rate}" if run.dataset.has_spans else rate,
            **scope,
            "value": getattr(score, rate),
            "low": low,
            "high": high,
            "n": score.n,
            "failed": score.failed,
            "split": run.split,
            **({"chosen": [name for name, _ in run.choices]} if run.choices else {}),
        }
        figures = published_figures(study) if run.dataset.source else []
        rows.append(row | {"published": next((each.value for each in figures if stands_beside(each, row)), None)})
    return rows


def stands_beside(figure: Figure, row: dict[str, Any]) -> bool:
    """Whether a row is our counterpart of a published figure. An LLM's sample of the test posts stands for them all."""
    method: str | None = split_name(row["method"])[0]
    subset = row.get("subset") or ""
    if figure.highest and method == "best":
        method = figure.ours
    elif figure.ours not in ("encoder", "tagger"):
        subset = subset.removesuffix("llm_posts").removesuffix(" of ")
    ours = (row["corpus"], method, row["metric"], row.get("label"), subset or None)
    return ours == (figure.corpus, figure.ours, figure.metric, figure.label, figure.subset)


def cost_row(run: Run) -> dict[str, Any]:
    usage, llm = run.usage, getattr(run.method, "llm", None)
    return {
        "corpus": run.corpus,
        "method": run.name,
        "model": run.method.pretrained,
        "fit_seconds": round(sum(fit.fit_seconds for fit in run.fits), 2),
        "predict_seconds": round(sum(fit.predict_seconds for fit in run.fits), 2),
        "posts": len(run.posts),
        **{name: usage[name] for name in ("requests", "prompt_tokens", "completion_tokens")},
        "cost": llm.cost(usage["prompt_tokens"], usage["completion_tokens"]) if isinstance(llm, ModelSpec) else None,
    }
