"""Study 3's tables: ReDose beside its paper, agreement, scores by type, errors, and new strings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from healthposts.data import read_posts
from healthposts.data.corpora.reddit import (
    REDOSE_KAPPA,
    REDOSE_LABELS,
    REDOSE_PRINTED,
    REDOSE_TOXICOLOGIST,
    is_redose,
)
from healthposts.data.sentences import training_sentences
from healthposts.data.splits import Split
from healthposts.experiment import Run, Study
from healthposts.posts import Post, Span, plain_form
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import highlight
from healthposts.scores import interval_text
from healthposts.studies.redose_ner.agreement import annotators
from healthposts.studies.redose_ner.entities import seen_and_unseen
from healthposts.studies.redose_ner.span_errors import KINDS, outcomes

WITHHELD = "No post is shown, because quote_posts is false."
CONTEXT, MOST_STRINGS = 45, 15


def redose_counts(study: Study) -> Html:
    """Our counts of ReDose, each with the paper's where they differ."""
    posts = next((dataset.posts for dataset in study.datasets.values() if is_redose(dataset.posts)), None)
    if posts is None:
        return note("The whole of ReDose is not among the corpora of this run. The cpu profile counts it.")
    rows = []
    for part, who in (("train", None), ("test", None), ("all", None), ("all", REDOSE_TOXICOLOGIST)):
        own = [post for post in posts if part in (post.split, "all")]
        types = Counter(span.label for post in own for span in post.spans if who in (None, *annotators(span)))
        counts = zip(("Posts", *REDOSE_LABELS), (len(own), *(types[label] for label in REDOSE_LABELS)), strict=True)
        cells = {
            name: f"{count:,}" + (f" (paper: {printed:,})" if count != printed else " ✓")
            for (name, count), printed in zip(counts, REDOSE_PRINTED[part], strict=True)
        }
        rows.append({"Part": part, "Marked by": "the toxicologist" if who else "anyone", **cells})
    return table(rows) + note(f"✓ as the paper prints it. The toxicologist is {REDOSE_TOXICOLOGIST} in the files.")


def agreement(by_corpus: Mapping[str, Sequence[Mapping[str, Any]]]) -> Html:
    """Each corpus's `Agreement` records."""
    rows = [
        {
            "Corpus": corpus,
            "First": each["first"],
            "Second": each["second"],
            "Posts": each["posts"],
            "Spans": each["spans"],
            "First only": each["first_only"],
            "Second only": each["second_only"],
            "Observed": each["observed"],
            "By chance": each["expected"],
            "Kappa": "undefined" if each["kappa"] is None else _with_interval({**each, "value": each["kappa"]}),
        }
        for corpus, found in by_corpus.items()
        for each in found
    ]
    if not rows:
        return note("No corpus of this run names two annotators on a post. ReDose does, and is in the cpu profile.")
    return table(rows) + note(f"Under each kappa is its 95% interval. The paper gives {REDOSE_KAPPA} for ReDose.")


def sentence_counts(splits: Mapping[str, Split]) -> Html:
    """How many of the first fold's training sentences hold no span."""
    rows = []
    for corpus, split in splits.items():
        sentences = training_sentences(split.folds[0].train)
        free = sum(not each.spans for each in sentences)
        counts = {"Training posts": len(split.folds[0].train), "Sentences": len(sentences), "Entity-free": free}
        rows.append({"Corpus": corpus, **counts, "Share": f"{free / len(sentences):.0%}"})
    return table(rows)


def dropping(rows: Sequence[Mapping[str, Any]]) -> Html:
    """What `dropping_effect` found."""
    if not rows:
        return note("This needs both sentence_tagger and switch_flipped among the methods.")
    return table(
        [
            {
                "Corpus": row["corpus"],
                "Encoder": row["model"],
                "Exact": row["rate"].capitalize(),
                "All sentences": row["kept"],
                "Entity-free dropped": row["dropped"],
                "Change (95% interval)": f"{row['value']:+.3f} ({interval_text(row['low'], row['high'], '+.3f')})",
            }
            for row in rows
        ]
    )


def f1_by_type(*frames: pd.DataFrame) -> Html:
    """F1 with its interval from what `Study.score` returned, with a column for each type and each way of pooling."""
    lines: dict[tuple[str, ...], dict[str, Any]] = {}
    posts = {}
    for frame in frames:
        for row in frame.astype(object).where(frame.notna(), None).to_dict("records"):
            match, _, rate = row["metric"].rpartition("_")
            subset = (row.get("subset") or "").partition(" of ")[0]
            if rate == "f1":
                posts[row["corpus"]] = row["n"]
                line = lines.setdefault((row["corpus"], match, row["method"]), {"Failed": row["failed"] or None})
                line[subset if subset.startswith("without") else row.get("label") or "All"] = _with_interval(row)
    columns = sorted({name: None for line in lines.values() for name in line}, key=_place_of_column)
    tables = []
    for corpus in posts:
        own = [(match, method, line) for (name, match, method), line in lines.items() if name == corpus]
        own.sort(key=lambda each: each[0] != "exact")
        rows = [{"Method": method, "Match": match, **{c: line.get(c) for c in columns}} for match, method, line in own]
        tables.append(sentence(f"F1 on {posts[corpus]:,} test posts of {corpus}:") + table(rows))
    return stack(tables) if tables else note(NOTHING_RAN)


