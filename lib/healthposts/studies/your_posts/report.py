"""The findings in words and tables, with the sentences behind each row."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup
from pandas import DataFrame

from healthposts import report
from healthposts.coding import Coded
from healthposts.experiment import Study
from healthposts.experiment.datasets import dataset_name
from healthposts.methods.builtin import Event
from healthposts.posts import YES, Post, Span
from healthposts.report.markup import Html, note, sentence, stack, table
from healthposts.report.quotes import WITHHELD, highlight
from healthposts.scores import interval_text
from healthposts.scores.reporting import MAX_FDR, Disproportionality, Signal
from healthposts.studies.your_posts.findings import Findings
from healthposts.studies.your_posts.models import Readers
from healthposts.studies.your_posts.params import YourPosts

# They bound the page, whatever the size of the file.
MOST_DRUGS, OPEN_DRUGS, MOST_TERMS = 20, 2, 12


def events(posts: Sequence[Post], found: Sequence[Sequence[Event]]) -> Html:
    """Each post with its events marked by their status, and the drug that each adverse one is tied to."""
    rows = []
    for post, own in zip(posts, found, strict=True):
        spans = [Span("ADR" if each.status == "adverse" else each.status, ((each.start, each.end),)) for each in own]
        reactions = [
            f"{each.text}, from {' and '.join(each.drugs) or 'no named drug'}"
            + ", in another person" * (each.who == "other")
            for each in own
            if each.status == "adverse"
        ]
        rows.append({"Post": highlight(post.text, spans), "Reactions": Markup("<br>").join(reactions) or "none"})
    return table(rows)


def codes(phrases: Sequence[str], coded: Sequence[Coded | None]) -> Html:
    return table(
        [
            {"Phrase": phrase, "Term": each.term, "Code": each.code, "Similarity": each.score}
            if each
            else {"Phrase": phrase, "Term": "none"}
            for phrase, each in zip(phrases, coded, strict=True)
        ]
    )


def models(study: Study[YourPosts], readers: Readers) -> Html:
    """What reads the file, and the held-out scores of whatever was trained here."""
    names = [
        "the built-in model" if model.kind == "reaction_finder" else "a tagger" if model.finds_spans else "a detector"
        for model in readers.chain
    ]
    said = sentence(f"In this run, the file is read by {', then '.join(names)}.")
    return said + report.scores(study.score(readers.trained, "overlap")) if readers.trained else said


def summary(study: Study[YourPosts], findings: Findings) -> Html:
    """It also leaves its first sentences in result.json, for the top of the page."""
    posts, counts, trained = findings.posts, findings.counts, findings.readers.trained
    flagged, failed = (sum(post.label == label for post in posts) for label in (YES, None))
    name, standing_out = dataset_name(findings.params.file), sum(each.stands_out for each in findings.signals)
    tested = sum(each.statistics is not None for each in findings.signals)
    found = [
        f"Of the {len(posts):,} posts in {name}, {flagged:,} are flagged as reporting a reaction.",
        f"They report {counts['reactions']:,} reactions: {counts['linked']:,} are tied to a drug, "
        f"and {counts['coded']:,} have a term.",
        f"Pairs of a drug and a term that stand out at a false discovery rate of {MAX_FDR:.0%}: "
        f"{standing_out:,}, of {tested:,} with enough reporters to test.",
    ]
    if findings.is_sample:
        found.append("These posts are model-written, so nothing here is a finding about any drug.")
    study.findings |= {"summary": found, "posts": len(posts), "flagged": flagged, **counts, "signals": standing_out}
    study.findings["models"] = {name: at for each in findings.readers.chain for name, at in each.revisions().items()}
    study.findings["vocabulary"] = findings.terminology.credit
    warnings = {
        f"A model failed on {failed:,} posts. They are left out of all that follows.": failed,
        "A model here learnt from the small, model-written sample, and is too weak for real findings.": any(
            run.dataset.is_sample for run in trained
        ),
        "A model here learnt from doctors' case reports, and will miss most reactions in patients' own words.": any(
            run.dataset.kind == "case reports" for run in trained
        ),
        "Most of these posts were trained on, so the models do better here than they would on yours.": any(
            run.corpus == name for run in trained
        ),
    }
    said = [" ".join(found[:2]), *(warning for warning, applies in warnings.items() if applies)]
    return stack([*map(sentence, said), *map(note, [*findings.notes, findings.terminology.credit])])


def uncoded(findings: Findings, most: int = 10) -> Html:
    if not findings.may_quote:
        return WITHHELD
    rows = [{"Phrase with no term": text[:100], "Times": times} for text, times in findings.uncoded.most_common(most)]
    shown = note(f"The commonest {len(rows)} of {len(findings.uncoded):,} such phrases.")
    return table(rows) + shown if rows else note("Every reaction has a term.")


def two_by_two(findings: Findings) -> Html:
    """The counts behind the pair with the least false discovery rate."""
    tested = [each for each in findings.signals if each.statistics and findings.may_name(each.a)]
    if not (pair := min(tested, key=lambda each: each.q or 0, default=None)) or not pair.statistics:
        return note("No pair has enough reporters, and enough of other drugs to compare them with.")
    rows = [(pair.drug, pair.a, pair.b), ("only other drugs", pair.c, pair.d)]
    found = pair.statistics
    return table(
        [{"Reporters of": who, pair.term: yes, "Only other reactions": no} for who, yes, no in rows]
    ) + sentence(
        f"If the drug made no difference, we would expect {found.expected:,.1f} in the first cell. "
        f"The ROR is {_figure(*found.ror[:3])}, the PRR {_figure(*found.prr)} and the IC {_figure(*found.ic)}."
    )


def drug_tables(findings: Findings) -> Html:
    """A table for each drug, which folds away. A term unfolds to the sentences behind it."""
    by_drug = defaultdict[str, list[Signal]](list)
    for signal in findings.signals:
        by_drug[signal.drug].append(signal)
    drugs = [own for own in by_drug.values() if findings.may_name(own[0].a)]
    drugs.sort(key=lambda own: (not any(each.stands_out for each in own), -own[0].a - own[0].b))
    parts = []
    for number, own in enumerate(drugs[:MOST_DRUGS]):
        shown = sorted((each for each in own if findings.may_name(each.a)), key=lambda each: not each.stands_out)
        rows = table([_row(findings, each) for each in shown[:MOST_TERMS]])
        if len(shown[:MOST_TERMS]) < len(own):
            rows += note(f"{len(shown[:MOST_TERMS])} of its {len(own):,} terms.")
        about = f"reporters {own[0].a + own[0].b:,}, signals {sum(each.stands_out for each in own)}"
        fold = Markup("<details{}><summary><b>{}</b>: {}</summary>{}</details>")
        parts.append(Html(fold.format(" open" * (number < OPEN_DRUGS), own[0].drug[:60], about, rows.markup)))
    if not parts:
        return note("No reaction is tied to a drug often enough to show.")
    parts.append(note(f"{len(parts)} of {len(by_drug):,} drugs. signals.csv has every row, with the PRR and the IC."))
    return stack(parts if findings.may_quote else [*parts, WITHHELD])


def _row(findings: Findings, signal: Signal) -> dict[str, Any]:
    term = Markup("<b>{}</b> (signal)" if signal.stands_out else "{}").format(signal.term)
    if quotes := findings.quotes.get((signal.drug, signal.term)):
        quoted = Markup('<p style="white-space:normal;margin:.4em 0">{} <small>(post {})</small></p>')
        lines = Markup("").join(
            quoted.format(highlight(each.sentence, each.spans), each.post[:40]) for each in quotes.values()
        )
        term = Markup('<details style="margin:0"><summary>{}</summary>{}</details>').format(term, lines)
    rate = None if signal.q is None else "<0.001" if signal.q < 0.001 else f"{signal.q:.3f}"
    return {"Term": term, "Reporters": signal.a, "ROR (95% interval)": _odds(signal.statistics), "FDR": rate}


def _odds(found: Disproportionality | None) -> str | None:
    if found is None:
        return None
    if math.isnan(found.ror.estimate):
        return "not estimable"
    # On two lines, so that the table fits a phone.
    estimate, _, interval = _figure(*found.ror[:3]).partition(" ")
    return Markup("{}{}<br><small>{}</small>").format(estimate, "*" * found.ror.corrected, interval)


def _figure(estimate: float, low: float, high: float) -> str:
    return "{} ({} to {})".format(*(f"{each:,.{0 if each >= 10 else 2}f}" for each in (estimate, low, high)))


def step_scores(study: Study[YourPosts], steps: DataFrame) -> Html:
    """A table for each corpus. The rows also go into result.json."""
    if steps.empty:
        return note("No gold corpus was named or found, so nothing is scored here. The cpu profile names two.")
    study.findings["steps"] = steps.to_dict("records")
    parts = []
    for corpus, own in steps.groupby("corpus", sort=False):
        rows = [
            {
                "Step": f"{row['step']}: {row['metric']}",
                "Score": row["estimate"],
                "95% interval": interval_text(row["low"], row["high"]),
                "n": int(row["n"]),
                "Baseline": f"{row['baseline_estimate']:.3f} ({row['baseline']})",
            }
            for row in own.to_dict("records")
        ]
        parts += [Html(Markup("<p><b>On held-out {} posts</b></p>").format(corpus)), table(rows)]
    return stack(parts)
