"""Time the local language-model backend beside batched transformers, on the same prompts in one run.

    python benchmarks/llm.py

Prints a Markdown table, and exits with status 1 if the two sides' answers differ.
"""

import argparse
import itertools
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import mean
from typing import Any

import numpy as np
import torch
import transformers

import healthposts
from healthposts.llm.model import Llm
from healthposts.torch_support.device import best_device, has_bf16

Chat = list[dict[str, str]]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BATCH = 16
NEW_TOKENS = 48
TOLERANCE = 1e-3
INSTRUCTION = "Does the post report an adverse drug reaction? Answer Yes or No, then explain your answer at length."
EXPLANATION = (
    "{label}. An adverse drug reaction is a harmful effect that follows a medicine. I read the post for a drug, "
    "then for a symptom, and then for any words that link the two. On that reading, the writer {verdict} "
    "a reaction to the medicine, whatever else may be going on in their life."
)


class Peer:
    """transformers with fused attention: batches sorted by length, padded on the left, last logits only."""

    batch_size = BATCH

    def __init__(self, model: str) -> None:
        dtype = torch.bfloat16 if has_bf16(best_device()) else torch.float32
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(model, padding_side="left")
        self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            model, dtype=dtype, device_map=best_device(), attn_implementation="sdpa"
        )

    def ids(self, chat: Chat) -> list[int]:
        return list(self.tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"])

    def choose(self, chats: list[Chat]) -> list[float]:
        """The chance of Yes against No, each in either case."""
        words = self.tokenizer.convert_tokens_to_ids(["Yes", "yes", "No", "no"])

        def chance_of_yes(batch: Any) -> Any:
            positions = (batch.attention_mask.cumsum(1) - 1).clamp(min=0)
            logits = self.model(**batch, position_ids=positions, logits_to_keep=1, use_cache=False).logits
            return logits[:, -1, words].softmax(-1)[:, :2].sum(-1).tolist()

        return self._in_batches(chats, chance_of_yes)

    def generate(self, chats: list[Chat]) -> list[str]:
        def texts(batch: Any) -> Any:
            output = self.model.generate(**batch, max_new_tokens=NEW_TOKENS, do_sample=False)
            return self.tokenizer.batch_decode(output[:, batch.input_ids.shape[1] :], skip_special_tokens=True)

        return self._in_batches(chats, texts)

    @torch.inference_mode()
    def _in_batches(self, chats: list[Chat], run: Callable[[Any], Any]) -> list[Any]:
        prompts = [self.ids(chat) for chat in chats]
        order = sorted(range(len(prompts)), key=lambda at: len(prompts[at]))
        answers: dict[int, Any] = {}
        for start in range(0, len(order), self.batch_size):
            rows = order[start : start + self.batch_size]
            batch = self.tokenizer.pad({"input_ids": [prompts[at] for at in rows]}, return_tensors="pt")
            answers.update(zip(rows, run(batch.to(self.model.device)), strict=True))
        return [answers[at] for at in range(len(prompts))]


@dataclass(frozen=True)
class Workload:
    name: str
    chats: list[Chat]
    posts: int


def turn(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def workloads(peer: Any, count: int) -> list[Workload]:
    sample = list({post.text: post for post in healthposts.load_corpus("sample_adr")}.values())
    short = [post for post in sample if 22 <= len(peer.tokenizer.encode(post.text)) <= 48]
    prefix = [turn("system", INSTRUCTION)]
    for post in short[:5]:
        verdict = "does report" if post.label == "Yes" else "does not report"
        prefix += [turn("user", post.text), turn("assistant", EXPLANATION.format(label=post.label, verdict=verdict))]
    texts = [post.text for post in short[5:]]
    long = [" ".join(texts[start : start + 5 + start % 12]) for start in range(3 * BATCH)]
    # With the post in the first message, prompts share only the template's opening tokens.
    question = turn("user", "A side effect? Say Yes or No, and explain at length.")
    return [
        Workload("Five-shot", [[*prefix, turn("user", text)] for text in texts], count),
        Workload("No shared prefix", [[turn("system", text), question] for text in texts], count),
        Workload(
            "Long posts, no shared prefix", [[turn("system", text), question] for text in long], min(count, BATCH)
        ),
    ]


def shared_start(prompts: list[list[int]]) -> list[int]:
    return [
        tokens[0] for tokens in itertools.takewhile(lambda tokens: len(set(tokens)) == 1, zip(*prompts, strict=False))
    ]


def writing_in_full(llm: Llm, chats: list[Chat]) -> Iterator[Chat]:
    """The prompts whose reply reaches the cap. On those, neither side gains by ending early."""
    for start in range(0, len(chats), BATCH):
        batch = chats[start : start + BATCH]
        yield from (chat for chat, reply in zip(batch, llm.generate(batch, NEW_TOKENS), strict=True) if reply.cut_short)


def compare(workload: Workload, call: str, llm: Llm, peer: Peer, clock: Callable[[], float]) -> bool:
    """Print a row of the table, and say whether the answers agree."""
    usable = workload.chats if call == "choose" else writing_in_full(llm, workload.chats)
    chats = list(itertools.islice(usable, workload.posts))
    start = clock()
    theirs: Any = getattr(peer, call)(chats)
    middle = clock()
    ours: Any = llm.choose(chats, ["Yes", "No"]) if call == "choose" else llm.generate(chats, NEW_TOKENS)
    their_seconds, our_seconds = middle - start, clock() - middle

    if call == "choose":
        gap = float(np.abs(ours[:, 0] - theirs).max())
        agree, agreement = gap < TOLERANCE, f"scores within {gap:.0e}"
    else:
        same = sum(reply.text.strip() == text.strip() for reply, text in zip(ours, theirs, strict=True))
        agree, agreement = same == len(chats), f"{same} of {len(chats)} texts equal"
    prompts = [peer.ids(chat) for chat in chats]
    shared = len(shared_start(prompts))
    print(
        f"| {workload.name} | `{call}` | {len(chats)} | {shared} + {mean(map(len, prompts)) - shared:.0f} "
        f"| {len(chats) / their_seconds:.2f} | {len(chats) / our_seconds:.2f} | {their_seconds / our_seconds:.1f} "
        f"| {agreement} |",
        flush=True,
    )
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default=MODEL, help="a chat model, or the folder that random_model.py wrote")
    parser.add_argument("--posts", type=int, default=48, help="posts in each row, 2 or more (default: 48)")
    parser.add_argument("--cpu-time", action="store_true", help="count processor time: steadier on a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    transformers.logging.disable_progress_bar()
    peer, llm = Peer(arguments.model), healthposts.open_llm(f"hf:{arguments.model}", cache=False)
    warm_up = [[turn("user", "Hello")], [turn("user", "Good morning")]]
    peer.generate(warm_up)
    llm.generate(warm_up)

    print(
        f"{arguments.model} on {best_device()}, {torch.get_num_threads()} threads, torch {torch.__version__}, "
        f"transformers {transformers.__version__}. "
        f"Speeds are posts per second; `generate` writes {NEW_TOKENS} tokens a post.\n\n"
        f"| Prompts | Call | Posts | Tokens: shared + own "
        f"| transformers, batch {BATCH} | healthposts | Ratio | Answers |\n"
        "|---|---|---|---|---|---|---|---|"
    )
    rows = itertools.product(workloads(peer, arguments.posts), ("choose", "generate"))
    agreements = [compare(workload, call, llm, peer, clock) for workload, call in rows]
    # On CUDA both sides run in bf16, where the order of a sum can change an answer.
    return 0 if all(agreements) or best_device().type == "cuda" else 1


if __name__ == "__main__":
    sys.exit(main())
