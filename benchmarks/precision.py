"""What int8 costs an LLM: zero-shot detection at both precisions, each calibrated, on the same test posts.

python benchmarks/precision.py MODEL [--adapter FOLDER] [--corpus cadec]
"""

import argparse
import os
import time
from tempfile import TemporaryDirectory

from healthposts import load_corpus, score_labels
from healthposts.data.splits import make_split
from healthposts.methods import PromptedClassifier
from healthposts.scores import paired_test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="a Hugging Face id or a folder")
    parser.add_argument("--adapter", help="such as runs/cpu/adr_detection/models/plain_tuned/adapter")
    parser.add_argument("--corpus", default="sample_adr")
    options = parser.parse_args()
    # The seed of the studies, so that an adapter of theirs has seen none of these test posts.
    fold, scores = make_split(load_corpus(options.corpus), folds=1, seed=13).folds[0], []
    with TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["HEALTHPOSTS_CACHE"]:
        for precision in ("full", "int8"):
            llm = {"model": f"hf:{options.model}", "adapter": options.adapter, "precision": precision}
            method, started = PromptedClassifier(llm=llm).fit(fold.train, fold.dev), time.perf_counter()
            scores.append(score_labels(fold.test, method.predict(fold.test)))
            print(f"{precision}: {scores[-1]}, {len(fold.test) / (time.perf_counter() - started):.1f} posts a second")
    gap = paired_test(*reversed(scores))
    print(f"int8 changes F1 by {gap.estimate:+.4f} (95% interval {gap.low:+.4f} to {gap.high:+.4f})")


if __name__ == "__main__":
    main()
