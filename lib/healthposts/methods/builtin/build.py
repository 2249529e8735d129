"""Train the built-in model from its corpus: `python -m healthposts.methods.builtin.build`."""

import argparse
import logging
from pathlib import Path

import torch

from healthposts.methods.base import Schedule
from healthposts.methods.builtin.augment import Augmenter
from healthposts.methods.builtin.corpus import marked_lines, read_corpus
from healthposts.methods.builtin.decoding import find
from healthposts.methods.builtin.deltas import save_deltas
from healthposts.methods.builtin.finder import ENCODER, REVISION, THRESHOLD, WEIGHTS
from healthposts.methods.builtin.learning import learn
from healthposts.methods.builtin.markup import parse
from healthposts.methods.builtin.network import ReactionNetwork
from healthposts.scores import score_spans
from healthposts.storage import fingerprint

PASSES, LEARNING_RATE, BATCH_SIZE = 10, 2e-4, 32


def build(out: Path, passes: int = PASSES, seed: int = 0) -> float:
    """Write the weights, and give the overlap F1 of reactions in the corpus's development posts.

    Every pass sees a new variation of each post, so all passes together are one epoch. A killed run resumes.
    """
    lines, dev = list(marked_lines("train").values()), read_corpus("dev")
    vary = Augmenter(lines, seed)
    varied = [vary(line) for _ in range(passes) for line in lines]
    schedule = Schedule(epochs=1, learning_rate=LEARNING_RATE, batch_size=BATCH_SIZE, seed=seed)
    torch.manual_seed(seed)
    network = ReactionNetwork(ENCODER, REVISION)

    def dev_f1() -> float:
        return score_spans(dev, [found.prediction() for found in find(network, dev, THRESHOLD)], "overlap", "ADR").f1

    name = f"builtin-{fingerprint([varied, schedule.model_dump()])[:32]}"
    details = learn(network, list(map(parse, varied)), [], dev_f1, schedule, name)
    save_deltas(network, ENCODER, REVISION, out)
    return float(details["dev_f1"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train the built-in model from its corpus.")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the file to write (default: the shipped weights)")
    parser.add_argument("--passes", type=int, default=PASSES, help="how many variations of each post to train on")
    parser.add_argument("--seed", type=int, default=0)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("healthposts.progress").setLevel(logging.INFO)
    print(f"Overlap F1 on the development posts: {build(**vars(parser.parse_args())):.3f}")
