"""Tables of the flu study: its classifiers, and the way from posts to an estimate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup
from numpy.typing import ArrayLike

from healthposts.experiment import Dataset, Run, Study
from healthposts.experiment.claims import describe
from healthposts.experiment.notes import for_page
from healthposts.methods.two_step import STEPS, TwoSteps, for_step
from healthposts.posts import Post, Prediction
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import FEWEST_UNQUOTED, WITHHELD, highlight
from healthposts.report.score_tables import score_grid
from healthposts.scores.effectiveness import Effectiveness
from healthposts.studies.flu_ve.adjusted import crude
from healthposts.studies.flu_ve.cdc_tables import CDC_2019
from healthposts.studies.flu_ve.cohort import Author, Status
from healthposts.studies.flu_ve.covariates import is_band
from healthposts.studies.flu_ve.filters import TEST, VACCINATION, concerns
from healthposts.studies.flu_ve.params import FluVe
from healthposts.studies.flu_ve.post_table import PostTable
from healthposts.studies.flu_ve.seasons import Curve, Estimates
from healthposts.studies.flu_ve.validation import Validated

FACTS = {VACCINATION: "Vaccination", TEST: "Test result"}
STATES = {VACCINATION: ("vaccinated", "unvaccinated", "left out"), TEST: ("positive", "negative", "left out")}
NO_CLASSIFIERS = (
    "No estimate is made from posts. The method that the parameter classifier names has to run on a corpus for each "
    "task, and each corpus needs both of its Currently labels."
)


def filters(datasets: Mapping[str, Dataset]) -> Html:
    """How many posts of each corpus the filters pass, by whether their label counts towards an estimate."""
    rows = []
    for name, dataset in datasets.items():
        row = {"Corpus": name}
        for kind, current in (("Currently labels kept", True), ("Other labels kept", False)):
            posts = [post for post in dataset.posts if str(post.label).startswith("Currently") == current]
            row[kind] = f"{sum(concerns(post, dataset.task) for post in posts):,} of {len(posts):,}"
        rows.append(row)
    return table(rows)


def label_scores(frame: pd.DataFrame) -> Html:
    """F1 over all labels, and for those that count towards an estimate."""
    if not frame.empty:
        frame = frame[frame["label"].fillna("Currently").str.startswith("Currently")]
    return score_grid(frame, lambda row: Markup("-<br>").join((row["label"] or "All labels").split("-")))


def step_labels(posts: Sequence[Post]) -> Html:
    steps = zip(posts, *(for_step(posts, step) for step in STEPS), strict=True)
    return table(
        [{"Post": _dated(p), "Label": p.label, "Outcome": a.label, "This season": b.label} for p, a, b in steps]
    )


def two_steps(runs: Sequence[Run], posts: Sequence[Post]) -> Html:
    """What each step of the first fitted two-step encoder says of these posts, and the label that follows."""
    run = next((run for run in runs if isinstance(run.method, TwoSteps)), None)
    if run is None or not isinstance(model := run.model(), TwoSteps):
        return note(NOTHING_RAN)
    steps = zip(posts, *(model.predict_step(step, posts) for step in STEPS), model.predict(posts), strict=True)
    headings = ("Outcome", "This season", "Joined")
    return table(
        [{"Post": _dated(post), **dict(zip(headings, map(_said, said), strict=True))} for post, *said in steps]
    )


def replies(study: Study[FluVe], runs: Sequence[Run], most: int = 2) -> Html:
    """What the paper's method wrote about its first test posts: of test results, if it ran on them."""
    own = sorted((run for run in runs if run.family == "few_shot_cot"), key=lambda run: run.dataset.task != TEST)
    if not own or not study.may_quote(own[0].dataset):
        return WITHHELD if own else note(NOTHING_RAN)
    lines = Markup('<div style="white-space:pre-wrap">{}</div>')
    rows = [
        {"Post": _dated(post), "Reasoning": lines.format(said.reply or "")}
        | {"Answer": _said(said), "True label": post.label}
        for post, said in zip(own[0].posts[:most], own[0].predictions, strict=False)
    ]
    return sentence(f"From {describe(own[0])}, on {own[0].corpus}:") + table(rows)


