"""A saved folder is data, and may be damaged. Those in saved_by_0_4_0 were written by that release."""

import json
import os
import shutil
from collections import Counter
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scripted_server import ScriptedServer, completion

from healthposts import InputError, InputWarning, Post, label_file, load_corpus, load_model, read_posts
from healthposts.methods import EncoderClassifier, PromptedClassifier, PromptedTagger, TwoStepPrompted, integrity
from healthposts.prompting import embed

RELEASED = Path(__file__).with_name("saved_by_0_4_0")
ANSWERS = json.loads((RELEASED / "answers.json").read_bytes())
POSTS = [
    Post("1", "This drug gave me nausea and a rash.", date=date(2020, 10, 2)),
    Post("2", "Picked up my sertraline today, 50 mg.", date=date(2021, 2, 3)),
    Post("3", "I tested positive for flu. Then it gave me a rash."),
    Post("4", "Flu test was negative last year, and no nausea.", date=date(2020, 10, 2)),
]


def by_words_and_turns(request):
    if "step by step" in request.prompt:
        return "It names a complaint."
    yes = (0.3 if "gave" in request.prompt else 0.1) + len(request.body["messages"]) / 100
    return completion("No", tokens=[{"No": 1 - yes, "Yes": yes}])


def edit(path, **entries):
    path.write_text(json.dumps((json.loads(path.read_bytes()) if path.exists() else {}) | entries), encoding="utf-8")


@pytest.fixture
def export(tmp_path):
    lines = [json.dumps({"text": post.text, "date": post.date and str(post.date)}) for post in POSTS]
    (tmp_path / "posts.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "posts.jsonl"


@pytest.fixture(params=["0.4.0", "today"])
def encoder(request, tmp_path):
    if request.param == "0.4.0":
        return shutil.copytree(RELEASED / "encoder", tmp_path / "model")
    load_model(RELEASED / "encoder").save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_saved_by_0_4_0_gives_the_same_answers_also_once_saved_again(name, tmp_path):
    with ScriptedServer(by_words_and_turns) as server:
        llm = {"model": "openai:tiny", "base_url": server.url}
        load_model(RELEASED / name, llm=llm).save(tmp_path / "again")
        for folder in (RELEASED / name, tmp_path / "again"):
            said = load_model(folder, llm=llm).predict(POSTS)
            found = [[each.label, each.score, [[s.label, s.start, s.end] for s in each.spans]] for each in said]
            assert found == [[label, pytest.approx(score, abs=1e-4), spans] for label, score, spans in ANSWERS[name]]


def test_label_shows_dates_to_a_saved_flu_encoder(export, tmp_path):
    label_file(export, RELEASED / "two_step_encoder", tmp_path / "out.jsonl")
    scores = [post.extra["score"] for post in read_posts(tmp_path / "out.jsonl")]
    assert scores == pytest.approx([score for _, score, _ in ANSWERS["two_step_encoder"]], abs=1e-4)


@pytest.mark.parametrize("kind", [PromptedClassifier, PromptedTagger, TwoStepPrompted])
def test_only_the_user_names_a_server_or_a_key(kind, export, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE_VALUE", "secret")
    folder, out = tmp_path / "model", tmp_path / "out.csv"
    with ScriptedServer() as theirs, ScriptedServer() as mine:
        kind(llm=theirs.model(api_key_env="PRIVATE_VALUE", mask=False, temperature=0.5)).fit([], []).save(folder)
        own = theirs.model(base_url=mine.url, mask=True)
        for attempt in (
            lambda: load_model(folder),
            lambda: load_model(folder, llm=mine.model()),
            lambda: label_file(export, folder, out),
        ):
            with pytest.raises(InputError, match="only you can choose its server") as refusal:
                attempt()
            assert theirs.root not in str(refusal.value)
        load_model(folder, llm=own).predict([Post("1", "Ask @someone")])
        assert label_file(export, folder, out, llm=own).rows == len(POSTS)
    assert not theirs.requests
    assert {request.body["temperature"] for request in mine.requests} == {0.5}
    assert not any(word in str(request) for request in mine.requests for word in ("secret", "@someone"))


@pytest.mark.parametrize("llm", ["openai:any", "groq:any", "ollama:any"])
def test_a_provider_named_by_a_folder_is_refused_too(llm, tmp_path):
    PromptedClassifier(llm=llm).fit([], []).save(tmp_path)
    with pytest.raises(InputError, match="only you can choose its server"):
        load_model(tmp_path)


def test_a_step_cannot_name_a_server_of_its_own(tmp_path):
    with ScriptedServer() as theirs, ScriptedServer(lambda request: "Other") as mine:
        TwoStepPrompted(llm=mine.model()).fit([], []).save(tmp_path / "model")
        step = integrity.read_saved(tmp_path / "model/season")["settings"] | {"llm": theirs.model()}
        edit(tmp_path / "model/season/healthposts.json", settings=step)
        edit(tmp_path / "model/healthposts.json", sha256={})
        assert load_model(tmp_path / "model", llm=mine.model()).predict(POSTS[:1])[0].label == "Other"
    assert not theirs.requests


@pytest.mark.parametrize(
    ("model", "config"),
    [
        ("encoder", "config.json"),
        ("tagger", "tokenizer_config.json"),
        ("two_step_encoder", "season/config.json"),
    ],
)
def test_a_folder_that_names_code_is_refused(model, config, tmp_path):
    folder = shutil.copytree(RELEASED / model, tmp_path / "model")
    edit(folder / config, auto_map={"AutoModel": "own.Model"})
    with pytest.raises(InputError, match="auto_map"):
        load_model(folder)


def test_an_adapter_cannot_bring_code_or_another_model(encoder):
    (encoder / "adapter").mkdir()
    edit(encoder / "adapter/adapter_config.json", peft_type="LORA")
    edit(encoder / "adapter/tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Tokenizer", None]})
    with pytest.raises(InputError, match="auto_map"):
        load_model(encoder)
    (encoder / "adapter/adapter_config.json").rename(encoder / "adapter_config.json")
    with pytest.raises(InputError, match="no part of a saved model"):
        load_model(encoder)


