"""How long coding takes, and how often it gives a code to phrases of several kinds. It needs cadec and twimed."""

import argparse
import random
import time

import healthposts as hp
from healthposts.coding import open_coder
from healthposts.studies.your_posts.coding_scores import score_coding
from healthposts.studies.your_posts.twimed_relations import read_tweets


def timed(what, work):
    started = time.perf_counter()
    work()
    print(f"{what}: {time.perf_counter() - started:.2f} s")


def marked(posts, label):
    return [span.text_in(post.text) for post in posts for span in post.spans if span.label == label]


def unmarked_phrases(posts, count):
    """Three words in a row, from sentences in which the annotators marked nothing."""
    rng = random.Random(0)
    sentences = [words for post in posts if not post.spans and len(words := post.text.split()) > 3]
    return [" ".join(words[(at := rng.randrange(len(words) - 2)) : at + 3]) for words in rng.sample(sentences, count)]


def speed(cadec):
    timed("Opening HPO, and a known wording", lambda: hp.code_reactions(["couldn't sleep"]))
    timed("The first phrase that goes by meaning", lambda: hp.code_reactions(["hair coming out in handfuls"]))
    timed("The next", lambda: hp.code_reactions(["my blood pressure shot up"]))
    phrases = sorted(set(marked(cadec, "ADR")))[::3]
    timed(f"{len(phrases):,} distinct reactions", lambda: hp.code_reactions(phrases))


def coverage(cadec):
    kinds = {
        "cadec's reactions": marked(cadec, "ADR"),
        "twimed's reactions": [
            relation.event.text_in(tweet.post.text)
            for tweet in read_tweets(hp.load_corpus("twimed"))
            for relation in tweet.relations
            if relation.adverse and relation.event
        ],
        "cadec's drugs": marked(cadec, "DRUG"),
        "unmarked phrases of cadec": unmarked_phrases(cadec, 1_000),
    }
    for kind, phrases in kinds.items():
        print(f"{kind}: {sum(map(bool, open_coder().code(phrases))) / len(phrases):.1%} of {len(phrases):,} get a code")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "coverage", "accuracy"])
    measure = parser.parse_args().measure
    if measure == "accuracy":
        print(score_coding().to_string())
    else:
        {"speed": speed, "coverage": coverage}[measure](hp.load_corpus("cadec"))
