"""The card that goes with a saved model: what it learnt from, how well it does, and what it is not for."""

from dataclasses import replace

from healthposts.experiment.datasets import Dataset
from healthposts.experiment.runs import Run

CARD_FILE = "README.md"


def model_card(run: Run, chosen: str | None) -> str:
    """The card of a run's first fit. `chosen` says why it is a study's best, if it is."""
    fit, dataset, source = run.fits[0], run.dataset, run.dataset.source
    tested = len(fit.predictions)
    score = replace(run, posts=run.posts[:tested], predictions=fit.predictions).score()
    intervals = score.intervals()
    pretrained = ", ".join(f"`{name}` at `{revision[:12]}`" for name, revision in run.method.revisions().items())
    facts = {
        "Method": f"`{run.name}`" + (f", from {pretrained}" if pretrained else ""),
        "Span types" if dataset.has_spans else "Labels": ", ".join(dataset.labels),
        "Data": f"`{dataset.name}` ({dataset.kind}), {len(dataset.posts):,} posts; split: {run.split}, the first fold",
        "Credit": source and source.citation,
        "Terms": f"{source.terms.rstrip('.') if source else 'Those of your own file'}. "
        "The licence of any pretrained model applies too.",
        "Also learnt from": " ".join(map(_with_terms, run.pooled_with)),
        "Development F1": "dev_f1" in fit.details and f"{fit.details['dev_f1']:.3f}",
        "Chosen": chosen,
    }
    limits = [
        "Its output is a lead for clinicians to check. It is no diagnosis, and no evidence that a drug caused a harm.",
        "On posts of another kind, platform or time it will do worse than above. Check a sample of your own.",
        "Its files can hold words of the training posts. Share it only where you may share those.",
    ]
    if all(each.is_sample for each in (dataset, *run.pooled_with)):
        limits.insert(
            0, "It learnt from a small, model-written sample. It shows that the code runs: do not rely on it."
        )
    if all(each.kind == "case reports" for each in (dataset, *run.pooled_with)):
        limits.insert(
            0, "It learnt from doctors' case reports, and will miss most of what patients say in their own words."
        )
    lines = [
        f"# {run.name} on {dataset.name}",
        "",
        *(f"- **{name}:** {value}" for name, value in facts.items() if value),
        "",
        f"## Scores on {score.n:,} test posts" + (", exact spans" if dataset.has_spans else ""),
        "",
        "| | Value | 95% interval |",
        "|---|---|---|",
        *(
            f"| {rate.capitalize()} | {getattr(score, rate):.3f} | {low:.3f} to {high:.3f} |"
            for rate, (low, high) in intervals.items()
        ),
        "",
        "## Limits",
        "",
        *(f"- {limit}" for limit in limits),
        "",
        "Use it with `healthposts label INPUT --model THIS_FOLDER --out FILE`, or `healthposts.load_model`.",
    ]
    return "\n".join(lines) + "\n"


def _with_terms(dataset: Dataset) -> str:
    source = dataset.source
    return f"`{dataset.name}` " + (
        f"({source.citation}; {source.terms.rstrip('.')})." if source else "(your own file)."
    )
