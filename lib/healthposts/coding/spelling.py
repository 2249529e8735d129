"""Misspelt words put right, where they are near a word that names a common reaction."""

import functools
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from healthposts.prompting.embeddings import EMBEDDER
from healthposts.torch_support.hub import model_file


class Speller:
    """A word is left alone if it is `known` or ordinary English, so that "waiting" does not become "wasting"."""

    def __init__(self, targets: Iterable[str], known: Iterable[str]) -> None:
        self._targets, self._known = set(targets), set(known)
        self._by_initial = defaultdict(list)
        for word in sorted(self._targets):
            self._by_initial[word[0]].append(word)

    def respelt(self, phrase: str) -> str:
        return " ".join(map(self._corrected, phrase.casefold().split()))

    def _corrected(self, word: str) -> str:
        if len(word) < 5 or not word.isalpha() or word in self._known or word in self._targets or word in _english():
            return word
        for cut in range(3, len(word) - 3):
            if {word[:cut], word[cut:]} <= self._targets:
                return f"{word[:cut]} {word[cut:]}"
        edits = 1 if len(word) < 7 else 2
        near = process.extractOne(word, self._by_initial[word[0]], scorer=OSA.distance, score_cutoff=edits)
        return near[0] if near else word


@functools.cache
def _english() -> frozenset[str]:
    """The embedder's tokenizer has a token for each of the commonest words."""
    return frozenset(model_file(EMBEDDER, "vocab.txt").read_text(encoding="utf-8").split())
