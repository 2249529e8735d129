"""int8 stays near full precision, and a reply owes nothing to the prompts that are asked with it."""

import numpy as np
import pytest
import torch
from llm.tiny_models import FLAN, SMOL, choose, generate, needs_int8, user

from healthposts import InputError, load_corpus, open_llm
from healthposts.llm.local import LocalBackend
from healthposts.torch_support import int8

pytestmark = needs_int8


@pytest.mark.parametrize("model", [SMOL, FLAN])
def test_a_real_model_is_close_and_the_same_alone_as_in_a_batch(model):
    chats = [user(f"Does this post report a side effect?\n{post.text}") for post in load_corpus("sample_adr")[:8]]
    exact, backend = choose(LocalBackend(model), chats), LocalBackend(model, precision="int8")
    together = choose(backend, chats)
    assert 0 < np.abs(np.subtract(together, exact)).mean() < (0.04 if int8._has_vnni() else 0.08)  # A bit less.
    np.testing.assert_allclose([choose(backend, [chat])[0] for chat in chats[:4]], together[:4], atol=1e-6)
    assert [generate(backend, [chat])[0] for chat in chats[:2]] == generate(backend, chats)[:2]


@pytest.mark.parametrize("vnni", [True, False], ids=["vnni", "avx2"])
@pytest.mark.parametrize("width", [256, 80, 7])
def test_one_huge_feature_does_not_drown_the_others(width, vnni, monkeypatch):
    if vnni and not int8._has_vnni():
        pytest.skip("needs a processor with VNNI")
    monkeypatch.setattr(int8, "_has_vnni", lambda: vnni)
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(width, 40), torch.randn(2, 50, width)
    rows[..., 3], rows[0, 0] = 60 if width > 7 else 1, 0
    with torch.no_grad():
        layer.weight[:, 3] = 0
        error = int8.Int8Linear(layer.weight, layer.bias)(rows) - layer(rows)
    assert error.std() < 0.15 * layer(rows).std()
    assert not error[0, 0].any()


def test_it_is_recorded_and_refused_on_other_hardware(monkeypatch):
    llm = open_llm(f"hf:{FLAN}", precision="int8")
    assert llm.spec.name == "flan-t5-small (int8)"
    assert LocalBackend(FLAN, precision="int8").identity() != LocalBackend(FLAN).identity()
    monkeypatch.setattr(int8, "has_onednn", lambda: False)
    with pytest.raises(InputError, match="x86"):
        int8.quantize(torch.nn.Sequential(torch.nn.Linear(2, 2)))


def test_the_largest_numbers_add_up_exactly_without_vnni():
    multiply = int8._in_fbgemm(torch.tensor([[64] * 64, [-64] * 64], dtype=torch.int8), torch.ones(2), 128)
    assert multiply(torch.full((1, 64), 127.0)).tolist() == [[127 * 64 * 64, -127 * 64 * 64]]
