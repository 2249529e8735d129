"""What the notebook shows of a method is what the method really does."""

import re

import numpy as np
import pytest
from llm.tiny_models import save_tiny_model
from safetensors.numpy import load_file

from healthposts import load_corpus
from healthposts.experiment import Study
from healthposts.methods import TunedLlm, lora
from healthposts.prompting import choose_examples, load_task
from healthposts.studies.adr_detection import steps
from healthposts.studies.adr_detection.design import DESIGN

POSTS = load_corpus("sample_adr")[:30]


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_the_tokens_and_weights_on_show_are_those_that_are_trained(architecture, tmp_path, monkeypatch):
    seen, loss = [], lora.answer_loss
    monkeypatch.setattr(lora, "answer_loss", lambda network, some: seen.extend(some) or loss(network, some))
    posts = [
        min((post for post in POSTS if post.label == label), key=lambda post: len(post.text)) for label in ("Yes", "No")
    ]
    student = TunedLlm(backbone=save_tiny_model(tmp_path / "base", architecture), rank=2, epochs=1, precision="full")
    shown = re.findall(r"last (\d+) of these (\d+)", repr(steps.loss_tokens(student, posts)))
    weights = repr(steps.weights(student))
    student.fit(posts, posts[:1]).save(tmp_path / "saved")
    assert sorted(shown) == sorted((str(len(answer)), str(len(prompt + answer))) for prompt, answer in seen)
    adapter = load_file(tmp_path / "saved/adapter/adapter_model.safetensors")
    assert f"Adapters, trained {sum(matrix.size for matrix in adapter.values()):,} " in weights


def test_each_chosen_post_is_its_clusters_nearest_to_the_centre_and_is_quoted_only_if_allowed(tmp_path):
    chosen = choose_examples(load_task("adr"), POSTS, 3, "clusters")
    found = chosen.clusters
    gaps = np.linalg.norm(found.embeddings - found.centres[found.assignment], axis=1)
    assert gaps[found.central] == pytest.approx([gaps[found.assignment == number].min() for number in range(3)])
    rows = (f"post {number},{'Yes' if number % 2 else 'No'}" for number in range(10))
    (tmp_path / "mine.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    for allowed in (True, False):
        study = Study(DESIGN, {"corpora": tmp_path / "mine.csv", "quote_posts": allowed})
        study.split(study.load())
        table = repr(steps.central_posts(study, chosen))
        assert [" ".join(post.text.split()) in table for post in chosen.posts] == [allowed] * 3
