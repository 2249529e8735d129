from dataclasses import replace

import numpy as np
import pytest
import torch
from llm.tiny_models import FLAN, WORDS, needs_int8, save_tiny_model
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from healthposts import InputError, Post, load_corpus, load_model, score_labels
from healthposts.data.splits import make_split
from healthposts.llm.local import loading, states
from healthposts.llm.local.weights import find_weights
from healthposts.methods import Probe, SameLabel
from healthposts.methods.probe import PIECE_CHARACTERS


@pytest.fixture(scope="module")
def fold():
    return make_split(load_corpus("sample_adr"), 1, 13).folds[0]


@pytest.fixture(scope="module")
def probe(fold):
    """flan-t5-small cannot follow the question."""
    return Probe(model="google/flan-t5-base").fit(fold.train, fold.dev[:40])


def scores(model, posts):
    return np.array([said.score for said in model.predict(posts)])


@pytest.mark.parametrize("kind", ["llama", "gpt2", FLAN])
def test_a_batch_gives_the_states_that_transformers_gives_each_question_alone(tmp_path, kind):
    name = FLAN if kind == FLAN else save_tiny_model(tmp_path, kind, num_hidden_layers=8)
    weights, questions = find_weights(name, None, "full"), [WORDS[:size] for size in (40, 3, 90, 17)]
    found = states.inner_states(weights, questions)
    plain = (AutoModelForSeq2SeqLM if kind == FLAN else AutoModelForCausalLM).from_pretrained(name).eval()
    for question, state in zip(questions, found, strict=True):
        ids = torch.tensor([loading.load(weights).chat.prompt_ids([{"role": "user", "content": question}])])
        start = {"decoder_input_ids": torch.tensor([[0]])} if kind == FLAN else {}
        output = plain(ids, **start, output_hidden_states=True)
        layers = output.decoder_hidden_states if kind == FLAN else output.hidden_states
        expected = torch.cat([layer[0, -1] for layer in layers[2:5]]).detach().numpy()
        assert np.abs(state - expected).max() < 1e-3 * np.abs(expected).max()


def test_it_beats_the_floor_and_its_saved_copy_agrees(probe, fold, tmp_path):
    floor = SameLabel().fit(fold.train, fold.dev)
    assert score_labels(fold.test, probe.predict(fold.test)).f1 > score_labels(fold.test, floor.predict(fold.test)).f1
    probe.save(tmp_path)
    assert load_model(tmp_path).predict(fold.test[:9]) == probe.predict(fold.test[:9])
    assert probe.predict([]) == []


def test_evidence_at_the_end_of_a_long_post_counts_and_empty_posts_are_labelled(probe, fold):
    clearest = fold.train[scores(probe, fold.train[:10]).argmax()]
    filler = ("We walked to the shop. " * 50)[: PIECE_CHARACTERS - 1] + "."
    posts = [clearest, Post("long", f"{filler} {clearest.text}"), Post("empty", ""), Post("blank", " " * 2000)]
    alone, in_long, *others = scores(probe, posts)
    assert alone > 0.5 and in_long == pytest.approx(alone, abs=1e-3) and np.isfinite(others).all()


@needs_int8
def test_int8_changes_the_scores_little(probe, fold, tmp_path):
    probe.save(tmp_path)
    full, rounded = (scores(model, fold.dev[:20]) for model in (probe, load_model(tmp_path, "int8")))
    assert (full != rounded).any() and np.corrcoef(full, rounded)[0, 1] > 0.9


def test_the_next_fold_reads_only_its_new_posts_and_three_labels_are_learnt(tmp_path, monkeypatch):
    posts = [Post(str(n), f"{n} {word}", word) for n in range(8) for word in ("rash", "pain", "gone")]
    method, read, real = Probe(model=save_tiny_model(tmp_path), question=""), [], states.inner_states
    monkeypatch.setattr(states, "inner_states", lambda weights, asked: read.append(len(asked)) or real(weights, asked))
    method.fit(posts[:15], posts[15:18])
    method.fit(posts[3:18], posts[18:21])
    assert read == [18, 3]
    assert [said.label for said in method.predict(posts[3:18])] == [post.label for post in posts[3:18]]


def test_an_encoder_and_unlabelled_posts_are_refused(fold):
    with pytest.raises(InputError, match="is an encoder"):
        Probe(model="sentence-transformers/all-MiniLM-L6-v2").fit(fold.train, fold.dev)
    with pytest.raises(InputError, match="no label"):
        Probe().fit([replace(post, label=None) for post in fold.train], fold.dev)
