"""Study 3's tables and its headline: ReDose beside its paper, agreement, scores by type, errors and new strings."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from healthposts.data import read_posts
from healthposts.data.corpora.reddit import REDOSE_KAPPA, REDOSE_LABELS, REDOSE_PRINTED, REDOSE_TOXICOLOGIST, is_redose
from healthposts.data.sentences import part_within, training_sentences
from healthposts.data.splits import Split
from healthposts.experiment import Run, Study
from healthposts.experiment.runs import split_name
from healthposts.posts import Post, Prediction, Span, plain_form
from healthposts.report import Figure, score_figure, score_grid
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.report.quotes import WITHHELD, highlight
from healthposts.report.score_tables import match_of
from healthposts.scores import interval_text
from healthposts.studies.redose_ner.agreement import annotators
from healthposts.studies.redose_ner.analysis import seen_and_unseen
from healthposts.studies.redose_ner.span_errors import KINDS, Outcome, outcomes

Rows = Sequence[Mapping[str, Any]]
PROMPTS = ("one_shot", "retrieval")
PAPERS = ("sentence_tagger", "crf_tagger", *PROMPTS)
CONTEXT, MOST_STRINGS = 45, 15


def redose_counts(study: Study[Any]) -> Html:
    """Our counts of ReDose, each with the paper's where they differ."""
    posts = next((dataset.posts for dataset in study.datasets.values() if is_redose(dataset.posts)), None)
    if posts is None:
        return note("This run has not loaded the whole of ReDose.")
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


def agreement(by_corpus: Mapping[str, Rows]) -> Html:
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


def dropping(rows: Rows) -> Html:
    """What `dropping_effect` found."""
    if not rows:
        return note("The comparison needs both the sentence tagger and its ablation.")
    lines = [
        {
            "Score": row["rate"].capitalize(),
            "Kept": row["kept"],
            "Dropped": row["dropped"],
            "Change": _with_interval(row, "+"),
        }
        for row in rows
    ]
    return sentence(f"Exact scores of {rows[0]['model']} on {rows[0]['corpus']}, with a 95% interval:") + table(lines)


def f1_by_type(scores: pd.DataFrame) -> Html:
    return score_grid(
        scores,
        lambda row: row["label"] or ("Without DOSE" if "DOSE" in str(row.get("subset")) else "All"),
        lambda row: {f"By {match_of(row)} match": row["title"]},
    )


def headline(exact: pd.DataFrame, document: pd.DataFrame) -> Figure | Html:
    """The paper's two comparisons: the taggers by position and, where an LLM ran, the paper's methods by string."""
    families = document["method"].map(lambda name: split_name(name)[0])
    prompted = document["corpus"].isin(document["corpus"][families.isin(PROMPTS)])
    rows = pd.concat([exact, document[prompted & families.isin(["lexicon", *PAPERS])]], ignore_index=True)
    return score_figure(rows[["DOSE" not in str(row.get("subset")) for row in rows.to_dict("records")]], PAPERS)


def errors(study: Study[Any], rows: Rows, by: str = "method") -> Html:
    """What `errors_by_kind` counted, summed for each "method" or each "label"."""
    parts = []
    for posts, own in _by_posts(rows):
        totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row in own:
            name = study.title(row[by]) if by == "method" else row[by]
            totals[name].update({kind.capitalize(): row[kind] for kind in KINDS})
        lines = [{"Method" if by == "method" else "Spans": name, **counts} for name, counts in totals.items()]
        parts += [sentence(f"Spans in {posts}:"), table(lines)]
    return stack(parts) if parts else note(NOTHING_RAN)


def error_examples(study: Study[Any], runs: Sequence[Run], each: int = 2) -> Html:
    """For each run, mistakes of each kind drawn at random, no two from one post."""
    parts = []
    for run in (run for run in runs if study.may_quote(run.dataset)):
        pairs = zip(run.posts, run.predictions, strict=True)
        found = [(post, said, outcome) for post, said in pairs for outcome in outcomes(post.spans, said.spans)]
        random.Random(study.params.seed).shuffle(found)
        rows: dict[str, dict[str, Markup]] = {}
        for kind in KINDS[1:]:
            own = [one for one in found if one[2].kind == kind]
            for post, said, mistake in list({one[0].id: one for one in own if one[0].id not in rows}.values())[:each]:
                name = Markup("{}<br><small>1 of {:,}</small>").format(kind, len(own))
                rows[post.id] = {"Kind": name, "Mistake": _in_context(post, said, mistake)}
        shown = table(list(rows.values())) if rows else sentence("No span is wrong.")
        parts += [sentence(f"From {run.corpus}:"), shown]
    return stack(parts) if parts else WITHHELD if runs else note(NOTHING_RAN)


