"""From what the network says of each word to a post's drugs and events."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import torch

from healthposts.methods.builtin.events import ADR, ADVERSE, DRUG, STATUSES, Event
from healthposts.methods.builtin.links import Candidate, candidates
from healthposts.methods.builtin.network import DRUG_BEGINS, EVENT_BEGINS, ReactionNetwork, Words
from healthposts.methods.builtin.passages import Range, Reading, read_words
from healthposts.posts import NO, YES, Post, Prediction, Reaction, Span, plain_form

POSTS_AT_ONCE = 512
# A second drug is linked too if it is at least this likely, next to the first.
SECOND_DRUG = 0.5
# The corpus marks both "a rash" and "rash", so the network is unsure of these words.
NEVER_AT_AN_EDGE = re.compile(r"a|an|the|my|his|her|some|and|or|of|in|on|to|with|at|for|i|it|is|was", re.IGNORECASE)


class Findings(NamedTuple):
    """All that was found in a post. `score` is that of the word likeliest to be in a reaction."""

    id: str
    score: float = 0.0
    drugs: tuple[Span, ...] = ()
    events: tuple[Event, ...] = ()

    def prediction(self) -> Prediction:
        adverse = [event for event in self.events if event.status == ADVERSE]
        spans = [*self.drugs, *(Span(ADR, ((event.start, event.end),)) for event in adverse)]
        reactions = tuple(
            Reaction(event.text, event.start, event.end, drug, event.who)
            for event in adverse
            for drug in event.drugs or (None,)
        )
        spans.sort(key=lambda span: span.start)
        return Prediction(self.id, YES if adverse else NO, self.score, tuple(spans), reactions=reactions)


class _Tagged(NamedTuple):
    """A post whose events are yet to be linked. Each has a choice among its candidate drugs."""

    reading: Reading
    words: Words
    drugs: list[Range]
    choices: list[tuple[int, Range, list[Candidate]]]


@torch.no_grad()
def find(
    network: ReactionNetwork, posts: Sequence[Post], threshold: float, given_spans: bool = False
) -> list[Findings]:
    found = []
    for batch in batched(posts, POSTS_AT_ONCE, strict=False):
        readings = read_words(batch, network.tokenize)
        worded = [reading for reading in readings if reading.passages]
        said = iter(_find_in(network, worded, threshold, given_spans) if worded else ())
        found += [next(said) if reading.passages else Findings(reading.post.id) for reading in readings]
    return found


def _find_in(network: ReactionNetwork, readings: Sequence[Reading], threshold: float, given: bool) -> list[Findings]:
    """Tag every post, and then link all their events in one call."""
    words, start, tagged = network.words(readings), 0, []
    for reading in readings:
        own = Words(*(each[start : start + len(reading.rows)] for each in words))
        drugs, ranges = _given(reading) if given else _tagged(reading.words, own.tag.softmax(-1).tolist(), threshold)
        choices = [(start, *choice) for choice in zip(ranges, candidates(reading, ranges, drugs), strict=True)]
        tagged.append(_Tagged(reading, own, drugs, choices))
        start += len(reading.rows)
    every_choice = [choice for post in tagged for choice in post.choices]
    links = iter(network.links(words, every_choice).exp().tolist() if every_choice else ())
    return [_findings(post, [next(links) for _ in post.choices], threshold, given) for post in tagged]


def _findings(post: _Tagged, links: Sequence[Sequence[float]], threshold: float, given: bool) -> Findings:
    reading, words, drugs, choices = post
    scores = [
        score * _is_content(word) for score, word in zip(words.in_reaction().tolist(), reading.words, strict=True)
    ]
    events = []
    for (_, event, options), chances in zip(choices, links, strict=True):
        inside = slice(*event)
        probabilities = dict(zip(STATUSES, words.status[inside].mean(0).softmax(-1).tolist(), strict=True))
        score, status = max(scores[inside]), max(probabilities, key=probabilities.__getitem__)
        if score >= threshold:
            status = ADVERSE
        elif status == ADVERSE and not given:
            continue
        is_other = words.who[inside].mean(0).argmax()
        place, linked = reading.characters(event), _linked(reading, options, chances)
        events.append(
            Event(reading.text_of(event), *place, status, "other" if is_other else "self", linked, score, probabilities)
        )
    drug_spans = tuple(Span(DRUG, (reading.characters(drug),)) for drug in drugs)
    return Findings(reading.post.id, max(scores), drug_spans, tuple(events))


def _tagged(words: Sequence[str], tags: Sequence[Sequence[float]], threshold: float) -> tuple[list[Range], list[Range]]:
    """The drugs and the events. None has punctuation at an edge, or runs over the end of a line."""
    runs: dict[int | None, list[list[int]]] = defaultdict(list)
    previous = None
    for at, (word, tag) in enumerate(zip(words, tags, strict=True)):
        is_event, is_drug = sum(tag[EVENT_BEGINS:]) >= min(threshold, 0.5), sum(tag[DRUG_BEGINS:EVENT_BEGINS]) >= 0.5
        kind = None if not word.strip() else EVENT_BEGINS if is_event else DRUG_BEGINS if is_drug else None
        if kind:
            if kind != previous or tag[kind] > tag[kind + 1]:
                runs[kind].append([])
            runs[kind][-1] += [at] * (_is_content(word) if is_event else word[0].isalnum())
        previous = kind
    drugs, events = ([(run[0], run[-1] + 1) for run in runs[kind] if run] for kind in (DRUG_BEGINS, EVENT_BEGINS))
    return drugs, events


def _is_content(word: str) -> bool:
    return word[:1].isalnum() and not NEVER_AT_AN_EDGE.fullmatch(word)


def _given(reading: Reading) -> tuple[list[Range], list[Range]]:
    spans = [(words, span.label) for span in reading.post.spans if range(*(words := reading.words_of(span)))]
    return sorted(words for words, label in spans if label == DRUG), [words for words, label in spans if label != DRUG]


def _linked(reading: Reading, options: Sequence[Candidate], chances: Sequence[float]) -> tuple[str, ...]:
    """Mentions that are spelt alike pool their probability. The empty name stands for no drug."""
    totals: dict[str, float] = defaultdict(float)
    spelling: dict[str, str] = {}
    for (drug, _), chance in zip(options, chances, strict=False):
        name = reading.text_of(drug) if range(*drug) else ""
        totals[spelling.setdefault(plain_form(name), name)] += chance
    best = max(totals, key=totals.__getitem__)
    if not best:
        return ()
    likely = [name for name, total in totals.items() if name and total >= SECOND_DRUG * totals[best]]
    # A mention that ties with the column is mostly another name for it, such as "this statin".
    return (best,) if reading.post.drug in likely else tuple(likely)
