"""A large model on a CPU is never held in fp32. Here a tiny SmolLM3 is declared large."""

import numpy as np
import pytest
import torch
from llm.test_local_exactness import EXAMPLES, LABELS, Reference, posts
from llm.tiny_models import SMOLLM3, choose, generate, needs_int8, save_tiny_model, user
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from healthposts import open_llm
from healthposts.llm.local import LocalBackend, architecture, loading, packed
from healthposts.llm.local.states import inner_states
from healthposts.torch_support import linear

CHATS = [[*EXAMPLES, *user(post)] for post in posts(1, 9, 150, 4, 70, 30)]
PRECISIONS = ["full", pytest.param("int8", marks=needs_int8)]


@pytest.fixture
def large(tmp_path, monkeypatch):
    """Saved in bf16, in several files, as large models are."""
    monkeypatch.setenv("HEALTHPOSTS_DEVICE", "cpu")
    monkeypatch.setattr(architecture, "SMALL_MODEL", 0)
    name = save_tiny_model(tmp_path / "model", "smollm3", **SMOLLM3, initializer_range=0.05)
    network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    save_tiny_model(tmp_path / "large")
    (tmp_path / "large" / "model.safetensors").unlink()
    network.save_pretrained(tmp_path / "large", max_shard_size="100KB")
    yield str(tmp_path / "large")
    loading.unload()


@pytest.mark.parametrize("precision", PRECISIONS)
def test_it_is_close_to_transformers_with_no_matrix_in_fp32(large, precision):
    backend, reference = LocalBackend(large, precision=precision), Reference(large)
    expected = [reference.probabilities(chat, ["Yes", "No"]) for chat in CHATS]
    assert np.ptp(expected, axis=0).min() > 0.04
    np.testing.assert_allclose(choose(backend, CHATS), expected, atol=0.004 if precision == "full" else 0.02)
    network = loading.load(backend.weights).network
    assert {weight.dtype for weight in network.parameters() if weight.dim() == 2} == {torch.bfloat16}


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_reply_owes_nothing_to_its_neighbours(large, precision, monkeypatch):
    backend = LocalBackend(large, precision=precision)
    alone = [choose(backend, [chat], LABELS)[0] for chat in CHATS], [generate(backend, [chat])[0] for chat in CHATS]
    monkeypatch.setattr(packed, "step_tokens", lambda _: 40)
    np.testing.assert_allclose(choose(backend, CHATS, LABELS), alone[0], atol=1e-4)
    assert generate(backend, CHATS) == alone[1]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_an_adapter_is_applied(large, precision, tmp_path):
    torch.manual_seed(0)
    settings = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear", init_lora_weights=False, lora_alpha=24)
    reference = Reference(large)
    before = [reference.probabilities(chat, ["Yes", "No"]) for chat in CHATS]
    reference.model = get_peft_model(reference.model, settings).eval()
    reference.model.save_pretrained(tmp_path / "adapter")
    after = [reference.probabilities(chat, ["Yes", "No"]) for chat in CHATS]
    assert np.abs(np.subtract(after, before)).max() > 0.06
    adapted = LocalBackend(large, adapter=tmp_path / "adapter", precision=precision)
    np.testing.assert_allclose(choose(adapted, CHATS), after, atol=0.03)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_probe_reads_its_states(large, precision, monkeypatch):
    weights = LocalBackend(large, precision=precision).weights
    states = inner_states(weights, posts(3, 40))
    monkeypatch.setattr(architecture, "SMALL_MODEL", 10**9)
    loading.unload()
    exact = inner_states(LocalBackend(large).weights, posts(3, 40))
    assert np.linalg.norm(np.subtract(states, exact)) < 0.05 * np.linalg.norm(exact)


@needs_int8
@pytest.mark.parametrize(("has_bf16", "usual"), [(True, "full"), (False, "int8")])
def test_the_precision_follows_the_processor_and_is_recorded(large, monkeypatch, has_bf16, usual):
    monkeypatch.setattr(linear, "multiplies_bf16", lambda: has_bf16)
    spec = open_llm(f"hf:{large}").spec
    assert spec.identity()["precision"] == spec.used_precision == usual
    assert open_llm(f"hf:{large}", precision="full").spec.identity()["precision"] == "full"
    monkeypatch.setattr(architecture, "SMALL_MODEL", 10**9)
    assert open_llm(f"hf:{large}").spec.identity()["precision"] == "full"
