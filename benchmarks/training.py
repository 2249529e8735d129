"""Time fine-tuning beside transformers' Trainer, on the same model, posts and settings in one run.

    python benchmarks/training.py [--corpus cadec] [--model BACKBONE]

Both sides load their model, tokenize and train for an epoch, in bf16 where the hardware has it.
Prints a Markdown table.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from tempfile import TemporaryDirectory
from typing import Any

import peft
import torch
import transformers

from healthposts import Post, load_corpus
from healthposts.data.splits import sample_posts
from healthposts.llm.local import ChatFormat
from healthposts.llm.local.loading import is_large
from healthposts.methods import EncoderClassifier, EncoderTagger, TunedLlm
from healthposts.methods.base import Schedule
from healthposts.methods.tags import tags_of
from healthposts.posts import WORD
from healthposts.torch_support.device import best_device, training_precision
from healthposts.torch_support.hub import quiet_transformers

BF16 = training_precision(best_device()) == torch.bfloat16
ENCODER = EncoderClassifier(epochs=1, batch_size=32)
TAGGER = EncoderTagger(epochs=1, batch_size=32)
QLORA = TunedLlm(epochs=1, batch_size=8, learning_rate=1e-3)


def ours(method: EncoderClassifier | EncoderTagger | TunedLlm, posts: Sequence[Post]) -> float:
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


def peer_tagger(sampling: str, posts: Sequence[Post]) -> float:
    labels = sorted({span.label for post in posts for span in post.spans})
    tokenizer = transformers.AutoTokenizer.from_pretrained(TAGGER.model)
    model = transformers.AutoModelForTokenClassification.from_pretrained(TAGGER.model, num_labels=2 * len(labels) + 1)
    rows = []
    for post in posts:
        words = list(WORD.finditer(post.text))
        tags = tags_of([word.span() for word in words], post.spans, labels)
        row = tokenizer(
            [word[0] for word in words], is_split_into_words=True, truncation=True, max_length=TAGGER.max_tokens
        )
        pairs = pairwise([None, *row.word_ids()])
        rows.append({**row, "labels": [-100 if word in (None, before) else tags[word] for before, word in pairs]})
    return trainer(model, rows, transformers.DataCollatorForTokenClassification(tokenizer), TAGGER, sampling)


def peer_qlora(posts: Sequence[Post]) -> float:
    """The usual recipe, with its gradient checkpointing only where the model is large enough to need it."""
    dtype, tokenizer = (
        torch.bfloat16 if BF16 else torch.float32,
        transformers.AutoTokenizer.from_pretrained(QLORA.backbone),
    )
    nf4 = transformers.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)
    model = transformers.AutoModelForCausalLM.from_pretrained(QLORA.backbone, quantization_config=nf4, dtype=dtype)
    model = peft.prepare_model_for_kbit_training(model, use_gradient_checkpointing=is_large(model))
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
        train([post for post in posts if post.spans][:2] + [post for post in posts if post.label == "No"][:2])
        started = time.perf_counter()
        loss = train(posts)
    return len(posts) / (time.perf_counter() - started), loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpus", default="sample_adr", help="a catalogue name, or a file of Yes and No posts with spans"
    )
    parser.add_argument(
        "--model", default=QLORA.backbone, help="for QLoRA, such as the folder that random_model.py wrote"
    )
    options = parser.parse_args()
    corpus, QLORA.backbone = load_corpus(options.corpus), options.model
    samplings = {"Trainer": "random", "Trainer, grouped by length": "group_by_length"}
    contests = (
        ("classifier", ENCODER, 2000, {name: partial(peer_encoder, how) for name, how in samplings.items()}),
        ("tagger", TAGGER, 2000, {name: partial(peer_tagger, how) for name, how in samplings.items()}),
        ("QLoRA", QLORA, 120, {"peft and bitsandbytes": peer_qlora}),
    )
    print("| Model | Posts | Peer | Its posts a second | Ours | Ratio | Its mean loss | Ours |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for kind, method, size, peers in contests:
        posts = sample_posts(corpus, size, 0)
        speed, loss = timed(partial(ours, method), posts)
        for name, peer in peers.items():
            its_speed, its_loss = timed(peer, posts)
            figures = f"{its_speed:.1f} | {speed:.1f} | {speed / its_speed:.1f} | {its_loss:.3f} | {loss:.3f}"
            print(f"| {method.pretrained} {kind} | {len(posts):,} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
