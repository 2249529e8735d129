"""Which device is used, in what precision, and what `--check` says of it."""

import pytest
import torch
from pretend_gpu import NAME, pretend_card
from transformers import AutoConfig

from healthposts import InputError, InputWarning
from healthposts.experiment.fits import hardware
from healthposts.llm.local import attention, loading
from healthposts.runner.cli import main
from healthposts.studies import STUDIES
from healthposts.torch_support import device

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="there is a real card")


def checked(capsys):
    main(["run", next(iter(STUDIES)), "--profile", "gpu", "--check"])
    return capsys.readouterr().out


def test_a_card_is_used_unless_the_cpu_is_chosen(monkeypatch, capsys):
    with pretend_card(), monkeypatch.context() as patch:
        assert device.best_device().type == "cuda" and NAME in hardware()
        assert f"device: {NAME}, 24 GiB" in checked(capsys)
        patch.setenv("HEALTHPOSTS_DEVICE", " CPU ")
        assert device.best_device().type == "cpu" and NAME not in hardware()
        assert "the CPU was chosen" in checked(capsys)


@pytest.mark.parametrize(("chosen", "cause"), [("cuda", "is cuda, but torch"), ("cuda:1", "CUDA_VISIBLE_DEVICES")])
def test_a_device_that_cannot_be_had_is_an_error(chosen, cause, monkeypatch):
    monkeypatch.setenv("HEALTHPOSTS_DEVICE", chosen)
    with pytest.raises(InputError, match=cause):
        device.best_device()


def test_a_card_that_torch_has_no_code_for_is_passed_over(monkeypatch, capsys):
    def ones(*size, device="cpu"):
        if device != "cpu":
            raise RuntimeError("CUDA error: no kernel image is available\nAdvice on debugging")
        return torch.zeros(size)

    with pretend_card(), monkeypatch.context() as patch:
        patch.setattr(torch, "ones", ones)
        with pytest.warns(InputWarning, match="no kernel image"):
            assert device.best_device().type == "cpu"
            assert "fails on the GPU (CUDA error: no kernel image is available)" in checked(capsys)


@pytest.mark.parametrize(
    ("kind", "model_type", "dtype"),
    [("cuda", "qwen2", torch.float16), ("cuda", "gemma", torch.bfloat16), ("mps", "qwen2", torch.bfloat16)],
)
def test_a_large_model_is_held_in_16_bits_on_an_old_card_or_an_apple_gpu(kind, model_type, dtype):
    with pretend_card(bf16=False):
        assert loading._weight_type(AutoConfig.for_model(model_type), "full", torch.device(kind)) == dtype


@pytest.mark.parametrize("in_training", [False, True])
def test_decoding_attends_in_fp32(in_training):
    torch.manual_seed(0)
    queries, prefix, written = (torch.randn(*shape, 16).bfloat16() for shape in ((2, 2, 1), (2, 2, 9), (2, 1, 2, 5)))
    keys, values = torch.cat([prefix, written[:, 0]], dim=2).double()[:, :, None]
    exact = (queries.double() @ keys.mT).softmax(-1) @ values
    # QLoRA answers its development posts under autocast.
    with torch.autocast("cpu", enabled=in_training):
        ours = attention._attend_running(queries, prefix, written, torch.zeros(1, 5, dtype=torch.bool))
    torch.testing.assert_close(ours, exact.permute(2, 0, 1, 3).float())
