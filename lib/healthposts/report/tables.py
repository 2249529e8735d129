"""Tables of a study's corpora, methods, costs and claims."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from healthposts.data.splits import Split
from healthposts.experiment import Dataset, Run, Study
from healthposts.experiment.claims import describe
from healthposts.experiment.notes import for_page
from healthposts.experiment.published import published_figures
from healthposts.experiment.rows import cost_row, stands_beside
from healthposts.posts import Post, plain_form
from healthposts.report.markup import Html, note, sentence, stack, table
from healthposts.report.quotes import FEWEST_UNQUOTED
from healthposts.scores import interval_text
from healthposts.storage import data_folder

FEWEST_FOLDED = 12


def corpora(study: Study[Any]) -> Html:
    """Each corpus's size and labels, with its credit, what was left out of it, and any corpus that was skipped."""
    datasets = study.datasets.values()
    rows = [
        {
            "Corpus": dataset.name,
            "Text": dataset.kind,
            "Posts": len(dataset.posts),
            "Spans" if dataset.has_spans else "Labels": ", ".join(
                f"{count:,} {label}" for label, count in _label_counts(dataset).items()
            ),
        }
        for dataset in datasets
    ]
    about = {dataset.name: for_page(_about(dataset), study.params.quote_posts) for dataset in datasets}
    notes = [note(f"{name}: {' '.join(lines)}") for name, lines in about.items() if lines]
    skipped = [
        sentence(f"Skipped {name}. {reason.replace(str(data_folder()), '$HEALTHPOSTS_DATA')}")
        for name, reason in study.skipped.items()
    ]
    return stack([table(rows), *notes, *skipped])


def span_counts(study: Study[Any]) -> Html:
    """Posts and spans of each type, in each part that a corpus's makers set."""
    labels = list(dict.fromkeys(label for dataset in study.datasets.values() for label in dataset.labels))
    rows = []
    for name, dataset in study.datasets.items():
        for part in dict.fromkeys(post.split for post in dataset.posts):
            posts = [post for post in dataset.posts if post.split == part]
            counts = Counter(span.label for post in posts for span in post.spans)
            by_type = {label: counts[label] if label in dataset.labels else None for label in labels}
            rows.append({"Corpus": name, "Part": part, "Posts": len(posts), **by_type})
    return table(rows)


def commonest_strings(study: Study[Any], most: int = 6) -> Html:
    """The strings most often marked as each type. Of a corpus that may not be quoted, only those of several authors."""
    rows = []
    for name, dataset in study.datasets.items():
        fewest = 1 if study.may_quote(dataset) else FEWEST_UNQUOTED
        for label in dataset.labels:
            marked = [
                (plain_form(span.extra["text"] if dataset.is_masked else span.text_in(post.text)), _writer(post))
                for post in dataset.posts
                for span in post.spans
                if span.label == label
            ]
            strings, writers = (Counter(text for text, _ in pairs) for pairs in (marked, set(marked)))
            top = ", ".join(f"{text} ({count})" for text, count in strings.most_common(most) if writers[text] >= fewest)
            rows.append({"Corpus": name, "Type": label, "Distinct": len(strings), "Commonest": top})
    return table(rows)


def splits(by_corpus: Mapping[str, Split]) -> Html:
    """The size of each part in the first fold, and how many posts are tested over all folds."""
    sizes = table(
        [
            {
                "Corpus": name,
                "Split": split.name,
                "Training": len(split.folds[0].train),
                "Development": len(split.folds[0].dev),
                "Test": len(split.folds[0].test),
                "Tested in all folds": sum(len(fold.test) for fold in split.folds) if len(split.folds) > 1 else None,
            }
            for name, split in by_corpus.items()
        ]
    )
    return stack([sizes, *(note(f"{name}: {each}") for name, split in by_corpus.items() for each in split.notes)])


def costs(runs: Sequence[Run]) -> Html:
    """Time, requests and tokens per method. Cached fits report the time of their first run."""
    return table(
        [
            {
                "Corpus": row["corpus"],
                "Method": run.title,
                "Model": row["model"],
                "Seconds to fit": round(row["fit_seconds"]),
                "Seconds per 1,000 posts": round(1000 * row["predict_seconds"] / row["posts"]),
                "Requests": row["requests"] or None,
                "Tokens in": row["prompt_tokens"] or None,
                "Tokens out": row["completion_tokens"] or None,
                "Cost": row["cost"],
            }
            for run, row in zip(runs, map(cost_row, runs), strict=True)
            if not run.method.trivial
        ]
    )


