"""What `label` does unasked: calibration, bounded batches, private files, a lock, and plain text on the terminal."""

import json
import os
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from unittest import mock

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import ScriptedServer, fault

from healthposts import InputError, Post, label_file, load_corpus, load_model, read_posts
from healthposts.data.stretches import STRETCH_CHARACTERS, stretches
from healthposts.labelling import files, label_posts, sample_calibration, tables
from healthposts.labelling.batching import BATCH_CHARACTERS, batched
from healthposts.llm import ModelSpec
from healthposts.methods import Lexicon, SameLabel, Svm
from healthposts.prompting import TASK_NAMES, load_task

T5 = "hf:google/flan-t5-small"


def test_a_local_model_is_calibrated_on_the_sample(table, tmp_path, monkeypatch):
    monkeypatch.setattr(sample_calibration, "CALIBRATION_POSTS", 24)
    posts = load_corpus("sample_adr")[:20]
    summary = label_file(table(["text"], *([post.text] for post in posts)), T5, tmp_path / "out.jsonl", task="adr")
    threshold = sample_calibration.zero_shot_classifier(ModelSpec(model=T5), "adr", None).threshold
    said = read_posts(tmp_path / "out.jsonl")
    assert threshold != 0.5 and set(summary.labels) == {"Yes", "No"}
    assert all((post.label == "Yes") == (post.extra["score"] >= threshold) for post in said)
    assert "calibrated on 24 posts of the bundled, model-written sample" in str(summary)


