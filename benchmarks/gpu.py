"""Time a CUDA card's work beside transformers and peft, on the same models and posts in one run.

    python benchmarks/gpu.py [prompting] [training] [labelling] [--llm ID] [--backbone ID] [--encoder ID]

Loading and a warm-up are not timed. Where a peer's batch size is free, it gets the fastest of several.
Prints a Markdown table, with the most memory that each side's tensors took.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import llm as prompting
import numpy as np
import torch
import training
import transformers
from torch.optim.optimizer import register_optimizer_step_post_hook

from healthposts import Post, load_corpus, open_llm
from healthposts.llm.local import ChatFormat, loading
from healthposts.methods import EncoderClassifier
from healthposts.torch_support.device import best_device, gpu_name, release_memory
from healthposts.torch_support.hub import quiet_transformers

BATCH_SIZES = (64, 256)
WARM_UP_STEPS = 4


class Timing(NamedTuple):
    posts_a_second: float
    gigabytes: float
    result: Any = None


def timed(work: Callable[[], Any], posts: int) -> Timing:
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    started, result = time.perf_counter(), work()
    torch.cuda.synchronize()
    return Timing(posts / (time.perf_counter() - started), torch.cuda.max_memory_allocated() / 1e9, result)


def print_row(work: str, peer: str, theirs: Timing, ours: Timing) -> None:
    speeds = f"{theirs.posts_a_second:,.0f} | {ours.posts_a_second:,.0f} | {ours[0] / theirs[0]:.1f}"
    print(f"| {work} | {peer} | {speeds} | {theirs.gigabytes:.1f} | {ours.gigabytes:.1f} |", flush=True)


def numbered_posts(count: int) -> list[Post]:
    """The sample, over again if need be. No two texts are the same."""
    posts = enumerate(islice(cycle(load_corpus("sample_adr")), count))
    return [Post(str(number), f"{post.text} ({number})", post.label, post.spans) for number, post in posts]


class Peer(prompting.Peer):
    """It gets our token ids, which leave out a thinking model's instructions to think."""

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self.ids = ChatFormat(self.tokenizer).prompt_ids


def time_prompting(options: argparse.Namespace) -> None:
    peer, llm = Peer(options.llm), open_llm(f"hf:{options.llm}", cache=False)
    *examples, _ = prompting.workloads(peer, 0)[0].chats[0]
    texts, turn = [post.text for post in numbered_posts(options.posts)], prompting.turn
    prompts = {
        "five-shot": [[*examples, turn("user", text)] for text in texts],
        "zero-shot": [[turn("user", f"{text}\n{prompting.INSTRUCTION}")] for text in texts],
    }
    calls = {
        "choose": partial(llm.choose, labels=["Yes", "No"]),
        "generate": partial(llm.generate, max_new_tokens=prompting.NEW_TOKENS),
    }
    best = {}
    peer.generate(prompts["five-shot"][:8])
    for kind, chats in prompts.items():
        for call in calls:
            trials = {}
            for peer.batch_size in BATCH_SIZES:
                some = chats[: 2 * peer.batch_size]
                trials[peer.batch_size] = timed(partial(getattr(peer, call), some), len(some))
            peer.batch_size = max(trials, key=lambda size: trials[size].posts_a_second)
            best[kind, call] = peer.batch_size, timed(partial(getattr(peer, call), chats), len(chats))
    del peer
    release_memory()
    calls["generate"](prompts["five-shot"][:8])
    for (kind, call), (size, theirs) in best.items():
        calls[call](prompts[kind][:128])
        ours = timed(partial(calls[call], prompts[kind]), len(texts))
        if call == "choose":
            assert np.abs(ours.result[:, 0] - theirs.result).mean() < 0.05, "The two sides' scores differ."
        elif early := sum(reply.completion_tokens < prompting.NEW_TOKENS for reply in ours.result):
            kind += f" ({early} replies ended early)"
        print_row(f"`{call}`, {kind}", f"transformers, batch {size}", theirs, ours)
    loading.unload()


def timed_steps(train: Callable[[Sequence[Post]], float], steps: int, batch_size: int) -> Timing:
    posts, times = numbered_posts((WARM_UP_STEPS + steps) * batch_size), []

    def after_step(*_: object) -> None:
        if len(times) + 1 in (WARM_UP_STEPS, WARM_UP_STEPS + steps):
            torch.cuda.synchronize()
        times.append(time.perf_counter())

    release_memory()
    with register_optimizer_step_post_hook(after_step):
        whole = timed(partial(train, posts), len(posts))
    return whole._replace(posts_a_second=steps * batch_size / (times[-1] - times[WARM_UP_STEPS - 1]))


def time_training(options: argparse.Namespace) -> None:
    training.ENCODER.model = training.TAGGER.model = options.encoder
    training.QLORA.backbone, training.QLORA.batch_size = options.backbone, 16
    contests = (
        ("Training a classifier", training.ENCODER, "Trainer", partial(training.peer_encoder, "group_by_length"), 4),
        ("Training a tagger", training.TAGGER, "Trainer", partial(training.peer_tagger, "group_by_length"), 4),
        ("QLoRA", training.QLORA, "Trainer, peft and bitsandbytes", training.peer_qlora, 1),
    )
    for work, method, name, peer, length in contests:
        sides = (peer, partial(training.ours, method))
        print_row(work, name, *(timed_steps(side, length * options.steps, method.batch_size) for side in sides))


def time_labelling(options: argparse.Namespace) -> None:
    posts = numbered_posts(8 * options.posts)
    # The pipeline does not sort its texts, so it is given them by length.
    texts = sorted((post.text for post in posts), key=len)
    release_memory()
    pipeline = transformers.pipeline("text-classification", options.encoder, dtype=torch.float32, device=best_device())
    pipeline(texts[:256], batch_size=64)
    trials = {size: timed(partial(pipeline, texts, batch_size=size), len(texts)) for size in BATCH_SIZES}
    size = max(trials, key=lambda size: trials[size].posts_a_second)
    del pipeline
    model = EncoderClassifier(model=options.encoder, epochs=1, min_steps=0).fit(posts[:64], posts[:256])
    release_memory()
    ours = timed(partial(model.predict, posts), len(posts))
    print_row("Labelling with a classifier", f"pipeline, batch {size}", trials[size], ours)


def main() -> None:
    parts = {"prompting": time_prompting, "training": time_training, "labelling": time_labelling}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)} (default: all)")
    parser.add_argument("--llm", default="HuggingFaceTB/SmolLM3-3B", help="the chat model to prompt")
    parser.add_argument("--backbone", default="Qwen/Qwen2.5-7B", help="the model for QLoRA")
    parser.add_argument("--encoder", default="FacebookAI/roberta-large")
    parser.add_argument("--posts", type=int, default=512, help="posts to prompt with; eight times as many are labelled")
    parser.add_argument("--steps", type=int, default=16, help="steps of QLoRA; an encoder takes four times as many")
    options = parser.parse_args()
    print(f"{gpu_name()}, torch {torch.__version__}, transformers {transformers.__version__}\n")
    print("| Work | Peer | Its posts a second | Ours | Ratio | Its GB | Ours |\n|---|---|--:|--:|--:|--:|--:|")
    with quiet_transformers():
        for part in options.parts or parts:
            parts[part](options)


if __name__ == "__main__":
    main()
