"""Every neural method on a CUDA card, with tiny random models. Where there is no real card, it is a pretend one."""

import gc
import shutil
import weakref
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import torch
from llm.tiny_models import save_tiny_model, tiny_tokenizer
from pretend_gpu import WAITS, WrongDeviceError, pretend_card
from real_gpu import real_card
from torch.optim.optimizer import register_optimizer_step_pre_hook
from transformers import BertConfig, BertModel

from healthposts import Post, Span, load_model, methods, open_llm
from healthposts.llm.local import architecture, loading
from healthposts.methods import checkpoint, training
from healthposts.methods.base import Schedule
from healthposts.prompting.embeddings import embed
from healthposts.prompting.matcher import PhraseMatcher

pytestmark = pytest.mark.gpu
only_pretend = pytest.mark.skipif(torch.cuda.is_available(), reason="a real card keeps no count")

POSTS = [
    Post(f"{label}{number}", text + " today" * 7 * number, label, spans)
    for label, text, spans in (("Yes", "zorvex gave me a rash", [Span("ADR", [(17, 21)])]), ("No", "pain is gone", []))
    for number in range(4)
]
# The first has more windows than a classifier trains on.
TRAIN = [replace(POSTS[0], id="long", text=POSTS[0].text + " today" * 150), *POSTS]
QUICK = {"epochs": 1, "batch_size": 4}
# The prompted methods reach a device only through `generate`, `choose`, `embed` and the matcher.
TRAINED = [
    each
    for each in vars(methods).values()
    if isinstance(each, type) and issubclass(each, Schedule) and each is not methods.TunedLlm
]
LLMS = {
    "packed": {"model_type": "llama"},
    "smollm3": {"model_type": "smollm3", "no_rope_layer_interval": 2},
    "plain": {"model_type": "gpt2"},
    "t5": {"model_type": "t5", "template": None, "d_ff": 80, "num_decoder_layers": 2, "decoder_start_token_id": 1},
}
PROMPTS = [f"the pain is gone today, and {post.text}" for post in POSTS]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("encoder"), tiny_tokenizer(None)
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokenizer), **shape)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def llms(tmp_path_factory):
    return {name: save_tiny_model(tmp_path_factory.mktemp(name), **settings) for name, settings in LLMS.items()}


@contextmanager
def on_card(**kind):
    """No LLM is carried from one device to the other, and the card must have been used."""
    loading.unload()
    with (real_card if torch.cuda.is_available() else pretend_card)(**kind) as card:
        try:
            yield card
        finally:
            loading.unload()
    assert card.products


def assert_alike(ours, theirs, tolerance=1e-4):
    assert [(each.label, each.spans, each.error) for each in ours] == [(e.label, e.spans, e.error) for e in theirs]
    assert [each.score or 0 for each in ours] == pytest.approx([each.score or 0 for each in theirs], abs=tolerance)


@only_pretend
@pytest.mark.parametrize(
    "mistake",
    [
        lambda there, here: there + here,
        lambda there, here: torch.cat([there[:1].clone(), here]),
        lambda there, here: here[there.long()],
        lambda there, here: there.detach().numpy(),
        lambda there, here: here.sum().add_(there.sum()),
        lambda there, here: np.asarray(there),
        lambda there, here: torch.nn.Linear(2, 2)(there),
        lambda there, here: torch.nn.Embedding(2, 2).to("cuda")(here.long()),
        lambda there, here: there.exponential_(generator=torch.Generator()),
    ],
)
def test_the_pretend_card_refuses_what_a_real_one_does(mistake):
    with pretend_card():
        there, here = torch.ones(2).to("cuda"), torch.ones(2)
        assert (there[here.long()] + here.sum()).cpu().numpy().tolist() == [3, 3]
        with pytest.raises(WrongDeviceError):
            mistake(there, here)


