"""Tables of the flu study: its classifiers, and the way from posts to an estimate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from healthposts.experiment import Dataset, Run
from healthposts.experiment.claims import describe
from healthposts.experiment.notes import for_page
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import FEWEST_UNQUOTED
from healthposts.scores import interval_text
from healthposts.scores.effectiveness import Effectiveness
from healthposts.studies.flu_ve.cohort import CELLS, Author, Result, Status, cells
from healthposts.studies.flu_ve.covariates import is_band
from healthposts.studies.flu_ve.filters import concerns
from healthposts.studies.flu_ve.post_table import PostTable
from healthposts.studies.flu_ve.seasons import Estimates
from healthposts.studies.flu_ve.surveillance import PublishedTable
from healthposts.studies.flu_ve.validation import Validated

_SCORE = Markup("{:.3f}<br><small>{}</small>")
NO_AUTHORS = "No authors were placed, so there is nothing to show here."
NO_CLASSIFIERS = (
    "No estimate is made. The method that `classifier` names has to run on a corpus for each task, and each corpus "
    "needs both of its Currently labels."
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
    """For each corpus, F1 with its interval: a row per method, and a column per label."""
    if frame.empty:
        return note(NOTHING_RAN)
    parts = []
    for corpus, scores in frame[frame["metric"] == "f1"].fillna({"label": "All (micro)"}).groupby("corpus", sort=False):
        rows: dict[str, dict[str, Any]] = {}
        for row in scores.to_dict("records"):
            line = rows.setdefault(row["method"], {"Method": row["method"], "Failed": row["failed"] or None})
            heading = Markup("-<br>").join(row["label"].split("-"))
            line[heading] = _SCORE.format(row["value"], interval_text(row["low"], row["high"], ".2f"))
        parts += [sentence(f"F1 on {scores['n'].iloc[0]:,} test posts of {corpus}:"), table(list(rows.values()))]
    return stack(parts)


def origin(posts: PostTable, classifiers: Mapping[str, Run], quote_posts: bool) -> Html:
    """What the posts are, and which classifiers read them."""
    if not classifiers:
        return note(NO_CLASSIFIERS)
    models = " and ".join(f"{describe(run)} from {run.corpus}" for run in classifiers.values())
    notes = for_page(posts.notes, quote_posts)
    if posts.true_effectiveness is not None:
        notes.append(
            f"The cohort is simulated, with a true effectiveness of {posts.true_effectiveness:.0%}. Its authors are "
            "invented and its posts model-written. Nothing below says how well any real vaccine works."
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


def fourfold(authors: Sequence[Author], crude: Effectiveness) -> Html:
    counts = {CELLS[name]: count for name, count in cells(authors).items()}
    rows = [
        {"Authors": status.capitalize(), **{f"Tested {result}": counts[status, result] for result in list(Result)[:2]}}
        for status in list(Status)[:2]
    ]
    return table(rows) + sentence(f"Crude effectiveness: {crude}.")


def estimates(by_name: Mapping[str, Effectiveness], heading: str = "Estimate") -> Html:
    return table([{heading: name, "Effectiveness": str(each)} for name, each in by_name.items()])


def strata(authors: Sequence[Author], quote_posts: bool) -> Html:
    """The categories that are adjusted for, with their counted authors.

    Without `quote_posts`, rare categories are not named. Nor are bands of numbers, whose ends are someone's own.
    """
    counted = [author for author in authors if author.counted]
    if not counted:
        return note(NO_AUTHORS)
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
    for (task, sample), kind in zip(by_task.items(), (Status, Result), strict=True):
        unfinished = f" {sample.unfinished:,} more have a post without a label." if sample.unfinished else ""
        if sample.errors is None:
            checked = f"{task}: {sample.authors:,} authors are validated.{unfinished}"
            parts.append(sentence(f"{checked} A correction needs some from every stratum."))
            continue
        states = [*list(kind)[:2], "left out"]
        seen = sample.errors.counts.sum(axis=(0, 1))
        rows = [
            {"Truly": true, "Validated": int(count)}
            | {f"Read as {read}": float(share) if count else None for read, share in zip(states, shares, strict=True)}
            for true, count, shares in zip(states, seen, sample.errors.rates().T, strict=True)
        ]
        wrong = f"They imply that {sample.wrong:.1%} of the labels are wrong."
        parts += [sentence(f"{task}: {sample.authors:,} authors are validated. {wrong}{unfinished}"), table(rows)]
    return stack(parts)


def seasons(by_method: Mapping[str, Estimates]) -> Html:
    summaries = {name: each.summary() for name, each in by_method.items() if len(each.estimate)}
    return table(
        [
            {
                "Estimate": name,
                "Estimable seasons": summary["seasons"],
                "Mean": f"{summary['mean']:.1%}",
                "Bias": f"{summary['bias']:+.1%}".replace("%", " points"),
                "Intervals that hold the truth": f"{summary['coverage']:.1%}",
            }
            for name, summary in summaries.items()
        ]
    )


def published_effectiveness(tables: Sequence[PublishedTable], estimates: Mapping[str, Effectiveness]) -> Html:
    """Published test-negative tables: the effectiveness printed with each, and ours from the same counts."""
    rows = []
    for stratum, counts, printed in tables:
        ours = estimates[stratum]
        rows.append(
            {
                "Stratum": stratum,
                "Cases vaccinated": f"{counts['vac_pos']:,} of {counts['vac_pos'] + counts['unvac_pos']:,}",
                "Controls vaccinated": f"{counts['vac_neg']:,} of {counts['vac_neg'] + counts['unvac_neg']:,}",
                "Printed": "{} ({} to {})".format(*printed),
                "Computed": f"{100 * ours.estimate:.1f} ({100 * ours.low:.1f} to {100 * ours.high:.1f})",
            }
        )
    return table(rows)
