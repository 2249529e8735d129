"""Time each speed trick: its job with the trick, and with that one trick replaced by the plain way.

    python benchmarks/tricks.py [--corpus cadec]

The two take turns, and the faster of two runs counts. A trick that gains under 10% does not earn its code.
oneDNN is used only with AVX-512, so elsewhere its rows compare like with like.
"""

import argparse
import csv
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch

from healthposts import label_file, load_corpus
from healthposts.data.splits import sample_posts
from healthposts.methods import EncoderClassifier, network, packing
from healthposts.torch_support import linear

PLAIN: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "packing": lambda: patch.object(packing, "PACKABLE", frozenset()),
    "oneDNN": lambda: patch.object(linear, "has_onednn", lambda: False),
    "a batch on each core": lambda: patch.object(network, "side_by_side", map),
}


def seconds(job: Callable[[], object], setting: AbstractContextManager[Any]) -> float:
    with setting:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", default="sample_adr", help="short posts with Yes and No labels")
    corpus = load_corpus(parser.parse_args().corpus)
    posts, encoder = sample_posts(corpus, 320, 0), EncoderClassifier(epochs=1, min_steps=0)
    with TemporaryDirectory() as os.environ["HEALTHPOSTS_CACHE"], TemporaryDirectory() as scratch:

        def labelling(method: Any, rows: int) -> Callable[[], object]:
            folder, source = Path(scratch, method.kind), Path(scratch, f"{rows}.csv")
            method.model_copy().fit(posts, posts[:20]).save(folder)
            with source.open("w", encoding="utf-8", newline="") as file:
                texts = (f"{post.text} {row}" for row, post in enumerate(islice(cycle(corpus), rows)))
                csv.writer(file).writerows([text] for text in ("text", *texts))
            return lambda: label_file(source, folder, Path(scratch, "out.csv"), overwrite=True)

        jobs = {
            "training MiniLM": (
                lambda: encoder.model_copy().fit(posts, posts[:1]),
                ["packing", "oneDNN"],
            ),
            "labelling with MiniLM": (labelling(encoder, 1000), ["packing", "oneDNN", "a batch on each core"]),
        }
        print(f"{torch.get_num_threads()} threads\n\n| Job | Trick | Seconds with | Without | Ratio |")
        print("|---|---|--:|--:|--:|")
        for name, (job, tricks) in jobs.items():
            rounds = [
                [seconds(job, nullcontext()), *(seconds(job, PLAIN[each]()) for each in tricks)] for _ in range(2)
            ]
            fast, *slow = map(min, *rounds, strict=True)
            for trick, without in zip(tricks, slow, strict=True):
                print(f"| {name} | {trick} | {fast:.2f} | {without:.2f} | {without / fast:.2f} |", flush=True)


if __name__ == "__main__":
    main()