@pytest.mark.parametrize("kind", TRAINED, ids=lambda kind: kind.kind)
@pytest.mark.parametrize("bf16", [True, False], ids=["bf16", "fp16"])
def test_a_network_trains_is_saved_and_answers_alike_on_either_device(kind, bf16, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    method = kind(
        **QUICK, **({"model": encoder, "max_tokens": 16} if "model" in kind.model_fields else {"min_steps": 0})
    )
    flu = {"Yes": "Currently-Positive", "No": "Other"}
    train = [replace(post, label=flu[post.label]) for post in TRAIN] if kind is methods.TwoStepEncoder else TRAIN
    posts = [*POSTS, Post("empty", "")]
    with on_card(bf16=bf16):
        answers = method.fit(train, train[1:]).predict(posts)
        method.save(tmp_path / "model")
        assert load_model(tmp_path / "model").predict(posts) == answers
    assert_alike(load_model(tmp_path / "model").predict(posts), answers)


def test_a_committee_votes_alike_on_either_device(encoder, tmp_path):
    with on_card():
        committee = methods.Committee(candidates={"one": methods.EncoderTagger(model=encoder, **QUICK)})
        answers = committee.fit(POSTS, POSTS).predict(POSTS)
        committee.save(tmp_path / "model")
    assert_alike(load_model(tmp_path / "model").predict(POSTS), answers)


def test_a_killed_run_resumes_on_a_card_without_bf16(encoder, monkeypatch):
    def fit():
        return methods.CrfTagger(model=encoder, epochs=2, batch_size=4).fit(POSTS, POSTS).details["history"]

    def save_and_die(*state):
        save(*state)
        raise KeyboardInterrupt

    save = checkpoint.Checkpoint.save
    with on_card(bf16=False):
        unbroken = fit()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
            patch.setattr(checkpoint.Checkpoint, "save", save_and_die)
            fit()
        assert fit() == unbroken


@pytest.mark.parametrize("path", LLMS)
@pytest.mark.parametrize("bf16", [True, False], ids=["bf16", "fp16"])
def test_an_llm_writes_and_chooses(path, bf16, llms):
    llm, labels = open_llm(f"hf:{llms[path]}", cache=False), ["Yes", "No", "a rash today"]
    on_cpu = llm.choose(PROMPTS, labels)
    with on_card(bf16=bf16):
        np.testing.assert_allclose(llm.choose(PROMPTS, labels), on_cpu, atol=0.1)
        sampling = open_llm(llm.spec, cache=False, temperature=1, top_p=0.9)
        assert all(reply.completion_tokens for each in (llm, sampling) for reply in each.generate(PROMPTS, 3))


@pytest.mark.parametrize("path", ["packed", "t5"])
def test_a_probe_is_fitted_and_saved(path, llms, tmp_path):
    with on_card():
        probe = methods.Probe(model=llms[path], costs=[3]).fit(POSTS, POSTS)
        probe.save(tmp_path / "model")
        assert_alike(load_model(tmp_path / "model").predict(POSTS), probe.predict(POSTS))


def test_embeddings_are_alike_on_either_device(encoder, tmp_path):
    # Each of these loaders keeps its last model, so the card gets a folder of its own.
    twin = str(shutil.copytree(encoder, tmp_path / "twin"))
    for vectors in (lambda model: embed(PROMPTS, model), lambda model: PhraseMatcher(model=model).embed(PROMPTS)):
        with on_card():
            theirs = vectors(twin)
        np.testing.assert_allclose(theirs, vectors(encoder), atol=1e-5)


@pytest.mark.parametrize(("path", "bf16"), [("packed", False), ("smollm3", True), ("plain", True)])
def test_qlora_trains_in_16_bits_over_4_bit_weights_and_leaves_the_card_empty(path, bf16, llms, tmp_path, monkeypatch):
    # As a large model is treated: its weights stay packed, and its layers are run again in the backward pass.
    monkeypatch.setattr(architecture, "SMALL_MODEL", 0)
    seen, train = {}, training.train

    def watched(network, *args):
        seen["frozen"] = {weight.dtype for weight in network.parameters() if not weight.requires_grad}
        seen["trained"] = {weight.dtype for weight in network.parameters() if weight.requires_grad}
        return train(network, *args)

    monkeypatch.setattr(training, "train", watched)
    settings = {"reasoning": False, "instructions": ["ADR"], "learning_rate": 5e-3, "epochs": 2, "min_steps": 0}
    with on_card(bf16=bf16) as card, collection_off():
        tuned = methods.TunedLlm(backbone=llms[path], batch_size=1, **settings).fit(POSTS[::2], POSTS[:1])
        assert card.bytes_held() < 1000
        tuned.save(tmp_path / "model")
        assert load_model(tmp_path / "model").predict(POSTS[:2]) == tuned.predict(POSTS[:2])
    assert seen == {"frozen": {torch.uint8, torch.bfloat16 if bf16 else torch.float16}, "trained": {torch.float32}}
    first, last = (epoch["loss"] for epoch in tuned.details["history"])
    assert last < first


@contextmanager
def collection_off():
    """So that memory is freed by the code under test, and not by chance."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def test_a_prompted_llm_leaves_the_card_before_a_network_trains(llms, encoder):
    with on_card(), collection_off():
        open_llm(f"hf:{llms['packed']}", cache=False).generate(["rash"], 1)
        (model,) = loading._loaded.values()
        weights, at_each_step = weakref.WeakSet(each.untyped_storage() for each in model.network.parameters()), []
        assert weights and model.network.device.type == "cuda"
        del model
        with register_optimizer_step_pre_hook(lambda *_: at_each_step.append(len(weights))):
            methods.EncoderTagger(model=encoder, **QUICK).fit(POSTS, POSTS)
    assert at_each_step == [0, 0]


@only_pretend
@pytest.mark.parametrize("kind", TRAINED, ids=lambda kind: kind.kind)
def test_the_card_is_waited_for_by_the_batch_and_not_by_the_post(kind, encoder, monkeypatch):
    # One pass a batch, also for the built-in model, which adds posts of every length from its own corpus.
    monkeypatch.setattr(training, "CUDA_TOKEN_BUDGET", 10**6)

    def waits(copies):
        labels = ["Currently-Positive", "Other"] if kind is methods.TwoStepEncoder else ["Yes", "No"]
        posts = [replace(POSTS[4 * at], id=f"{at} {n}", label=labels[at]) for at in (0, 1) for n in range(copies)]
        method = kind(
            epochs=1, min_steps=0, batch_size=64, **({"model": encoder} if "model" in kind.model_fields else {})
        )
        with on_card() as card:
            method.fit(posts, posts).predict(posts)
        return card.waits

    assert waits(6) == waits(2)


@only_pretend
def test_losses_are_not_read_back_at_each_step():
    def readings(batch_size):
        with on_card() as card:
            methods.BiLstmTagger(epochs=1, min_steps=0, batch_size=batch_size).fit(POSTS, POSTS)
        return sum(card.waits[name] for name in WAITS)

    assert readings(1) == readings(8)