def novelty(study: Study[Any], rows: Rows) -> Html:
    """What `recall_by_novelty` found, with seen and unseen strings side by side."""
    parts = []
    for posts, own in _by_posts(rows):
        lines: dict[str, dict[str, Any]] = {}
        for row in own:
            line = lines.setdefault(row["method"], {"Method": study.title(row["method"])})
            line[f"{row['spans']:,} {row['strings']}"] = _with_interval(row)
        parts += [sentence(f"Recall and its 95% interval on the spans of {posts}:"), table(list(lines.values()))]
    return stack(parts)


def new_strings(study: Study[Any], runs: Sequence[Run]) -> Html:
    """Strings of a corpus's first type that training never marked, by how often a run found them exactly."""
    parts = []
    for run in (run for run in runs if study.may_quote(run.dataset)):
        found: defaultdict[str, set[bool]] = defaultdict(set)
        for post, said in zip(seen_and_unseen(run, study.splits[run.corpus])["unseen"], run.predictions, strict=True):
            for span in (span for span in post.spans if span.label == run.dataset.labels[0]):
                found[plain_form(span.text_in(post.text))].add(span in said.spans)
        rows = []
        for name, results in {"always": {True}, "sometimes": {True, False}, "never": {False}}.items():
            strings = [string for string in found if found[string] == results]
            more = f" and {len(strings) - MOST_STRINGS:,} more" * (len(strings) > MOST_STRINGS)
            rows.append({"Found": name, "Strings": ", ".join(strings[:MOST_STRINGS]) + more or "none"})
        parts += [sentence(f"Unseen {run.dataset.labels[0]} strings in {run.corpus}:"), table(rows)]
    return stack(parts) if parts else WITHHELD if runs else note(NOTHING_RAN)


def read_back(posts: Sequence[Post], paths: Sequence[Path]) -> Html:
    """Whether each file or folder gives these posts again."""
    wanted = {(post.id, post.text, frozenset(post.spans)) for post in posts}
    rows = []
    for path in paths:
        same = sum((post.id, post.text, frozenset(post.spans)) in wanted for post in read_posts(path))
        kind = "brat" if path.is_dir() else "BioC"
        rows.append({"Format": kind, "Path": f"{path.parent.name}/{path.name}", "Posts": len(posts), "The same": same})
    return table(rows)


def _by_posts(rows: Rows) -> Iterator[tuple[str, Rows]]:
    """Counts can be compared only on the same posts, and the prompts may have had fewer."""
    for corpus in dict.fromkeys(row["corpus"] for row in rows):
        own = [row for row in rows if row["corpus"] == corpus]
        for posts in dict.fromkeys(row["posts"] for row in own):
            yield f"{posts:,} test posts of {corpus}", [row for row in own if row["posts"] == posts]


def _with_interval(row: Mapping[str, Any], sign: str = "") -> Markup:
    interval = interval_text(row["low"], row["high"], f"{sign}.2f")
    return Markup("{}<br><small>{}</small>").format(f"{row['value']:{sign}.3f}", interval)


def _in_context(post: Post, said: Prediction, mistake: Outcome) -> Markup:
    """The mistake, then the words around it twice. Each time every span is shown, or the others would look missed."""
    text, at_fault = post.text, [span for span in (mistake.gold, mistake.predicted) if span]
    start = text.rfind(" ", 0, max(0, min(span.start for span in at_fault) - CONTEXT)) + 1
    end = f"{text} ".find(" ", min(len(text), max(span.end for span in at_fault) + CONTEXT))

    def excerpt(spans: Sequence[Span]) -> Markup:
        within = [part for span in spans if (part := part_within(span, start, end))]
        return "… " * (start > 0) + highlight(text[start:end], within) + " …" * (end < len(text))

    named = " taken as ".join(f"“{span.text_in(text)}” ({span.label})" for span in at_fault)
    layout = Markup("<b>{}</b><br><i>Marked:</i> {}<br><i>Predicted:</i> {}")
    return layout.format(named, excerpt(post.spans), excerpt(said.spans))