@pytest.mark.parametrize("place", ["config.json", "modules.json"])
def test_an_embedder_cannot_bring_code(place, tmp_path):
    folder = shutil.copytree(RELEASED / "encoder", tmp_path / "embedder")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()", encoding="utf-8")
    if place == "config.json":
        edit(folder / place, auto_map={"AutoModel": "own.Model"})
    else:
        (folder / place).write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.Model"}]', encoding="utf-8")
    with pytest.raises(InputError, match="runs no code"):
        embed(["a rash"], str(folder))
    assert not (tmp_path / "ran").exists()


def test_a_model_whose_base_named_unused_code_opens_again(tmp_path):
    model = load_model(RELEASED / "encoder")
    model._network.encoder.config.auto_map = {"AutoModel": "unused.Model"}
    model.save(tmp_path / "model")
    assert load_model(tmp_path / "model").predict(POSTS) == model.predict(POSTS)


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json", "model.safetensors", "head.safetensors"])
def test_a_missing_file_is_refused(name, encoder):
    (encoder / name).unlink()
    with pytest.raises(InputError, match="incomplete or damaged"):
        load_model(encoder)


@pytest.mark.parametrize("name", ["model.safetensors", "head.safetensors"])
@pytest.mark.parametrize("factor", [0, np.nan])
def test_blank_weights_are_refused(name, factor, encoder):
    save_file({key: weights * factor for key, weights in load_file(encoder / name).items()}, encoder / name)
    with pytest.raises(InputError, match=f"incomplete or damaged.*{name}"):
        load_model(encoder)


def test_one_changed_byte_of_a_nested_model_is_refused_and_other_files_do_not_count(tmp_path):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    load_model(RELEASED / "two_step_encoder").save(tmp_path)
    (tmp_path / "notes.txt").write_text("changed", encoding="utf-8")
    integrity.verify_saved(tmp_path)
    head = tmp_path / "season/head.safetensors"
    head.write_bytes(head.read_bytes()[:-1] + b"\x01")
    with pytest.raises(InputError, match=r"season/head\.safetensors has changed"):
        load_model(tmp_path)


def test_label_hashes_each_file_once(encoder, export, tmp_path, monkeypatch):
    hashed, real = Counter(), integrity.file_sha256
    monkeypatch.setattr(integrity, "file_sha256", lambda path: hashed.update([path.name]) or real(path))
    label_file(export, encoder, tmp_path / "out.csv")
    assert hashed["model.safetensors"] == max(hashed.values()) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_saved_model_is_its_owners_alone(tmp_path):
    posts = load_corpus("sample_adr")
    EncoderClassifier(model=str(RELEASED / "encoder"), epochs=1).fit(posts[:16], posts[16:32]).save(tmp_path / "model")
    assert not [path for path in (tmp_path / "model", *tmp_path.glob("model/*")) if path.stat().st_mode & 0o077]


def test_the_notice_on_a_card_from_0_4_0_reaches_every_user_and_survives_saving(export, tmp_path):
    folder = shutil.copytree(RELEASED / "encoder", tmp_path / "old")
    limit = "- It learnt from a small, model-written sample. It shows that the code runs: do not rely on it.\n"
    (folder / "README.md").write_text(limit, encoding="utf-8")
    with pytest.warns(InputWarning, match="model-written sample"):
        load_model(folder).save(tmp_path / "new")
    assert "model-written sample" in str(label_file(export, tmp_path / "new", tmp_path / "out.csv"))