def origin(posts: PostTable, classifiers: Mapping[str, Run], quote_posts: bool) -> Html:
    """What the posts are, and which classifiers read them."""
    if not classifiers:
        return note(NO_CLASSIFIERS)
    models = f"the {describe(classifiers[TEST])}, fitted on {' and '.join(run.corpus for run in classifiers.values())}"
    notes = for_page(posts.notes, quote_posts)
    if posts.true_effectiveness is not None:
        notes.append(
            f"The cohort is simulated, with a true effectiveness of {posts.true_effectiveness:.0%}. Its authors are "
            f"invented, and its posts repeat {len({post.text for post in posts.posts})} model-written sentences. "
            "Nothing below says how well any real vaccine works, or how well a classifier reads real posts."
        )
    elif any(run.dataset.is_sample for run in classifiers.values()):
        notes.append("A classifier learnt from the model-written sample. Rely on no estimate before you validate it.")
    return stack(map(sentence, [f"{posts.title}: {len(posts.posts):,} posts, read by {models}.", *notes]))


def flow(steps: Mapping[str, int]) -> Html:
    indent = Markup('<span style="padding-left:1.5em">{}</span>')
    outer = ("Posts", "Authors")
    return table(
        [{"Step": step if step.startswith(outer) else indent.format(step), "Count": n} for step, n in steps.items()]
    )


def fourfold(counts: ArrayLike) -> Html:
    """A test-negative table, and the way from its odds to effectiveness."""
    cells, estimate = np.asarray(counts)[:2, :2], crude(counts)
    rows = [
        {"People": status.capitalize(), "Cases (positive)": round(cases), "Controls (negative)": round(controls)}
        for status, (cases, controls) in zip(Status, cells.tolist(), strict=False)
    ]
    if cells.min() <= 0:
        return table(rows) + sentence(f"Effectiveness: {estimate}.")
    cases, controls = cells[0] / cells[1]
    rows.append({"People": "Odds of vaccination", "Cases (positive)": cases, "Controls (negative)": controls})
    ratio = f"The odds ratio is {cases:.3f} / {controls:.3f} = {cases / controls:.3f}"
    return table(rows) + sentence(f"{ratio}, so effectiveness is {estimate.estimate:.1%}.")


def rates(task: str, matrix: ArrayLike) -> Html:
    """How often each true state (a column) is read as each state."""
    states = STATES[task]
    return table(
        [
            {FACTS[task]: f"read as {read}"} | {f"Truly {true}": x for true, x in zip(states, row, strict=False)}
            for read, row in zip(states, np.asarray(matrix).tolist(), strict=False)
        ]
    )


def estimates(by_name: Mapping[str, Effectiveness]) -> Html:
    return table([{"Estimate": name, "Effectiveness": str(each)} for name, each in by_name.items()])


def strata(authors: Sequence[Author], quote_posts: bool) -> Html:
    """The categories that are adjusted for, with their counted authors.

    Without `quote_posts`, rare categories are not named. Nor are bands of numbers, whose ends are someone's own.
    """
    counted = [author for author in authors if author.counted]
    if not counted:
        return note("No author is counted.")
    rows = []
    for at, name in enumerate(["month of the test", *counted[0].test_post.extra]):
        counts = sorted(Counter(author.stratum[at] for author in counted).items())
        named = {k: n for k, n in counts if quote_posts or (n >= FEWEST_UNQUOTED and not is_band(k))}
        if unnamed := len(counts) - len(named):
            named[f"{unnamed} not named"] = len(counted) - sum(named.values())
        listed = ", ".join(f"{k} ({n:,})" for k, n in named.items())
        rows.append({"Adjusted for": name, "Categories (authors)": listed})
    return table(rows)


