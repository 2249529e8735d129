import json
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
from llm.tiny_models import FLAN, SMOL, choose, generate, save_tiny_model, tiny_tokenizer, user
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from healthposts.errors import InputError
from healthposts.llm.local import ChatFormat, LocalBackend, loading
from healthposts.llm.types import LlmError

PROMPTS = [user("ok"), user("zorvex gave me a rash " * 20)]


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


@pytest.fixture
def base(tmp_path):
    return save_tiny_model(tmp_path / "base")


@pytest.fixture
def adapter(tmp_path, base):
    """A saved LoRA adapter, and the chance of Yes against No that it gave before it was saved."""
    config = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear", init_lora_weights=False)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(base), config).eval()
    chat = ChatFormat(tiny_tokenizer())
    with torch.no_grad():
        logits = model(input_ids=torch.tensor([chat.prompt_ids(PROMPTS[0])])).logits[0, -1]
    chances = logits[[chat.answer_ids(word)[0] for word in ("Yes", "yes", "No", "no")]].softmax(0)
    model.save_pretrained(tmp_path / "adapter")
    return str(tmp_path / "adapter"), chances[:2].sum().item()


@pytest.fixture(autouse=True)
def on_cpu(monkeypatch):
    monkeypatch.setattr(loading, "best_device", lambda: torch.device("cpu"))


def test_identity_needs_no_torch_and_first_use_prints_nothing(base, adapter):
    result = run_python(f"""
import sys
from healthposts.llm.local import LocalBackend
backends = [LocalBackend({base!r}), LocalBackend({adapter[0]!r}, precision="4bit")]
assert all(backend.identity() for backend in [*backends, LocalBackend({SMOL!r})])
assert not {{"torch", "transformers"}} & set(sys.modules)
for backend in backends:
    assert list(backend.generate([{PROMPTS[0]!r}], 2, [0], []))
""")
    assert result.stdout + result.stderr == ""


def test_identity_follows_all_that_decides_a_reply(base, adapter):
    settings = [{}, {"adapter": adapter[0]}, {"precision": "4bit"}, {"temperature": 0.5}, {"top_p": 0.5}]
    identities = [LocalBackend(base, **setting).identity() for setting in settings]
    assert LocalBackend(adapter[0]).identity() == identities[1]
    save_tiny_model(base, seed=1)
    identities += [LocalBackend(base).identity(), LocalBackend(adapter[0]).identity()]
    assert len({json.dumps(identity) for identity in identities}) == len(identities)


def test_a_saved_adapter_scores_as_before_and_unlike_its_base(base, adapter):
    folder, before = adapter
    alone = choose(LocalBackend(base), PROMPTS)
    assert abs(alone[0][0] - before) > 0.01
    for backend in (LocalBackend(base, adapter=folder), LocalBackend(folder)):
        assert choose(backend, PROMPTS)[0][0] == pytest.approx(before, abs=1e-4)
    assert choose(LocalBackend(base), PROMPTS) == alone


def test_an_adapter_for_other_layers_is_refused(tmp_path, adapter):
    shallow = save_tiny_model(tmp_path / "shallow", num_hidden_layers=1)
    with pytest.raises(LlmError, match="unexpected adapter keys"):
        choose(LocalBackend(shallow, adapter=adapter[0]), PROMPTS)


def test_4bit_takes_adapters_and_does_not_depend_on_the_batch(base, adapter):
    """The tiny model has a layer of 80 outputs, which bitsandbytes' AVX512 kernel would refuse."""
    scores = []
    for backend in (LocalBackend(base), *(LocalBackend(name, precision="4bit") for name in (base, adapter[0]))):
        scores.append(choose(backend, PROMPTS)[0][0])
        assert choose(backend, PROMPTS[:1])[0][0] == pytest.approx(scores[-1], abs=1e-4)
        assert generate(backend, PROMPTS)[0] == generate(backend, PROMPTS[:1])[0]
    assert np.diff(sorted(scores)).min() > 1e-3


def test_4bit_smollm2_answers():
    backend = LocalBackend(SMOL, precision="4bit")
    assert "Paris" in generate(backend, [user("What is the capital of France?")], 7)[0].text
    block = loading.load(backend.weights).network.model.layers[0].mlp.up_proj.weight[0, :64]
    assert len(block.unique()) <= 16


def test_4bit_flan_t5_answers():
    [reply] = generate(LocalBackend(FLAN, precision="4bit"), [user("Translate to German: Thank you")])
    assert "dank" in reply.text.lower()


def test_one_model_is_shared_and_freed_before_the_next_loads(tmp_path, base, monkeypatch):
    first, warmer = LocalBackend(base), LocalBackend(base, temperature=1.0)
    generate(first, PROMPTS)
    network = weakref.ref(loading.load(first.weights).network)
    assert loading.load(warmer.weights).network is network()

    alive_while_loading, load_network = [], loading.load_network
    monkeypatch.setattr(loading, "load_network", lambda *a: alive_while_loading.append(network()) or load_network(*a))
    generate(LocalBackend(save_tiny_model(tmp_path / "other")), PROMPTS)
    assert alive_while_loading == [None]


def test_unusable_models_are_named(tmp_path, base, adapter):
    with pytest.raises(InputError, match="full, int8, 4bit"):
        LocalBackend(base, precision="8bit")
    with pytest.raises(InputError, match="holds no model"):
        LocalBackend(str(tmp_path)).identity()
    with pytest.raises(InputError, match="adapter already"):
        LocalBackend(adapter[0], adapter=adapter[0]).identity()
    with pytest.raises(InputError, match="is an encoder"):
        generate(LocalBackend(save_tiny_model(tmp_path / "bert", "bert")), PROMPTS)
    (Path(base) / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(LlmError, match="could not be loaded"):
        generate(LocalBackend(base), PROMPTS)
