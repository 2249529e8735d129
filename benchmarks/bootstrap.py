"""Time a score's bootstrap intervals beside a scikit-learn loop, in one run.

    python benchmarks/bootstrap.py

The loop draws 1,000 samples. Ours draws its usual 2,000, and also finds which posts are linked.
"""

import gc
import time

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from healthposts import Post, Prediction, score_labels

LOOP_SAMPLES = 1_000


def main() -> None:
    print(
        "| Posts | scikit-learn loop, s | healthposts, s | Ratio | Its F1 interval | Ours |\n|--:|--:|--:|--:|---|---|"
    )
    for size in (300, 10_000):
        chance = np.random.default_rng(0)
        gold = chance.random(size) < 0.3
        said = gold ^ (chance.random(size) < 0.1)
        posts = [Post(str(n), f"post {n}", "Yes" if yes else "No") for n, yes in enumerate(gold)]
        predictions = [Prediction(str(n), "Yes" if yes else "No") for n, yes in enumerate(said)]
        score_labels(posts[:9], predictions[:9]).intervals()
        # Or a collection that is due from making the posts may land on either side.
        gc.collect()

        started = time.perf_counter()
        draws = (chance.integers(size, size=size) for _ in range(LOOP_SAMPLES))
        f1 = [precision_recall_fscore_support(gold[rows], said[rows], average="binary")[2] for rows in draws]
        theirs, middle = np.percentile(f1, [2.5, 97.5]), time.perf_counter()
        ours = score_labels(posts, predictions).intervals()["f1"]
        slow, fast = middle - started, time.perf_counter() - middle
        intervals = " | ".join(f"{low:.3f} to {high:.3f}" for low, high in (theirs, ours))
        print(f"| {size:,} | {slow:.2f} | {fast:.4f} | {slow / fast:.0f} | {intervals} |")


if __name__ == "__main__":
    main()