def errors(rows: Sequence[Mapping[str, Any]], by: str = "method") -> Html:
    """What `errors_by_kind` counted, summed for each "method" or each "label"."""
    totals: dict[tuple[Any, ...], Counter[str]] = {}
    for row in _by_corpus(rows):
        totals.setdefault((row["corpus"], row["posts"], row[by]), Counter()).update({kind: row[kind] for kind in KINDS})
    return table(
        [
            {"Corpus": corpus, by.capitalize(): name, "Posts": posts, **{k.capitalize(): counts[k] for k in KINDS}}
            for (corpus, posts, name), counts in totals.items()
        ]
    )


def error_examples(study: Study, runs: Sequence[Run], each: int = 2) -> Html:
    """The first mistakes of each kind, with the words around them."""
    found = [
        (run.corpus, post, outcome)
        for run in runs
        if may_quote(study, run)
        for post, said in zip(run.posts, run.predictions, strict=True)
        for outcome in outcomes(post.spans, said.spans)
    ]
    rows = []
    for kind in KINDS[1:]:
        for corpus, post, (_, gold, predicted) in [one for one in found if one[2].kind == kind][:each]:
            marked, said = _in_context(post.text, gold, predicted)
            rows.append({"Kind": kind, "Corpus": corpus, "Marked in the corpus": marked, "Predicted": said})
    return table(rows) if rows else note("No span is wrong." if found else WITHHELD if runs else NOTHING_RAN)


def novelty(rows: Sequence[Mapping[str, Any]]) -> Html:
    """What `recall_by_novelty` found, with seen and unseen strings side by side."""
    lines: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row in _by_corpus(rows):
        scope = {"Corpus": row["corpus"], "Method": row["method"], "Posts": row["posts"]}
        empty = dict.fromkeys(["Seen spans", "Seen: recall", "Unseen spans", "Unseen: recall"])
        name = row["strings"].capitalize()
        lines.setdefault(tuple(scope.values()), scope | empty).update(
            {f"{name} spans": row["spans"], f"{name}: recall": _with_interval(row)}
        )
    return table(list(lines.values()))


def new_strings(study: Study, runs: Sequence[Run], splits: Mapping[str, Split]) -> Html:
    """Gold strings of a corpus's first type that training never marked: those that a run found, and missed."""
    rows = []
    for run in (run for run in runs if may_quote(study, run)):
        strings: dict[str, dict[str, None]] = {"Found": {}, "Missed": {}}
        for post, said in zip(seen_and_unseen(run, splits[run.corpus])["unseen"], run.predictions, strict=True):
            for span in (span for span in post.spans if span.label == run.dataset.labels[0]):
                strings["Found" if span in said.spans else "Missed"][plain_form(span.text_in(post.text))] = None
        listed = {name: ", ".join([*own][:MOST_STRINGS]) for name, own in strings.items()}
        rows.append({"Corpus": run.corpus, "Type": run.dataset.labels[0], **listed})
    return table(rows) if rows else note(WITHHELD if runs else NOTHING_RAN)


def read_back(posts: Sequence[Post], paths: Sequence[Path]) -> Html:
    """Whether each file or folder gives these posts again."""
    wanted = {(post.id, post.text, frozenset(post.spans)) for post in posts}
    rows = []
    for path in paths:
        same = sum((post.id, post.text, frozenset(post.spans)) in wanted for post in read_posts(path))
        kind = "brat" if path.is_dir() else "BioC"
        rows.append({"Format": kind, "Path": f"{path.parent.name}/{path.name}", "Posts": len(posts), "The same": same})
    return table(rows)


def may_quote(study: Study, run: Run) -> bool:
    return study.params.quote_posts or run.dataset.is_sample


def _by_corpus(rows: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    order = [row["corpus"] for row in rows]
    return sorted(rows, key=lambda row: order.index(row["corpus"]))


def _place_of_column(name: str) -> tuple[bool, bool, bool]:
    return name == "Failed", name != "All", not name.startswith("without")


def _with_interval(row: Mapping[Any, Any]) -> Markup:
    return Markup("{:.3f}<br><small>{}</small>").format(row["value"], interval_text(row["low"], row["high"], ".2f"))


def _in_context(text: str, *spans: Span | None) -> list[Markup]:
    """The same stretch of the text for each span, with that span marked."""
    start = text.rfind(" ", 0, max(0, min(span.start for span in spans if span) - CONTEXT)) + 1
    end = f"{text} ".find(" ", min(len(text), max(span.end for span in spans if span) + CONTEXT))
    opening, closing = "… " * (start > 0), " …" * (end < len(text))
    moved = [[Span(s.label, tuple((a - start, b - start) for a, b in s.fragments))] if s else [] for s in spans]
    return [opening + highlight(text[start:end], own) + closing for own in moved]
