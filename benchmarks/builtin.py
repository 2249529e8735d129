"""Sentences a second that the built-in model labels, at full precision and in int8.

    python benchmarks/builtin.py [--corpus cadec] [--sentences 2000]

The same sentences are timed as a post each, and joined into long posts with a drug column. Loading is timed apart.
"""

import argparse
import time
from itertools import batched

import torch

from healthposts import Post, load_corpus
from healthposts.data.sentences import training_sentences
from healthposts.methods import builtin_model

SENTENCES_IN_A_LONG_POST = 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="sample_adr")
    parser.add_argument("--sentences", type=int, default=2000)
    options = parser.parse_args()
    short = training_sentences(load_corpus(options.corpus))[: options.sentences]
    long = [
        Post(part[0].id, " ".join(each.text for each in part), drug="Lipitor")
        for part in batched(short, SENTENCES_IN_A_LONG_POST, strict=False)
    ]
    started = time.perf_counter()
    model = builtin_model()
    print(f"Loading, with the import of transformers: {time.perf_counter() - started:.1f} s")
    words = sum(len(post.text.split()) for post in short) / len(short)
    print(f"{len(short)} sentences of {words:.0f} words on average, {torch.get_num_threads()} threads")
    for precision in ("full", "int8"):
        if precision == "int8":
            model.use_int8()
        model.predict(short[:50])
        for name, posts in (("short", short), ("long", long)):
            started = time.perf_counter()
            model.predict(posts)
            print(f"{precision}, {name} posts: {len(short) / (time.perf_counter() - started):.0f} sentences a second")


if __name__ == "__main__":
    main()
