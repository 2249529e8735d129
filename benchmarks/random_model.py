"""Write a model of Llama-3-8B's shape with random weights, for timing a GPU without a gated download.

    python benchmarks/random_model.py FOLDER [--layers 32]

It takes 16 GB. Give the folder to `llm.py` or `training.py` as `--model`.
"""

import argparse
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from healthposts.methods.tuned import DEFAULT_BACKBONE
from healthposts.torch_support.device import best_device

LAYERS = 32
SHAPE = {
    "vocab_size": 128_256,
    "hidden_size": 4096,
    "intermediate_size": 14_336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
}


def write(folder: Path, layers: int = LAYERS) -> None:
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_BACKBONE)
    ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    with best_device():
        config = LlamaConfig(num_hidden_layers=layers, **SHAPE, **ids)
        network = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    # The tokenizer is smaller than the vocabulary, so the tokens that it lacks must never be the likeliest.
    network.lm_head.weight.data[len(tokenizer) :] = 0
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--layers", type=int, default=LAYERS)
    write(**vars(parser.parse_args()))
