import pytest

from healthposts.methods.encoder import DEFAULT_ENCODER
from healthposts.runner.cli import main
from healthposts.torch_support.hub import files_to_load

OTHER_COPIES = ["onnx/model.onnx", "onnx/config.json", "tf_model.h5", "original/consolidated.00.pth", "runs/log.json"]


@pytest.mark.parametrize(
    ("weights", "spare"),
    [
        (["model.safetensors"], ["pytorch_model.bin", "training_args.bin"]),
        (["model-00001-of-00002.safetensors", "model.safetensors.index.json"], ["consolidated.safetensors"]),
        (["pytorch_model.bin"], ["flax_model.msgpack"]),
        (["adapter_model.safetensors"], ["adapter_model.bin"]),
    ],
)
def test_one_copy_of_the_weights_is_fetched(weights, spare):
    needed = ["config.json", "vocab.txt", "spiece.model", "chat_template.jinja", "1_Pooling/config.json", *weights]
    assert files_to_load([*needed, *spare, *OTHER_COPIES]) == needed


@pytest.mark.study("adr_detection")
def test_download_gives_each_models_size_and_goes_on_past_one_that_it_cannot_get(capsys):
    arguments = ["download", "adr_detection", "-p", "methods", "encoder", "-p", "encoders"]
    assert main([*arguments, f"no such model,{DEFAULT_ENCODER}"]) == 1
    out, err = capsys.readouterr()
    (size, _, name), (total, *_) = (line.split() for line in out.splitlines())
    assert name == DEFAULT_ENCODER and 80 < int(size) == int(total) < 100
    assert "no such model" in err
    assert main([*arguments, DEFAULT_ENCODER]) == 0