def sheet(path: Path | None, given: str | None, quote_posts: bool) -> Html:
    """Where the validation sample is."""
    if given:
        return sentence(f"The validated sample is read from {Path(given).name}.")
    if path:
        return sentence(f"The sample is {path.name}, in this study's folder.")
    return note(
        "No sample was written: " + ("no author has posts for both tasks." if quote_posts else "quote_posts is false.")
    )


def validated(by_task: Mapping[str, Validated]) -> Html:
    """How often labels were wrong, and how each true state was read. All shares are weighted for the strata."""
    parts = []
    for task, sample in by_task.items():
        checked = f"{FACTS[task]}: {sample.authors:,} authors are validated."
        checked += f" {sample.unfinished:,} more have a post without a label." * bool(sample.unfinished)
        if sample.errors is None:
            parts.append(sentence(f"{checked} A correction needs some from every stratum."))
        else:
            wrong = f"They imply that {sample.wrong:.1%} of the labels are wrong."
            parts += [sentence(f"{checked} {wrong}"), rates(task, sample.errors.rates())]
    return stack(parts)


def seasons(by_method: Mapping[str, Estimates]) -> Html:
    rows = [
        {
            "Estimate": name.capitalize(),
            "Median": f"{summary['median']:.1%}",
            "Typical error": _points(summary["typical_error"]),
            "Coverage": f"{summary['coverage']:.1%}",
            "Estimable seasons": summary["seasons"],
        }
        for name, each in by_method.items()
        if (summary := each.summary())["seasons"]
    ]
    return table(rows) if rows else note("No season gave an estimate.")


def break_even(curves: Sequence[Curve]) -> Html:
    return table(
        [
            {"Authors": curve.authors, "Validated": curve.validated}
            | {"Accuracy needed": f"{curve.break_even:.0%}" if curve.break_even else "none is enough"}
            for curve in curves
        ]
    )


def cdc_tables() -> Html:
    """The effectiveness printed with each published table, and ours from the same counts."""
    rows = []
    for stratum, (counts, printed) in CDC_2019.items():
        ours = crude(counts)
        computed = f"{100 * ours.estimate:.1f} ({100 * ours.low:.1f} to {100 * ours.high:.1f})"
        row = {"Flu and ages": stratum, "Cases": counts[0][0] + counts[1][0]}
        rows.append(row | {"Printed": "{} ({} to {})".format(*printed), "Computed": computed})
    return table(rows)


def in_brief(posts: PostTable, by_name: Mapping[str, Effectiveness], alike: Mapping[str, Estimates]) -> list[str]:
    """The estimate, and what the classifiers add to it in seasons `alike`, for the summary."""
    pooled, corrected, truth = by_name["Mantel-Haenszel"], by_name["Corrected for errors"], posts.true_effectiveness
    if not pooled.estimable:
        return []
    where = f"In {posts.title}" if truth is None else f"In a simulated cohort whose vaccine is {truth:.0%} effective"
    said = [f"{where}, the classified posts give an adjusted effectiveness of {pooled}."]
    if corrected.estimable:
        said[0] += f" Corrected for the classifiers' errors, it is {corrected}."
    if alike:
        ours, alone = (_points(alike[name].typical_error) for name in ("corrected", "validation only"))
        said.append(
            f"In simulated seasons like it, the corrected estimate's median error is {ours}. With no classifier, "
            f"and the same labelling by a person, it is {alone}."
        )
    return said


def _points(error: float) -> str:
    return f"{100 * error:.1f} points" if np.isfinite(error) else "unbounded"


def _dated(post: Post) -> Markup:
    return Markup("{}<br><small>{}</small>").format(
        highlight(post.text, ()), f"posted {post.date}" if post.date else ""
    )


def _said(prediction: Prediction) -> str:
    return (prediction.label or "failed") + (f" ({prediction.score:.2f})" if prediction.score else "")