def published(study: Study[Any]) -> Html:
    """The paper's figures, each with our nearest method on the same corpus, and how the set-ups differ."""
    figures = published_figures(study.design.name)
    rows = []
    for figure in figures:
        ours = [row for row in study.rows if row["published"] is not None and stands_beside(figure, row)]
        rows.append(
            {
                "Corpus": figure.corpus,
                "Published method": figure.method,
                "Label": figure.label,
                "Match": figure.metric.removesuffix("f1").strip("_").replace("_", " "),
                "Published F1": figure.value,
                "Ours": Markup("<br>").join(_in_words(study, row) for row in ours),
            }
        )
    origins = dict.fromkeys(f"{figure.corpus} ({figure.source}): {figure.differences}" for figure in figures)
    apart = [] if any(row["Ours"] for row in rows) else [sentence("No score of this run is comparable with these.")]
    chief = [
        row for row, each in zip(rows, figures, strict=True) if row["Ours"] or each.ours in study.design.paper_methods
    ]
    if len(rest := [row for row in rows if row not in chief]) < FEWEST_FOLDED or not chief:
        return stack([table(rows), *apart, *map(note, origins)])
    folded = Markup("<details><summary>The paper's {} other figures</summary>{}</details>")
    return stack([table(chief), Html(folded.format(len(rest), table(rest).markup)), *apart, *map(note, origins)])


def methods(study: Study[Any]) -> Html:
    """What each method that this run asks for is, and its name in the `methods` parameter and in result.json."""
    arms = study.design.wanted(study.params).items()
    code = Markup("<code>{}</code>")
    return table([{"Method": arm.title, "What it is": arm.about, "Name": code.format(name)} for name, arm in arms])


def claims(study: Study[Any]) -> Html:
    """A row for each claim and verdict, with the evidence from every corpus and model that gave it."""
    evidence: dict[tuple[str, str], dict[str, None]] = {}
    for each in study.claims:
        evidence.setdefault((each.claim, each.verdict), {})[each.evidence] = None
    if len(evidence) > 1 and {verdict for _, verdict in evidence} == {"not tested"}:
        reasons, *others = evidence.values()
        if all(lines.keys() <= reasons.keys() for lines in others):
            listed = table([{"Claim": claim} for claim, _ in evidence])
            return listed + sentence(f"None of them is tested. {' '.join(reasons)}")
    return table(
        [
            {"Claim": claim, "Verdict": Markup("<b>{}</b>").format(verdict), "Evidence": Markup("<br>").join(lines)}
            for (claim, verdict), lines in evidence.items()
        ]
    )


def _in_words(study: Study[Any], row: Mapping[str, Any]) -> str:
    if chosen := row.get("chosen"):
        method = f"best, which is {' or '.join(map(study.title, dict.fromkeys(chosen)))}"
    else:
        run = next(run for run in study.runs if (run.corpus, run.name) == (row["corpus"], row["method"]))
        method = describe(run)
    return f"{row['value']:.3f} ({_interval(row)}): {method}, on {row['n']:,} posts"


def _interval(row: Mapping[Any, Any]) -> str:
    return interval_text(row["low"], row["high"])


def _label_counts(dataset: Dataset) -> dict[str, int]:
    labelled = [span for post in dataset.posts for span in post.spans] if dataset.has_spans else dataset.posts
    counts = Counter(each.label for each in labelled)
    return {label: counts[label] for label in dataset.labels}


def _writer(post: Post) -> str:
    return post.author or post.group or post.id


def _about(dataset: Dataset) -> list[str]:
    if dataset.is_sample:
        return ["model-written and model-labelled. Its scores show that the code runs, and no more.", *dataset.notes]
    credit = [f"{dataset.source.citation.rstrip('.')}."] if dataset.source else []
    masked = ["Its text is masked: it can be counted, but nothing can be trained on it."] if dataset.is_masked else []
    return [*credit, *masked, *dataset.notes]
