"""Everything that puts a post's own words on the page. It honours `quote_posts`."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice, pairwise
from typing import Any

from markupsafe import Markup, escape

from healthposts.data.splits import sample_posts
from healthposts.experiment import Dataset, Run, Study, load_dataset
from healthposts.experiment.datasets import SAMPLE_FOR_TASK
from healthposts.methods.tags import tag_names, tags_of
from healthposts.posts import WORD, YES, Post, Prediction, Span
from healthposts.report.markup import NOTHING_RAN, Html, note, sentence, stack, table
from healthposts.scores import is_yes_no

SHORT_POST, LONGEST_QUOTE = 70, 600
# Without quote_posts, a phrase is shown only if it is this common, and so nobody's own words.
FEWEST_UNQUOTED = 5
WITHHELD = note("No post is shown, because quote_posts is false.")
# Tints of the Okabe-Ito palette. Each mark also names its type, so colour is never the only cue.
TINTS = {"ADR": "#f7d4bd", "DRUG": "#cde7f7", "DOSE": "#f8f2b3", "EFFECT": "#c4eadf"}


def quotable(study: Study[Any]) -> Dataset:
    """The study's first corpus, or the bundled sample for its task if real posts may not be shown."""
    first = next(dataset for dataset in study.datasets.values() if not dataset.is_masked)
    return first if study.may_quote(first) else load_dataset(SAMPLE_FOR_TASK[first.task], [first.task])


def examples(dataset: Dataset, count: int) -> list[Post]:
    """Short posts for showing a prompt, taking the labels in turn."""
    short_first = sorted(dataset.posts, key=lambda post: abs(len(post.text) - SHORT_POST))
    chosen: list[Post] = []
    for label in islice(cycle(dataset.labels), count):
        fitting = (post for post in short_first if label in _labels(dataset, post) and post not in chosen)
        chosen.append(next(fitting, short_first[0]))
    return chosen


def posts(dataset: Dataset, each: int = 2, seed: int = 0) -> Html:
    """A few posts for each label or span type."""
    shown: dict[str, Post] = {}
    for label in dataset.labels:
        having = [post for post in dataset.posts if label in _labels(dataset, post) and post.id not in shown]
        shown |= {post.id: post for post in sample_posts(having, each, seed)}
    dated = dataset.task.startswith("flu")
    rows = [
        {
            "Label": None if dataset.has_spans else post.label,
            "Posted": post.date and str(post.date) if dated else None,
            f"Post from {dataset.name}": highlight(post.text, post.spans if dataset.has_spans else ()),
        }
        for post in shown.values()
    ]
    return table(rows)


def tags(dataset: Dataset) -> Html:
    """One short post as the tagger is taught it: each word over its tag."""
    marked = [post for post in dataset.posts if post.spans]
    post = min(marked, key=lambda post: abs(len(post.text) - SHORT_POST) - 25 * min(len(post.spans), 3))
    words = [word.span() for word in WORD.finditer(post.text[:LONGEST_QUOTE])]
    names = tag_names(dataset.labels)
    cell = Markup(
        '<span style="display:inline-block;margin:0 .7em .5em 0;text-align:center">{}<br><small>{}</small></span>'
    )
    cells = [
        cell.format(post.text[start:end], _mark(names[tag], names[tag][2:]) if tag else names[tag])
        for (start, end), tag in zip(words, tags_of(words, post.spans, dataset.labels), strict=True)
    ]
    return Html(Markup("<p>{}</p>").format(Markup("").join(cells)))


def prompt(messages: Sequence[Mapping[str, str]]) -> Html:
    """A conversation as the model receives it."""
    text = Markup('<div style="white-space:pre-wrap">{}</div>')
    return table([{"Turn": each["role"], "Message": text.format(each["content"])} for each in messages])


def mistakes(study: Study[Any], runs: Sequence[Run], method: str, most: int = 6) -> Html:
    """How often a method was wrong on its first corpus, and on which posts: for labels, where it was surest."""
    run = next((run for run in runs if run.family == method), None)
    if run is None:
        return note(NOTHING_RAN)
    wrong = [pair for pair in zip(run.posts, run.predictions, strict=True) if _is_wrong(run.dataset, *pair)]
    count = sentence(f"On {run.corpus}, {run.title} got {len(wrong):,} of {len(run.posts):,} test posts wrong.")
    if not study.may_quote(run.dataset):
        return count + WITHHELD
    wrong.sort(key=lambda pair: -_confidence(run.dataset, pair[1]))
    return stack([count, *([table([_mistake(run.dataset, *pair) for pair in wrong[:most]])] if wrong else [])])


def highlight(text: str, spans: Sequence[Span]) -> Markup:
    """The text with its spans marked, overlapping and discontinuous ones too. A long text is cut around the first."""
    first = max(0, min((span.start for span in spans), default=0) - LONGEST_QUOTE // 2) * (len(text) > LONGEST_QUOTE)
    last = min(len(text), first + LONGEST_QUOTE)
    edges = {edge for span in spans for fragment in span.fragments for edge in fragment if first < edge < last}
    pieces = [Markup("… " if first else "")]
    for start, end in pairwise(sorted({first, last, *edges})):
        covering = [span for span in spans if any(a <= start < b for a, b in span.fragments)]
        ending = " ".join(sorted({span.label for span in covering if span.end == end}))
        name = Markup(' <small style="font-size:.7em"><b>{}</b></small>').format(ending) if ending else ""
        words = escape(text[start:end])
        pieces.append(_mark(words + name, covering[0].label) if covering else words)
    return Markup("").join([*pieces, " …" if last < len(text) else ""])


def _mark(content: str, label: str) -> Markup:
    style = f"background:{TINTS.get(label, '#e3e3e3')};color:#1a1a1a;padding:.05em .2em;border-radius:.2em"
    return Markup('<mark style="{}">{}</mark>').format(style, content)


def _labels(dataset: Dataset, post: Post) -> set[str | None]:
    return {span.label for span in post.spans} if dataset.has_spans else {post.label}


def _is_wrong(dataset: Dataset, post: Post, prediction: Prediction) -> bool:
    return set(prediction.spans) != set(post.spans) if dataset.has_spans else prediction.label != post.label


def _confidence(dataset: Dataset, prediction: Prediction) -> float:
    if prediction.score is None:
        return 0
    return 1 - prediction.score if is_yes_no(dataset.labels) and prediction.label != YES else prediction.score


def _mistake(dataset: Dataset, post: Post, prediction: Prediction) -> dict[str, Any]:
    if dataset.has_spans:
        return {
            "Marked in the corpus": highlight(post.text, post.spans),
            "Predicted": highlight(post.text, prediction.spans),
        }
    return {
        "Label": post.label,
        "Predicted": prediction.label or "failed",
        "Confidence": _confidence(dataset, prediction) or None,
        "Post": highlight(post.text, ()),
    }
