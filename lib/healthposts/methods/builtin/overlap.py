"""Check that the corpus copies no real post: `python -m healthposts.methods.builtin.overlap`."""

import re
import sys
from collections.abc import Iterable, Iterator

from healthposts.data import CATALOGUE
from healthposts.methods.builtin.corpus import read_corpus
from healthposts.posts import Post

# Shorter runs, such as "I have been taking it for two", are everyone's.
PHRASE_WORDS = 8


def sharing_a_phrase(ours: Iterable[Post], theirs: Iterable[Post]) -> set[str]:
    """The ids of our posts that have `PHRASE_WORDS` words in a row in common with one of theirs."""
    owners: dict[tuple[str, ...], set[str]] = {}
    for post in ours:
        for phrase in _phrases(post.text):
            owners.setdefault(phrase, set()).add(post.id)
    return {id for post in theirs for phrase in _phrases(post.text) for id in owners.get(phrase, ())}


def check() -> dict[str, set[str]]:
    """For each real corpus that is at hand, the posts of ours that share a phrase with it."""
    ours = read_corpus()
    real = [corpus for corpus in CATALOGUE.values() if not (corpus.sample or corpus.masked or corpus.needs)]
    return {corpus.name: sharing_a_phrase(ours, corpus.load()) for corpus in real if corpus.status() == "at hand"}


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"\w+", re.sub("['’]", "", text.casefold()))
    return zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False)


if __name__ == "__main__":
    shared = check()
    for name, ids in shared.items():
        print(f"{name}: {', '.join(sorted(ids)) or 'no shared phrase'}")
    sys.exit(any(shared.values()) if shared else "No real corpus is at hand, so nothing was checked.")
