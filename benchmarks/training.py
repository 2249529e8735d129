"""Time fine-tuning beside transformers' Trainer, on the same model, posts and settings in one run.

    python benchmarks/training.py [--corpus cadec]

Both sides load their model, tokenize and train for an epoch, in bf16 where the hardware has it.
Prints a Markdown table.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import peft
import torch
import transformers

from healthposts import Post, load_corpus
from healthposts.data.splits import sample_posts
from healthposts.device import best_device, training_precision
from healthposts.hub import quiet_transformers
from healthposts.llm.local import ChatFormat
from healthposts.methods import EncoderClassifier, TunedLlm
from healthposts.methods.base import Schedule

BF16 = training_precision(best_device()) == torch.bfloat16
ENCODER = EncoderClassifier(epochs=1, batch_size=32)
QLORA = TunedLlm(epochs=1, batch_size=8, learning_rate=1e-3)


def ours(method: EncoderClassifier | TunedLlm, posts: Sequence[Post]) -> float:
    """It also predicts one development post, which the peer is spared."""
    return float(method.model_copy().fit(posts, posts[:1]).details["history"][0]["loss"])


def trainer(model: Any, rows: list[Any], collator: Any, schedule: Schedule, sampling: str = "random") -> float:
    with TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=1,
            per_device_train_batch_size=schedule.batch_size,
            learning_rate=schedule.learning_rate,
            warmup_steps=0.1,
            train_sampling_strategy=sampling,
            bf16=BF16,
            use_cpu=best_device().type == "cpu",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        loop = transformers.Trainer(model, arguments, collator, rows)
        loop.remove_callback(transformers.PrinterCallback)
        return float(loop.train().training_loss)


def peer_encoder(sampling: str, posts: Sequence[Post]) -> float:
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER.model)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER.model)
    rows = [
        {**tokenizer(post.text, truncation=True, max_length=ENCODER.max_tokens), "label": int(post.label == "Yes")}
        for post in posts
    ]
    return trainer(model, rows, transformers.DataCollatorWithPadding(tokenizer), ENCODER, sampling)


def peer_qlora(posts: Sequence[Post]) -> float:
    """The usual recipe, without its gradient checkpointing, which so small a model does not need."""
    dtype, tokenizer = (
        torch.bfloat16 if BF16 else torch.float32,
        transformers.AutoTokenizer.from_pretrained(QLORA.backbone),
    )
    nf4 = transformers.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)
    model = transformers.AutoModelForCausalLM.from_pretrained(QLORA.backbone, quantization_config=nf4, dtype=dtype)
    model = peft.prepare_model_for_kbit_training(model, use_gradient_checkpointing=False)
    settings = {"r": QLORA.rank, "lora_alpha": QLORA.alpha, "lora_dropout": QLORA.dropout}
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear", **settings))
    chat, rows = ChatFormat(tokenizer), []
    for post in posts:
        prompt = chat.prompt_ids(QLORA.prompt_for(post))
        answer = [*chat.answer_ids(QLORA.answer_for(post)), chat.end_id]
        rows.append({"input_ids": prompt + answer, "labels": [-100] * len(prompt) + answer})
    return trainer(model, rows, transformers.DataCollatorForSeq2Seq(tokenizer), QLORA, "group_by_length")


def timed(train: Callable[[Sequence[Post]], float], posts: Sequence[Post]) -> tuple[float, float]:
    """Posts a second and the mean loss, after a short run that pays for imports."""
    with quiet_transformers():
        train(sample_posts(posts, 4, 0))
        started = time.perf_counter()
        loss = train(posts)
    return len(posts) / (time.perf_counter() - started), loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="sample_adr", help="a catalogue name, or a file of Yes and No posts")
    corpus = load_corpus(parser.parse_args().corpus)
    encoder_peers = {
        "Trainer": partial(peer_encoder, "random"),
        "Trainer, grouped by length": partial(peer_encoder, "group_by_length"),
    }
    print("| Model | Posts | Peer | Its posts a second | Ours | Ratio | Its mean loss | Ours |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for method, size, peers in ((ENCODER, 2000, encoder_peers), (QLORA, 200, {"peft and bitsandbytes": peer_qlora})):
        posts = sample_posts(corpus, size, 0)
        speed, loss = timed(partial(ours, method), posts)
        for name, peer in peers.items():
            its_speed, its_loss = timed(peer, posts)
            figures = f"{its_speed:.1f} | {speed:.1f} | {speed / its_speed:.1f} | {its_loss:.3f} | {loss:.3f}"
            print(f"| {method.pretrained} | {len(posts):,} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
