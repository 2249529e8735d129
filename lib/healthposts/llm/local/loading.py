"""The one language model that this process holds in memory."""

import gc
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import transformers

from healthposts.errors import InputError
from healthposts.llm.local import architecture, attention
from healthposts.llm.local.architecture import packed_limit
from healthposts.llm.local.layers import replace_layers
from healthposts.llm.local.tokens import ChatFormat
from healthposts.llm.local.weights import Source, Weights
from healthposts.llm.types import LlmError
from healthposts.torch_support import int8
from healthposts.torch_support.device import best_device, has_bf16
from healthposts.torch_support.hub import quiet_transformers
from healthposts.torch_support.linear import SixteenBitLinear, multiplies_bf16, speed_up_linear_layers

# For models whose positions have no limit, such as T5: attention's memory grows with the square of the length.
DEFAULT_CONTEXT = 8192
# Their activations pass fp16's largest number, so a card without bf16 has to emulate it.
OVERFLOW_FP16 = ("gemma", "t5", "mt5")


@dataclass(frozen=True)
class LoadedModel:
    network: Any
    chat: ChatFormat
    context: int


_loaded: dict[Weights, LoadedModel] = {}


def load(weights: Weights) -> LoadedModel:
    """The model for these weights. Any other is freed first."""
    if weights not in _loaded:
        unload()
        try:
            with quiet_transformers():
                _loaded[weights] = _read(weights)
        except InputError:
            raise
        except Exception as error:
            name = " with the adapter ".join(source.name for source in (weights.base, weights.adapter) if source)
            raise LlmError(f"{name} could not be loaded as a language model: {error}") from error
    return _loaded[weights]


def unload() -> None:
    """Free the model's memory, as before training another."""
    if _loaded:
        _loaded.clear()
        gc.collect()
        if best_device().type != "cpu":
            torch.accelerator.empty_cache()


def four_bit(dtype: torch.dtype) -> Any:
    """Passed to `from_pretrained` as its `quantization_config`."""
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True,  # each linear layer is quantised as it is read
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=dtype,
    )


def load_network(source: Source, precision: str, *, bf16: bool = False) -> Any:
    """The transformers model on the best device. `bf16` asks for that type whatever the model's size."""
    device = best_device()
    options: dict[str, Any] = {"revision": source.commit, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(source.name, **options)
    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not (
        config.is_encoder_decoder or getattr(config, "is_decoder", False)
    ):
        raise InputError(f"{source.name} is an encoder, which cannot write text. Name a chat, base or T5-style model.")
    dtype = torch.bfloat16 if bf16 else _weight_type(config, precision, device)
    if precision == "4bit":
        options["quantization_config"] = four_bit(dtype)
    kind: Any = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    network, report = kind.from_pretrained(
        source.name, dtype=dtype, device_map=device, use_kernels=False, output_loading_info=True, **options
    )
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{source.name} is not a whole language model: it has no weights for {missing[0]}.")
    if precision == "4bit" and not is_large(network):
        # The same 4-bit values, unpacked once and not at every step.
        return network.dequantize(dtype).requires_grad_(False)
    for module in network.modules():
        # On such a CPU bitsandbytes would repack the weights in place, for a bf16 kernel that refuses some shapes
        # and has no gradient.
        if hasattr(module, "support_avx512bf16_for_cpu"):
            module.support_avx512bf16_for_cpu = False
    return network


def is_large(network: Any) -> bool:
    return architecture.is_large(network.config.to_dict())


def _weight_type(config: Any, precision: str, device: torch.device) -> torch.dtype:
    """bf16 on a card that has it. Elsewhere a small model is in fp32, and a large one in 16 bits."""
    if has_bf16(device):
        return torch.bfloat16
    if not architecture.is_large(config.to_dict()):
        return torch.float32
    if device.type == "cpu" and precision == "4bit":
        # It is the type that 4-bit weights are unpacked to and multiplied in, a layer at a time.
        return torch.bfloat16 if multiplies_bf16() else torch.float32
    if device.type == "cuda":
        return torch.bfloat16 if config.model_type.startswith(OVERFLOW_FP16) else torch.float16
    return torch.float16 if config.dtype == torch.float16 and packed_limit(config) else torch.bfloat16


def _read(weights: Weights) -> LoadedModel:
    network, words = load_network(weights.base, weights.precision), weights.base
    if weights.adapter:
        network = _adapt(network, weights.adapter, merge=network.dtype == torch.float32 and not _is_packed(network))
        if weights.adapter.file("tokenizer_config.json"):
            words = weights.adapter
    network.requires_grad_(False)
    if weights.precision == "int8":
        int8.check_hardware(network.device)
    if network.device.type == "cpu" and is_large(network) and weights.precision != "4bit":
        if weights.precision == "int8":
            replace_layers(network, weights.base, partial(int8.Int8Linear, coarse_weights=True))
        elif packed_limit(network.config):
            replace_layers(network, weights.base, SixteenBitLinear)
    elif weights.precision == "int8":
        int8.quantize(network)
    return prepare(network, words)


def chat_format(network: Any, words: Source) -> ChatFormat:
    """How a network reads and writes, with the tokenizer from `words`."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(words.name, revision=words.commit, trust_remote_code=False)
    published = network.generation_config
    ends = published.eos_token_id if isinstance(published.eos_token_id, list) else [published.eos_token_id]
    return ChatFormat(tokenizer, encoder_decoder=network.config.is_encoder_decoder, ends={*ends} - {None})


def prepare(network: Any, words: Source) -> LoadedModel:
    """Make a network ready to be asked."""
    chat, published = chat_format(network, words), network.generation_config
    # The publisher's sampling settings and penalties are left behind.
    network.generation_config = transformers.GenerationConfig(decoder_start_token_id=published.decoder_start_token_id)
    speed_up_linear_layers(network)
    if packed_limit(network.config):
        attention.install(network)
    context = getattr(network.config.get_text_config(), "max_position_embeddings", None) or DEFAULT_CONTEXT
    return LoadedModel(network.eval(), chat, context)


def _is_packed(network: Any) -> bool:
    return any(weight.dtype == torch.uint8 for weight in network.parameters())


def _adapt(network: Any, adapter: Source, *, merge: bool) -> Any:
    """Merging is faster, but below fp32 it would round the adapter's small changes away."""
    from peft import PeftModel

    adapted = PeftModel.from_pretrained(network, adapter.name, revision=adapter.commit, strict_adapter_check="error")
    if adapted.active_peft_config.is_prompt_learning:
        raise InputError(
            f"{adapter.name} is a prompt-tuning adapter. Only those that change weights, as LoRA does, work."
        )
    return adapted.merge_and_unload() if merge else adapted.get_base_model()
