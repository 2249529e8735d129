"""Sentences, as offsets into the post and as posts of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from sentencex import segment

from healthposts.posts import Post, Prediction, Span, plain_form

# Corpora of sentences reach about 99% by this splitter; corpora of tweets stay under 70%.
SENTENCE_SHARE = 0.85
SAMPLE_SIZE = 500


def sentence_offsets(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it. A line break ends a sentence."""
    offsets, at = [], 0
    for line in text.splitlines():
        for sentence in filter(None, map(str.strip, segment("en", line))):
            start = text.index(sentence, at)
            at = start + len(sentence)
            offsets.append((start, at))
    return offsets


def are_sentences(posts: Sequence[Post]) -> bool:
    """Whether nearly every post is one sentence. A model trained on such posts should read others that way too."""
    sample = posts[:: max(1, len(posts) // SAMPLE_SIZE)]
    return sum(len(sentence_offsets(post.text)) <= 1 for post in sample) >= SENTENCE_SHARE * len(sample)


def training_sentences(posts: Sequence[Post], drop_entity_free: bool = False) -> list[Post]:
    """Each sentence as a post with its own spans. Sentences that a span runs across stay together."""
    sentences = []
    for post in posts:
        for start, end in _uncut_offsets(post):
            spans = tuple(span for whole in post.spans if (span := part_within(whole, start, end)))
            if spans or not drop_entity_free:
                sentences.append(replace(_excerpt(post, start, end), spans=spans))
    return sentences


def predict_by_sentence(posts: Sequence[Post], predict: Callable[[list[Post]], list[Prediction]]) -> list[Prediction]:
    """Find spans in each sentence alone, and place them in the post. Gold spans play no part in the cutting.

    If a sentence fails, the post carries its error and keeps what the others found.
    """
    offsets = [sentence_offsets(post.text) for post in posts]
    sentences = [_excerpt(post, *place) for post, own in zip(posts, offsets, strict=True) for place in own]
    answers = iter(predict(sentences) if sentences else [])
    return [_joined(post, own, list(islice(answers, len(own)))) for post, own in zip(posts, offsets, strict=True)]


def _excerpt(post: Post, start: int, end: int) -> Post:
    return Post(f"{post.id}:{start}", post.text[start:end], date=post.date)


def _uncut_offsets(post: Post) -> list[tuple[int, int]]:
    offsets: list[tuple[int, int]] = []
    for start, end in sentence_offsets(post.text):
        crossed = offsets and any(span.start < offsets[-1][1] and start < span.end for span in post.spans)
        offsets.append((offsets.pop()[0] if crossed else start, end))
    return offsets


def part_within(span: Span, start: int, end: int) -> Span | None:
    """As much of the span as lies between `start` and `end`, counted from `start`."""
    parts = tuple((max(a, start) - start, min(b, end) - start) for a, b in span.fragments if a < end and start < b)
    return replace(span, fragments=parts) if parts else None


def _joined(post: Post, offsets: Sequence[tuple[int, int]], answers: Sequence[Prediction]) -> Prediction:
    spans = [span.shifted(start) for (start, _), said in zip(offsets, answers, strict=True) for span in said.spans]
    # A phrase invented for several sentences is one false positive, as it would be for the whole post.
    ungrounded = {
        (label, plain_form(phrase)): phrase
        for answer in answers
        for label, phrase in zip(answer.ungrounded_labels, answer.ungrounded, strict=True)
    }
    replies = [answer.reply for answer in answers if answer.reply is not None]
    # A sentence that got no reply leaves the post without one, so that the next run asks again.
    unanswered = any(answer.error and not answer.reply for answer in answers)
    return Prediction(
        post.id,
        spans=tuple(spans),
        ungrounded=tuple(ungrounded.values()),
        ungrounded_labels=tuple(label for label, _ in ungrounded),
        reply="\n\n".join(replies) if replies and not unanswered else None,
        error=next((answer.error for answer in answers if answer.error), None),
    )
