"""Time labelling a CSV file with an encoder, beside transformers' pipeline and ONNX Runtime, in one run.

    pip install onnx onnxruntime
    python benchmarks/encoder.py [--corpus cadec] [--long-corpus rhmd] [--posts 10000]

All sides load the same fine-tuned weights, read the file, and write a label and a score for each row. Imports are not
timed. Each peer gets the batch size that was fastest on a trial of the same posts. The last row of each size is
a distilled MiniLM of half the depth, trained for twice the epochs, beside the same run of ONNX Runtime.
"""

import argparse
import csv
import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from tokenizers import Tokenizer

from healthposts import Post, label_file, load_corpus, load_model, score_labels
from healthposts.data.splits import make_split, sample_posts
from healthposts.methods import EncoderClassifier
from healthposts.torch_support.hub import quiet_transformers

BATCH_SIZES = (1, 4, 8, 16, 32, 64)
TRIAL_WORDS = 4_000
WINDOW = 256
SHALLOW = "sentence-transformers/paraphrase-MiniLM-L3-v2"
Labeller = Callable[[Path, Path], object]


class Classifier(transformers.BertPreTrainedModel):
    """The saved encoder and its head, as one module for the peers."""

    def __init__(self, folder: Path) -> None:
        encoder = transformers.AutoModel.from_pretrained(folder)
        super().__init__(encoder.config)
        self.bert, self.head = encoder, torch.nn.Linear(encoder.config.hidden_size, 2)
        self.head.load_state_dict(load_file(folder / "head.safetensors"))
        self.config.id2label = {0: "No", 1: "Yes"}
        self.eval()

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: Any) -> dict[str, torch.Tensor]:
        states = self.bert(input_ids, attention_mask[:, None, None].bool()).last_hidden_state
        # The mean leaves out the first and last token of each row.
        words = (attention_mask[:, 1:-1] * attention_mask[:, 2:])[..., None]
        return {"logits": self.head((states[:, 1:-1] * words).sum(1) / words.sum(1).clamp(min=1))}


def export_int8(folder: Path) -> None:
    ids, names = torch.ones(2, 8, dtype=torch.long), ["input_ids", "attention_mask"]
    axes = {name: {0: "rows", 1: "tokens"} for name in names}
    torch.onnx.export(
        Classifier(folder),
        (ids, ids.clone()),
        folder.with_suffix(".fp32"),
        input_names=names,
        dynamic_axes=axes,
        dynamo=False,
    )
    quantize_dynamic(folder.with_suffix(".fp32"), folder.with_suffix(".onnx"))


def by_pipeline(folder: Path, batch_size: int, texts: list[str]) -> list[tuple[str, float]]:
    classify = transformers.pipeline("text-classification", Classifier(folder), tokenizer=str(folder))
    return [(said["label"], said["score"]) for said in classify(texts, batch_size=batch_size, truncation=True)]


def by_onnx(folder: Path, batch_size: int, texts: list[str]) -> list[tuple[str, float]]:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(folder.with_suffix(".onnx"), options)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(WINDOW)
    rows = [each.ids for each in tokenizer.encode_batch_fast(texts)]
    order, margins = np.argsort([len(row) for row in rows]), np.empty(len(rows))
    for start in range(0, len(rows), batch_size):
        batch = order[start : start + batch_size]
        ids = np.array([rows[at] + [0] * (len(rows[batch[-1]]) - len(rows[at])) for at in batch])
        (logits,) = session.run(None, {"input_ids": ids, "attention_mask": (ids > 0).astype(np.int64)})
        margins[batch] = logits[:, 1] - logits[:, 0]
    return [("Yes" if margin > 0 else "No", 1 / (1 + np.exp(-margin))) for margin in margins]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def at_best_batch_size(peer: Callable[..., Any], folder: Path, texts: list[str]) -> tuple[int, Labeller]:
    trial = texts[: max(1, TRIAL_WORDS * len(texts) // sum(len(text.split()) for text in texts))]
    size = min(BATCH_SIZES, key=lambda size: seconds_of(peer, folder, size, trial))

    def label(source: Path, out: Path) -> None:
        rows = read_rows(source)
        answers = peer(folder, size, [row["text"] for row in rows])
        write_rows(out, [row | {"label": a, "score": b} for row, (a, b) in zip(rows, answers, strict=True)])

    return size, label


def compare(name: str, posts: Sequence[Post], folder: Path) -> None:
    texts, source = [post.text for post in posts], folder.with_suffix(".csv")
    write_rows(source, [{"id": number, "text": text} for number, text in enumerate(texts)])
    theirs, ours = folder.with_name("theirs.csv"), folder.with_name("ours.csv")
    contests = {
        "pipeline": (by_pipeline, [("full", folder)]),
        "ONNX Runtime": (by_onnx, [("int8", folder), ("int8", folder.with_name("3 layers"))]),
    }
    for rival, (peer, entries) in contests.items():
        size, label = at_best_batch_size(peer, folder, texts)
        slow = seconds_of(label, source, theirs)
        for precision, model in entries:
            fast = seconds_of(partial(label_file, precision=precision, overwrite=True), source, model, ours)
            same = np.mean([a["label"] == b["label"] for a, b in zip(read_rows(theirs), read_rows(ours), strict=True)])
            speeds = f"{len(posts) / slow:.0f} | {len(posts) / fast:.0f} | {slow / fast:.1f}"
            sides = f"{model.name}, {precision} | {rival}, batch {size}"
            print(f"| {len(posts):,} {name} | {sides} | {speeds} | {same:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", default="sample_adr", help="short posts with Yes and No labels")
    parser.add_argument("--long-corpus", help="adds a row for its posts of 100 to 170 words")
    parser.add_argument("--posts", type=int, default=10_000, help="short posts in the large file")
    options = parser.parse_args()
    corpus = load_corpus(options.corpus)
    # The pipeline would list every class that it knows, each time that it meets ours.
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    fold = make_split(corpus, folds=1, seed=0).folds[0]
    with TemporaryDirectory() as scratch, quiet_transformers():
        os.environ["HEALTHPOSTS_CACHE"], folder = scratch, Path(scratch, "6 layers")
        settings = {folder: {"epochs": 1}, folder.with_name("3 layers"): {"epochs": 2, "model": SHALLOW}}
        for place, own in settings.items():
            model = EncoderClassifier(min_steps=40, max_tokens=WINDOW, **own).fit(fold.train, fold.dev[:200])
            # The peers read each post whole, and so must we.
            model.details["sentences"] = False
            model.save(place)
        export_int8(folder)
        print("| Posts | Our model | Peer | Its posts a second | Ours | Ratio | Same label |")
        print("|---|---|---|--:|--:|--:|--:|")
        for count in (10, options.posts):
            compare("short", list(islice(cycle(sample_posts(corpus, count, 0)), count)), folder)
        if options.long_corpus:
            long = [post for post in load_corpus(options.long_corpus) if 100 <= len(post.text.split()) <= 170]
            compare("long", long[: options.posts // 20], folder)
        for place, precision in product(settings, ("full", "int8")):
            score = score_labels(fold.test, load_model(place, precision).predict(fold.test))
            print(f"\n{place.name}, {precision}, on {len(fold.test):,} test posts: {score}")


if __name__ == "__main__":
    main()
