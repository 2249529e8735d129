"""Language models with random weights, small enough to build in a test, saved as a user's folder would be."""

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

from healthposts.torch_support.device import best_device
from healthposts.torch_support.linear import has_onednn

needs_int8 = pytest.mark.skipif(not has_onednn() or best_device().type != "cpu", reason="needs an x86 CPU, and no GPU")

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FLAN = "google/flan-t5-small"

CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
WORDS = "Yes No yes no ADR free user assistant system Input Output zorvex gave me a rash and the pain is gone today"

SHAPE = {
    "hidden_size": 64,
    "intermediate_size": 80,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 1024,
    # Large weights make the output depend on every token and position, so that a wrong mask shows.
    "initializer_range": 0.2,
    "tie_word_embeddings": False,
}
# As in SmolLM3-3B, one layer has no rotary positions, and the embeddings are also the output layer.
SMOLLM3 = {"num_hidden_layers": 4, "no_rope_layer_interval": 4, "tie_word_embeddings": True}


def tiny_tokenizer(template=CHAT_TEMPLATE):
    """Byte-level, with whole tokens for a few words. It adds a start token, as Llama's does."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=512,
        special_tokens=["<s>", "</s>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([f" {WORDS}", *WORDS.split()], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", pad_token="</s>", chat_template=template
    )


def save_tiny_model(folder, model_type="llama", *, template=CHAT_TEMPLATE, seed=0, **settings):
    """Save a model and its tokenizer, and return the folder's name. With `template=None` it is a base model."""
    tokenizer = tiny_tokenizer(template)
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    config = AutoConfig.for_model(model_type, **(SHAPE | ids | settings))
    torch.manual_seed(seed)
    kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
    kind.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def user(text):
    return [{"role": "user", "content": text}]


def in_order(numbered_replies):
    """A backend's replies in the order of their prompts, each of which must have exactly one."""
    positions, replies = zip(*sorted(numbered_replies, key=lambda pair: pair[0]), strict=True)
    assert positions == tuple(range(len(positions)))
    return list(replies)


def generate(backend, conversations, max_new_tokens=8, *, seeds=None, stop=()):
    return in_order(backend.generate(conversations, max_new_tokens, seeds or [0] * len(conversations), stop))


def choose(backend, conversations, labels=("Yes", "No")):
    return [reply.probabilities for reply in in_order(backend.choose(conversations, labels))]
