"""What the network learns from a fully marked post, and from a reviewed one that says less."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from healthposts.methods.builtin.events import ADR, DRUG, SPAN_LABELS
from healthposts.methods.builtin.links import COLUMN, NO_DRUG, Candidate, candidates
from healthposts.methods.builtin.markup import COLUMN_DRUG, drug_numbers
from healthposts.methods.builtin.network import DRUG_BEGINS, EVENT_BEGINS, OUTSIDE, ReactionNetwork
from healthposts.methods.builtin.passages import Range, Reading
from healthposts.posts import YES

UNKNOWN = -100
SMOOTHING = 0.05
# A word's status is the hardest thing to learn, and matters most.
STATUS_WEIGHT, WHO_WEIGHT = 2, 0.5


def marked_loss(network: ReactionNetwork, readings: Sequence[Reading]) -> Tensor:
    """Cross-entropy of each word's tag, of the status and who of each word in an event, and of each link."""
    words = network.words(readings)
    tags, statuses, who = torch.tensor([row for each in readings for row in _targets(each)], device=words.tag.device).T
    loss = cross_entropy(words.tag, tags, reduction="sum")
    loss = loss + STATUS_WEIGHT * cross_entropy(words.status, statuses, reduction="sum", label_smoothing=SMOOTHING)
    loss = loss + WHO_WEIGHT * cross_entropy(words.who, who, reduction="sum")
    starts = accumulate((len(reading.rows) for reading in readings), initial=0)
    links = [(start, *link) for start, reading in zip(starts, readings, strict=False) for link in _links(reading)]
    if links:
        chances = network.links(words, [link[:3] for link in links])
        right = [link[3] + [False] * (chances.shape[1] - len(link[3])) for link in links]
        # Any mention of the right drug will do.
        loss = loss - chances.where(torch.tensor(right, device=chances.device), -1e4).logsumexp(-1).sum()
    return loss


def reviewed_loss(network: ReactionNetwork, readings: Sequence[Reading]) -> Tensor:
    """A No has no word of a reaction, and a Yes has some: those of its ADR spans, if it has any."""
    words = network.words(readings)
    chances = words.in_reaction().clamp(1e-6, 1 - 1e-6)
    is_reaction, is_drug = (
        torch.tensor([flag for reading in readings for flag in _marked_as(reading, label)], device=chances.device)
        for label in (ADR, DRUG)
    )
    loss = -(words.tag.log_softmax(-1)[:, DRUG_BEGINS:EVENT_BEGINS].logsumexp(-1) * is_drug).sum()
    sizes = [len(reading.rows) for reading in readings]
    by_word = chances.where(is_reaction, 1 - chances).log()
    for reading, chance, each in zip(readings, chances.split(sizes), by_word.split(sizes), strict=True):
        only_labelled = reading.post.label == YES and not any(_marked_as(reading, ADR))
        loss = loss - (chance[1:].max().log() if only_labelled else each[1:].sum())
    return loss


def _marked_as(reading: Reading, label: str) -> list[bool]:
    spans = [span for span in reading.post.spans if span.label == label and reading.post.spans_known]
    inside = {word for span in spans for word in range(*reading.words_of(span))}
    return [word in inside for word in range(len(reading.rows))]


def _targets(reading: Reading) -> list[tuple[int, int, int]]:
    targets = [(UNKNOWN, UNKNOWN, UNKNOWN)] + [(OUTSIDE, UNKNOWN, UNKNOWN)] * (len(reading.rows) - 1)
    for span in reading.post.spans:
        first, end = reading.words_of(span)
        for word in range(first, end):
            if span.label == DRUG:
                targets[word] = (DRUG_BEGINS + (word > first), UNKNOWN, UNKNOWN)
            else:
                is_other = int(span.extra["who"] == "other")
                targets[word] = (EVENT_BEGINS + (word > first), SPAN_LABELS.index(span.label), is_other)
    return targets


def _links(reading: Reading) -> Iterator[tuple[Range, list[Candidate], list[bool]]]:
    """For each event and each of its drugs, the candidates and which of them are that drug."""
    spans = {words: span for span in reading.post.spans if range(*(words := reading.words_of(span)))}
    drugs = {words: span.extra["drugs"] for words, span in spans.items() if span.label == DRUG}
    events, number_of = [words for words in spans if words not in drugs], {COLUMN: COLUMN_DRUG, **drugs}
    for event, found in zip(events, candidates(reading, events, list(drugs)), strict=True):
        answers = [[number_of.get(drug) == number for drug, _ in found] for number in drug_numbers(spans[event])]
        for right in list(filter(any, answers)) or [[drug == NO_DRUG for drug, _ in found]]:
            yield event, found, right