@pytest.mark.parametrize("task", [task for task in TASK_NAMES if load_task(task).definition.kind == "classification"])
def test_every_bundled_classification_task_is_calibrated(task, monkeypatch):
    counts = Counter(post.label for post in sample_calibration.calibration_posts(task))
    assert counts == dict.fromkeys(load_task(task).labels, 60 // len(counts))
    monkeypatch.setattr(sample_calibration, "CALIBRATION_POSTS", 10)
    topic = "migraine" if task == "self_report" else None
    classifier = sample_calibration.zero_shot_classifier(ModelSpec(model=T5), task, topic)
    assert classifier.details["calibrated_on"] == 10
    assert ("migraine" in str(classifier.prompt_for(Post("1", "x")))) == bool(topic)


@given(st.lists(st.integers(0, 15)))
def test_batches_keep_order_and_both_limits(sizes):
    batches = list(batched(sizes, int, 3, 10))
    assert [size for batch in batches for size in batch] == sizes
    assert all(len(batch) == 1 or (0 < len(batch) <= 3 and sum(batch) <= 10) for batch in batches)


def test_batches_of_long_posts_count_text(table, models, tmp_path, monkeypatch):
    batches, real = [], files.label_batch
    monkeypatch.setattr(files, "label_batch", lambda batch, models: batches.append(len(batch)) or real(batch, models))
    monkeypatch.setattr(tables, "PARQUET_GROUP_CHARACTERS", BATCH_CHARACTERS)
    path = table(["text"], *([f"{n} " + "nausea " * 7_000] for n in range(10)))
    assert label_file(path, models["svm"], tmp_path / "out.parquet").labelled == 10
    assert len(batches) == pyarrow.parquet.read_metadata(tmp_path / "out.parquet").num_row_groups == 3


@pytest.mark.parametrize("name", ["svm", "sentence_svm"])
def test_a_model_gets_a_bounded_batch_in_memory_too(name, models, monkeypatch):
    sizes, real = [], Svm.predict
    monkeypatch.setattr(Svm, "predict", lambda self, posts: sizes.append(posts) or real(self, posts))
    assert (
        len(label_posts([Post(str(n), "It was fine today. " * 5_000) for n in range(6)], [load_model(models[name])]))
        == 6
    )
    assert all(len(posts) <= 2_000 and sum(len(post.text) for post in posts) <= BATCH_CHARACTERS for posts in sizes)


@given(st.text("ab. \n", max_size=60))
def test_stretches_cover_the_text_and_cut_no_word_if_they_can(text):
    with mock.patch("healthposts.data.stretches.STRETCH_CHARACTERS", 10):
        parts = [text[start:end] for start, end in stretches(text, 0, len(text))]
    assert "".join(parts) == text and max(map(len, parts)) <= 10
    assert all(after[0].isspace() or not set(part[5:]) & set(" \n") for part, after in pairwise(parts))


def test_a_tagger_reads_a_huge_post_in_stretches_and_misses_nothing(models, monkeypatch):
    tagger, post = load_model(models["lexicon"]), Post("1", ("It was a long day. " * 50 + "Then nausea. ") * 300)
    (whole,), lengths, real = tagger.predict([post]), [], Lexicon.predict
    monkeypatch.setattr(
        Lexicon, "predict", lambda self, posts: lengths.extend(len(each.text) for each in posts) or real(self, posts)
    )
    assert label_posts([post], [tagger])[0].spans == whole.spans
    assert len(whole.spans) >= 300 and max(lengths) <= STRETCH_CHARACTERS < len(post.text)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_the_output_and_the_resume_state_are_their_owners_alone(suffix, table, models, tmp_path, monkeypatch):
    modes, real = {}, files._joined

    def looking(*arguments):
        modes.update({path.name: path.stat().st_mode & 0o077 for path in tmp_path.rglob("*.sqlite*")})
        return real(*arguments)

    monkeypatch.setattr(files, "_joined", looking)
    out = label_file(table(["text"], ["a rash"]), models["lexicon"], tmp_path / f"out{suffix}").out
    assert set(modes.values()) == {out.stat().st_mode & 0o077} == {0}


def test_two_runs_cannot_write_one_output(table, models, tmp_path, monkeypatch, rows_of):
    posts, out, real = table(["text"], ["a rash"]), tmp_path / "out.csv", Lexicon.predict

    def meanwhile(self, batch):
        monkeypatch.setenv("HEALTHPOSTS_CACHE", str(tmp_path / "another-cache"))
        for _ in range(2):
            with pytest.raises(InputError, match="Another run is writing"):
                label_file(posts, models["svm"], tmp_path / "x" / ".." / out.name, overwrite=True)
        return real(self, batch)

    monkeypatch.setattr(Lexicon, "predict", meanwhile)
    label_file(posts, models["lexicon"], out)
    assert "spans" in rows_of(out)[0]
    assert not list(tmp_path.glob(".*"))


def test_no_escape_code_reaches_the_terminal(table, sample, tmp_path, command):
    code, out = "\x1b]0;title\x07\x9b2J", tmp_path / "out.csv"
    SameLabel().fit([replace(post, label=code + post.label) for post in sample], []).save(tmp_path / "model")
    posts = table(["text"], ["one"])
    printed = command(posts, "--model", tmp_path / "model", "--out", out)[1]
    printed += command(table([code, "b"], [1, 2], name="odd.csv"), "--model", tmp_path / "model", "--out", out)[1]
    with ScriptedServer(lambda request: fault(400, f"Refused {code}")) as server:
        printed += command(posts, "--model", json.dumps(server.model()), "--task", "adr", "--out", out)[1]
    assert printed.count("title") >= 3
    assert not set(printed) & set("\x1b\x07\x9b")


def test_the_command_takes_the_server_of_a_saved_model(table, models, tmp_path, command):
    posts, out = table(["text"], ["one"]), tmp_path / "out.csv"
    with ScriptedServer() as server:
        sample_calibration.zero_shot_classifier(ModelSpec(**server.model()), "adr", None).save(tmp_path / "model")
        status, printed = command(posts, "--model", tmp_path / "model", "--out", out)
        assert (status, "Give --llm with a server" in printed, server.requests) == (2, True, [])
        named = ["--llm", json.dumps(server.model()), "--out", out]
        assert command(posts, "--model", tmp_path / "model", *named)[0] == 0
        assert command(posts, "--model", models["svm"], *named)[0] == 2
    assert len(server.requests) == 1
