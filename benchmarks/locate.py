"""Time the step from phrases to spans beside Gope and Wang's search of every sub-phrase, in one run.

    python benchmarks/locate.py [--corpus sample_adr] [--posts 20] [--long-words 60]

Both sides use the same encoder, in batches sorted by length. The search embeds a post's sub-phrases once for all of its
phrases. Ours is `locate`, and then the bounded matcher for whatever that cannot find.
"""

import argparse
import time
from collections.abc import Callable
from itertools import combinations_with_replacement

from rapidfuzz.distance import Levenshtein

from healthposts import load_corpus, locate
from healthposts.posts import WORD, plain_form
from healthposts.prompting.matcher import PhraseMatcher

MATCHER = PhraseMatcher()
Queries = list[tuple[str, list[str]]]  # a post, and the phrases named for it


def every_sub_phrase(queries: Queries) -> list[str | None]:
    """For each phrase, the words that it is matched to."""
    chosen = []
    for text, phrases in queries:
        words = [word.span() for word in WORD.finditer(text) if any(map(str.isalnum, word[0]))]
        runs = combinations_with_replacement(words, 2)
        spellings = list(dict.fromkeys(plain_form(text[start:end]) for (start, _), (_, end) in runs))
        vectors = MATCHER.embed([*phrases, *spellings])
        for phrase, cosines in zip(phrases, vectors[: len(phrases)] @ vectors[len(phrases) :].T, strict=True):
            passing = [each for each, cosine in zip(spellings, cosines, strict=True) if cosine > MATCHER.threshold]
            chosen.append(min(passing, key=lambda each: Levenshtein.distance(phrase, each), default=None))
    return chosen


def ours(queries: Queries) -> list[str | None]:
    pairs = [(text, phrase) for text, phrases in queries for phrase in phrases]
    located = [[span.fragments[0] for span in locate(text, [phrase])] for text, phrase in pairs]
    matched = iter(MATCHER.match([pair for pair, places in zip(pairs, located, strict=True) if not places]))
    found = [(text, places or next(matched)) for (text, _), places in zip(pairs, located, strict=True)]
    return [plain_form(text[slice(*places[0])]) if places else None for text, places in found]


def timed(search: Callable[[Queries], list[str | None]], queries: Queries) -> tuple[float, list[str | None]]:
    started = time.perf_counter()
    chosen = search(queries)
    return time.perf_counter() - started, chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", default="sample_adr", help="a corpus with ADR spans")
    parser.add_argument("--posts", type=int, default=20, help="short posts, of at most 30 words")
    parser.add_argument("--long-words", type=int, default=60, help="the search's work grows with the cube of this")
    options = parser.parse_args()
    marked = [
        (post.text, phrases)
        for post in load_corpus(options.corpus)
        if (phrases := [plain_form(span.text_in(post.text)) for span in post.spans if span.label == "ADR"])
    ]
    short = [each for each in marked if len(each[0].split()) <= 30][: options.posts]
    long = [min(marked, key=lambda each: abs(len(each[0].split()) - options.long_words))]
    MATCHER.embed(["load the encoder before the clock starts"])
    print("| Posts | Phrases | Every sub-phrase, s | healthposts, s | Ratio | Same answer |\n|---|---|--:|--:|--:|--:|")
    for name, copied in ((f"{len(short)} short", short), (f"1 of {len(long[0][0].split())} words", long)):
        borrowed = [(text, others) for (text, _), (_, others) in zip(copied, reversed(marked), strict=False)]
        for kind, queries in (("copied from the post", copied), ("from another post", borrowed)):
            (slow, theirs), (fast, own) = timed(every_sub_phrase, queries), timed(ours, queries)
            same = f"{sum(a == b for a, b in zip(theirs, own, strict=True))} of {len(own)}"
            print(f"| {name} | {kind} | {slow:.2f} | {fast:.4f} | {slow / fast:,.0f} | {same} |", flush=True)


if __name__ == "__main__":
    main()
