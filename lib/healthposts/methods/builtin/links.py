"""The drugs that an event could relate to, and how each lies from it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from healthposts.methods.builtin.passages import Range, Reading

NO_DRUG, COLUMN = (0, 0), (0, 1)
MENTIONS_EACH_SIDE = 8
# Each feature of a place is a number under this.
PLACE_VALUES = 20


class Candidate(NamedTuple):
    """`place` says how many words, other drug mentions and sentence ends lie between the drug and the event."""

    drug: Range
    place: tuple[int, int, int]


def candidates(reading: Reading, events: Sequence[Range], drugs: Sequence[Range]) -> Iterator[list[Candidate]]:
    """For each event: no drug, the drug column, and the nearest of the mentions in `drugs`, which are in order."""
    stops = list(accumulate(word in (".", "!", "?") or word.isspace() for word in reading.words))
    for event in events:
        after = bisect_left(drugs, event)
        found = [Candidate(NO_DRUG, (0, bool(drugs), bool(reading.post.drug)))]
        if reading.post.drug:
            found.append(Candidate(COLUMN, (1, 2 + bool(after), 2)))
        for index in range(max(0, after - MENTIONS_EACH_SIDE), min(len(drugs), after + MENTIONS_EACH_SIDE)):
            drug, follows = drugs[index], index >= after
            (_, start), (end, _) = sorted((drug, event))
            words = max(0, end - start).bit_length()
            between = (words, index - after if follows else after - 1 - index, max(0, stops[end] - stops[start - 1]))
            far, rank, sentences = (4 + 8 * follows + min(count, 7) for count in between)
            found.append(Candidate(drug, (far, rank, sentences)))
        yield found
