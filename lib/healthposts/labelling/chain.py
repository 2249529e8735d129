"""Posts through one model after another, each reading them as it was trained to."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from healthposts.data.sentences import sentence_offsets
from healthposts.data.stretches import stretches
from healthposts.errors import InputError
from healthposts.labelling.batching import batched
from healthposts.methods import Method, ReactionFinder
from healthposts.posts import NO, YES, Post, Prediction, Reaction, Span
from healthposts.prompting.classification import BACKGROUND_LABELS
from healthposts.scores import is_yes_no

POSTS_AT_A_TIME = 2_000


@dataclass(frozen=True, slots=True)
class Labelled:
    """What a chain of models says about a post.

    `label` and `score` are those of the last classifier that saw it, and `sentence` is the one that they came from, if
    that classifier reads by sentence. `spans` are those of every tagger that saw it, as offsets into the whole post.
    `reactions` are those that the built-in model found to have happened, each with its drug as the post writes it.
    """

    id: str
    label: str | None = None
    score: float | None = None
    spans: tuple[Span, ...] = ()
    sentence: str | None = None
    error: str | None = None
    reactions: tuple[Reaction, ...] = ()


def label_posts(posts: Sequence[Post], models: Sequence[Method]) -> list[Labelled]:
    """A result for each post, in order. A post goes no further once a Yes/No classifier says No, or a model fails."""
    check_chain(models)
    results = [Labelled(post.id) for post in posts]
    remaining = list(range(len(posts)))
    for model in models:
        add: Callable[[Labelled, Sequence[Reading]], Labelled] = partial(_with_label, quoting=reads_sentences(model))
        if model is models[-1] and finds_reactions(models):
            add = _with_reactions
        elif not gives_labels(model):
            add = _with_spans
        for at, readings in zip(remaining, _read([posts[at] for at in remaining], model), strict=True):
            results[at] = add(results[at], readings)
        stops = {NO} if _is_detector(model) else set()
        remaining = [at for at in remaining if results[at].label not in stops and not results[at].error]
    return results


def gives_labels(model: Method) -> bool:
    return not model.finds_spans or isinstance(model, ReactionFinder)


def finds_reactions(models: Sequence[Method]) -> bool:
    """The built-in model gives spans and reactions only at the end of a chain. Before other models it is a detector."""
    return isinstance(models[-1], ReactionFinder)


def finds_spans(models: Sequence[Method]) -> bool:
    return finds_reactions(models) or not all(map(gives_labels, models))


def reads_sentences(model: Method) -> bool:
    return bool(model.details.get("sentences"))


def check_chain(models: Sequence[Method]) -> None:
    if not models:
        raise InputError("Give at least one model.")
    classifiers = list(filter(gives_labels, models))
    if not all(map(_is_detector, classifiers[:-1])):
        raise InputError(
            "Only a Yes/No classifier can come before another classifier, whose label would replace its own. "
            "Label with one, and then label the output with the other."
        )


def _is_detector(model: Method) -> bool:
    return gives_labels(model) and is_yes_no(model.details.get("labels") or [model.details.get("label")])


# Where a stretch of a post starts, its text, and what the model says about it.
Reading = tuple[int, str, Prediction]


def _read(posts: Sequence[Post], model: Method) -> Iterator[list[Reading]]:
    offsets = [_offsets(post.text, model) for post in posts]
    parts = (
        post if end - start == len(post.text) else Post(post.id, post.text[start:end], date=post.date, drug=post.drug)
        for post, own in zip(posts, offsets, strict=True)
        for start, end in own
    )
    answers = _predictions(parts, model)
    return (
        [(start, part.text, said) for (start, _), (part, said) in zip(own, islice(answers, len(own)), strict=True)]
        for own in offsets
    )


def _offsets(text: str, model: Method) -> list[tuple[int, int]]:
    """The parts that a model reads one by one. A tagger holds much for each word, so it never gets a huge one."""
    parts = (sentence_offsets(text) if reads_sentences(model) else []) or [(0, len(text))]
    return [stretch for part in parts for stretch in stretches(text, *part)] if model.finds_spans else parts


def _predictions(posts: Iterable[Post], model: Method) -> Iterator[tuple[Post, Prediction]]:
    for batch in batched(posts, lambda post: len(post.text), POSTS_AT_A_TIME):
        yield from zip(batch, model.predict(batch), strict=True)


def _with_label(result: Labelled, readings: Sequence[Reading], quoting: bool) -> Labelled:
    _, text, said = max(readings, key=lambda reading: _evidence(reading[2]))
    sentence = text if quoting and not said.error else None
    return Labelled(result.id, said.label, said.score, result.spans, sentence, said.error)


def _evidence(said: Prediction) -> tuple[bool, bool, bool, float]:
    """One Yes settles a post. Short of that, a sentence that failed might have, and any finding outranks Other."""
    return said.label == YES, bool(said.error), str(said.label).capitalize() not in BACKGROUND_LABELS, said.score or 0


def _with_spans(result: Labelled, readings: Sequence[Reading]) -> Labelled:
    found = [span.shifted(start) for start, _, said in readings for span in said.spans]
    spans = sorted(dict.fromkeys([*result.spans, *found]), key=lambda span: span.fragments)
    return replace(result, spans=tuple(spans), error=next((said.error for *_, said in readings if said.error), None))


def _with_reactions(result: Labelled, readings: Sequence[Reading]) -> Labelled:
    reactions = tuple(
        replace(reaction, start=reaction.start + start, end=reaction.end + start)
        for start, _, said in readings
        for reaction in said.reactions
    )
    return replace(_with_spans(_with_label(result, readings, quoting=False), readings), reactions=reactions)
