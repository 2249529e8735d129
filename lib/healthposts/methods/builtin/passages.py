"""A post as the encoder reads it: words, in passages of whole sentences, each with its context."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain

from healthposts.data.sentences import sentence_offsets
from healthposts.posts import WORD, Post, Span, encodable

# The corpus has few longer posts, and in a longer passage the network overlooks a lone reaction more often.
PASSAGE_TOKENS, CONTEXT_TOKENS, WORD_TOKENS = 96, 16, 12
# An address or a handle is one word, and so is the break after a line that has no punctuation at its end.
WORDS = re.compile(rf"https?://\S+|www\.\S+|(?<!\w)@\w+|(?<=\w)[ \t\r]*\n|{WORD.pattern}")
PLAIN_QUOTES = str.maketrans("‘’“”`´", "''\"\"''")

# Positions of words in a post, without the end.
Range = tuple[int, int]


@dataclass
class Reading:
    """`rows` has, for each word, the place of its first token among the tokens of all `passages`.

    Word 0 stands for the drug column. It has no offsets of its own, and leads every passage.
    """

    post: Post
    offsets: list[tuple[int, int]]
    passages: list[list[int]] = field(default_factory=list)
    rows: list[int] = field(default_factory=lambda: [0])

    @property
    def words(self) -> list[str]:
        return [self.post.text[start:end] for start, end in self.offsets]

    def characters(self, words: Range) -> tuple[int, int]:
        return self.offsets[words[0]][0], self.offsets[words[1] - 1][1]

    def text_of(self, words: Range) -> str:
        return self.post.text[slice(*self.characters(words))] if words[0] else self.post.drug or ""

    def words_of(self, span: Span) -> Range:
        """Every word from the span's start to its end. There are none if it covers only space."""
        first = bisect_right(self.offsets, span.start, key=lambda word: word[1])
        return first, bisect_left(self.offsets, span.end, key=lambda word: word[0])


def read_words(posts: Sequence[Post], tokenize: Callable[[list[str]], list[list[int]]]) -> list[Reading]:
    readings = [Reading(post, [(0, 0), *(word.span() for word in WORDS.finditer(post.text))]) for post in posts]
    spellings = [[reading.post.drug or "", *reading.words[1:]] for reading in readings]
    distinct = list({":", *chain(*spellings)})
    tokens = dict(zip(distinct, tokenize([_plain(word) for word in distinct]), strict=True))
    for reading, (drug, *words) in zip(readings, spellings, strict=True):
        lead = tokens[drug][:WORD_TOKENS] + 2 * tokens[":"] if drug else []
        _fill(reading, [lead, *(tokens[word][:WORD_TOKENS] for word in words)])
    return readings


def _plain(word: str) -> str:
    if word.startswith(("http://", "https://", "www.")):
        return "http://url"
    return "." if word.isspace() else "@user" if word.startswith("@") else encodable(word.translate(PLAIN_QUOTES))


def _fill(reading: Reading, tokens: list[list[int]]) -> None:
    # An invisible character has no token, and is no word.
    kept = [0, *(word for word in range(1, len(tokens)) if tokens[word])]
    reading.offsets, tokens = [reading.offsets[word] for word in kept], [tokens[word] for word in kept]
    before, done = list(accumulate(map(len, tokens), initial=0)), 0
    for context, first, end in _cuts(reading, before):
        passage = list(chain(tokens[0], *tokens[context:end]))
        reading.rows += [done + len(tokens[0]) + before[word] - before[context] for word in range(first, end)]
        reading.passages.append(passage)
        done += len(passage)


def _cuts(reading: Reading, before: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each passage's first word of context, first word and end. Only a sentence too long for a passage is cut."""
    count, starts = len(reading.offsets), [1]
    if before[-1] - before[1] > PASSAGE_TOKENS:
        sentences = sentence_offsets(encodable(reading.post.text))
        starts += [bisect_left(reading.offsets, (start, start + 1)) for start, _ in sentences]
    starts.append(count)
    first = 1
    while first < count:
        furthest = bisect_right(before, before[first] + PASSAGE_TOKENS) - 1
        sentence_end = starts[bisect_right(starts, furthest) - 1]
        end = sentence_end if sentence_end > first else furthest
        yield bisect_left(before, before[first] - CONTEXT_TOKENS, lo=1), first, end
        first = end
