"""No code that comes with a model, or from the hub, is run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from llm.tiny_models import save_tiny_model
from transformers import AutoModel

from healthposts import InputError, Post, open_llm
from healthposts.methods import EncoderClassifier, Probe, TunedLlm
from healthposts.prompting.embeddings import embed
from healthposts.torch_support.hub import model_revision, needs_own_code, quiet_transformers

POSTS = [Post("1", "zorvex gave me a rash", "Yes"), Post("2", "the pain is gone", "No")]
OWN_CODE = {"model_type": "homemade", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}


def amend(path, settings):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | settings), encoding="utf-8")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: pytest.fail("The user was asked whether to run the code."))
    return Path(save_tiny_model(tmp_path / "model"))


@pytest.mark.parametrize("file", ["config.json", "tokenizer_config.json"])
def test_a_folder_that_names_its_own_code_is_refused_in_every_role(folder, file):
    amend(folder / file, OWN_CODE)
    name = str(folder)
    for method in (EncoderClassifier(model=name), Probe(model=name), TunedLlm(backbone=name)):
        with pytest.raises(InputError, match="names code to run"):
            method.fit(POSTS, POSTS)
    for use in (lambda: open_llm(f"hf:{name}").generate(["Hello"]), lambda: embed(["rash"], name)):
        with pytest.raises(InputError, match="names code to run"):
            use()
    assert needs_own_code(name)


def test_a_load_that_skips_that_check_is_not_offered_the_code_either(folder):
    amend(folder / "config.json", OWN_CODE)
    with pytest.raises(InputError, match="runs no code that comes with a model"), quiet_transformers():
        AutoModel.from_pretrained(folder)


@pytest.mark.parametrize(("model_type", "refused"), [("chatglm", True), ("phi3", False)])
def test_a_hub_model_may_name_code_that_transformers_has_since_taken_in(model_type, refused, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps(OWN_CODE | {"model_type": model_type}), encoding="utf-8")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda _, file: str(tmp_path / file))
    assert needs_own_code("someone/model") == refused


def test_a_damaged_config_is_named(folder):
    (folder / "config.json").write_text("{", encoding="utf-8")
    with pytest.raises(InputError, match=r"config\.json is damaged"):
        model_revision(str(folder))


def test_no_kernel_is_asked_for_by_default_by_bitsandbytes_or_by_a_config(folder, tmp_path):
    """In a process of its own, since bitsandbytes asks when it is first imported, if the processor has bf16."""
    named = Path(save_tiny_model(tmp_path / "named"))
    amend(named / "config.json", {"attn_implementation": "someone/attention"})
    script = """
import sys, kernels
kernels.get_kernel = kernels.kernelize = lambda asked, *_, **__: print("ASKED", asked)
import healthposts as hp
from healthposts.methods import lora
from healthposts.llm.local.weights import Source
lora.start_adapters(Source(sys.argv[1], ""), "4bit", 4, 8, 0.0)
assert "bitsandbytes" in sys.modules
try:
    hp.open_llm("hf:" + sys.argv[2]).generate(["Hello"], 1)
except hp.InputError as error:
    print(error)
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "USE_HUB_KERNELS": "1"}
    said = subprocess.check_output([sys.executable, "-c", script, folder, named], env=offline, encoding="utf-8")
    assert "ASKED" not in said
    assert "needs the kernel someone/attention" in said
