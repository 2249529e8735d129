"""Variations on marked posts, so that the model learns from the wording around a name and not from the name alone."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from healthposts.methods.builtin.markup import COLUMN_DRUG, COLUMN_END, MARK, split_column

# How often each variation is made.
EXCERPT, NO_COLUMN, OTHER_COLUMN = 0.45, 0.3, 0.1
DRUG_SWAP, EVENT_SWAP, TYPO, NO_PUNCTUATION = 0.5, 0.2, 0.02, 0.1
# Phrases are swapped within a kind. Those of the other statuses are all possible reactions.
KINDS = {"ind": "condition", "oth": "condition", "ben": "benefit"}
# Neither pattern matches inside a mark.
SENTENCE_GAP = re.compile(r"(?<=[.!?])\s+(?![^{]*\})")
PUNCTUATION = re.compile(r"[,.'](?![^{]*\})")
# A tag is too short, or has its bar before it.
LONG_WORD = re.compile(r"(?<![|\w])[A-Za-z]{5,}")


class Augmenter:
    """Draws replacement names and phrases from the lines that it is given."""

    def __init__(self, lines: Iterable[str], seed: int) -> None:
        self.random = random.Random(seed)
        drugs, events = set[str](), defaultdict[tuple[str, str], set[str]](set)
        for mark in (mark for line in lines for mark in MARK.finditer(line)):
            (drugs if mark["tag"] == "d" else events[_slot(mark)]).add(mark["text"].lower())
        self.drugs = sorted(drugs)
        self.events = {slot: sorted(phrases) for slot, phrases in events.items()}

    def __call__(self, line: str) -> str:
        column, marked = split_column(line)
        if self._chance(EXCERPT):
            sentences = SENTENCE_GAP.split(marked)
            first = self.random.randrange(len(sentences))
            marked = " ".join(sentences[first : first + self.random.choice((1, 1, 1, 2, 3))])
            column = None if self._chance(0.5) else column
        column = None if self._chance(NO_COLUMN) else column
        if column is None and _names_every_drug(marked) and self._chance(OTHER_COLUMN):
            column = self.random.choice(self.drugs)
        names = defaultdict[str, str](lambda: self.random.choice(self.drugs)) if self._chance(DRUG_SWAP) else None

        def swapped(mark: re.Match[str]) -> str:
            text = mark["text"]
            if mark["tag"] == "d":
                text = text if names is None else names[mark["drugs"]]
            elif self._chance(EVENT_SWAP):
                text = self.random.choice(self.events.get(_slot(mark), [text]))
            return "{" + text + mark.string[mark.end("text") : mark.end()]

        marked = LONG_WORD.sub(self._misspelt, MARK.sub(swapped, marked))
        if self._chance(NO_PUNCTUATION):
            marked = PUNCTUATION.sub("", marked)
        return f"{column if names is None else names[COLUMN_DRUG]}{COLUMN_END}{marked}" if column else marked

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _misspelt(self, match: re.Match[str]) -> str:
        word = match[0]
        if not self._chance(TYPO):
            return word
        at = self.random.randrange(1, len(word) - 1)
        pair = word[at : at + 2]
        return word[:at] + self.random.choice((pair[1], pair[::-1], pair[0] + pair, "e" + pair[1])) + word[at + 2 :]


def _names_every_drug(marked: str) -> bool:
    """Whether each event's drug is in the text, so that a drug column is to blame for none."""
    marks = list(MARK.finditer(marked))
    named = {mark["drugs"] for mark in marks if mark["tag"] == "d"} - {COLUMN_DRUG}
    return all(mark["drugs"] in named for mark in marks)


def _slot(mark: re.Match[str]) -> tuple[str, str]:
    """Phrases that follow the same word mostly fit each other's grammar."""
    before = mark.string[: mark.start()].lower().split()[-1:] or ["."]
    return (before[0] if before[0][-1].isalpha() else before[0][-1]), KINDS.get(mark["tag"], "reaction")
