import copy
import random
from functools import partial

import pytest
import torch
from llm.tiny_models import needs_int8
from transformers import BertweetTokenizer, RobertaConfig, RobertaModel

from healthposts import HealthpostsError, InputError, Post, Span, label_file, load_model, score_labels, score_spans
from healthposts.methods import EncoderClassifier, EncoderTagger, Svm
from healthposts.torch_support.linear import speed_up_linear_layers

FILLER = ["today", "was", "long", "and", "we", "took", "the", "bus", "home", "again", "before", "dinner"]
QUICK = {"epochs": 2, "batch_size": 8, "learning_rate": 2e-4, "max_tokens": 32}


def made_up_posts(count, seed, words=(3, 14)):
    """Filler, with "zorvex" somewhere in every other post."""
    rng, posts = random.Random(seed), []
    for number in range(count):
        tokens = rng.choices(FILLER, k=rng.randint(*words))
        if number % 2:
            tokens.insert(rng.randint(0, len(tokens)), "zorvex")
        text = " ".join(tokens)
        spans = [Span("DRUG", [(text.index("zorvex"), text.index("zorvex") + 6)])] if number % 2 else []
        posts.append(Post(str(number), text, "Yes" if spans else "No", spans))
    return posts


TRAIN, DEV, TEST = made_up_posts(80, 0), made_up_posts(16, 1), made_up_posts(16, 2)
LONG = " ".join(random.Random(3).choices(FILLER, k=700))


@pytest.fixture(scope="module")
def classifier():
    return EncoderClassifier(**QUICK).fit([*TRAIN, Post("long", f"{LONG} zorvex", "Yes")], DEV)


@pytest.fixture(scope="module")
def tagger():
    return EncoderTagger(**QUICK).fit(TRAIN, DEV)


def test_a_huge_post_is_tokenized_in_stretches_to_the_same_tokens(classifier, monkeypatch):
    network, texts = classifier._network, ["zorvex", f"{LONG}. " * 70, ""]
    expected, lengths, real = network._encode(texts), [], network._encode
    monkeypatch.setattr(network, "_encode", lambda texts: lengths.append(sum(map(len, texts))) or real(texts))
    assert network.tokenize(texts) == expected and max(lengths) <= 100_000 < len(texts[1])


def found(tagger, text):
    (prediction,) = tagger.predict([Post("1", text)])
    return [(span.start, span.end) for span in prediction.spans]


def test_a_real_encoder_learns_labels_and_spans(classifier, tagger):
    assert score_labels(TEST, classifier.predict(TEST)).f1 == score_spans(TEST, tagger.predict(TEST)).f1 == 1


def test_the_end_of_a_long_post_decides_its_label(classifier):
    predictions = classifier.predict([Post("1", LONG), Post("2", f"{LONG} zorvex")])
    assert [prediction.label for prediction in predictions] == ["No", "Yes"]
    assert classifier.details["long_posts"] == 1


def test_a_drug_is_found_at_any_place_in_a_long_post(tagger):
    for words_before in (*range(18, 34), 700):
        before = " ".join(LONG.split()[:words_before])
        assert found(tagger, f"{before} zorvex {LONG[:200]}") == [(len(before) + 1, len(before) + 7)]


@pytest.mark.parametrize("before", ["took \u200b ", "took\u200b", "😀 took ", "we\r\n\ttook ", "[SEP] took "])
def test_odd_characters_shift_no_label(tagger, before):
    assert (len(before), len(before) + 6) in found(tagger, f"{before}zorvex today")


def test_a_post_gets_the_same_answer_alone_and_beside_others(classifier):
    (alone,), together = (
        classifier.predict([Post("ok", "ok")]),
        classifier.predict([Post("ok", "ok"), *TEST, Post("l", LONG)]),
    )
    assert (alone.label, alone.score) == (together[0].label, pytest.approx(together[0].score, abs=1e-5))


@needs_int8
def test_int8_is_close_and_owes_nothing_to_a_posts_neighbours(classifier, tagger, tmp_path):
    classifier.save(tmp_path / "classifier")
    tagger.save(tmp_path / "tagger")
    fast, posts = load_model(tmp_path / "classifier", "int8"), [*TEST, Post("long", LONG), Post("empty", "")]
    together = fast.predict(posts)
    alone = [fast.predict([post])[0].score for post in posts]
    assert [each.score for each in together] == pytest.approx(alone, abs=1e-6)
    assert together != classifier.predict(posts)
    assert score_labels(TEST, together[: len(TEST)]).f1 == 1
    assert load_model(tmp_path / "tagger", "int8").predict(TEST) == tagger.predict(TEST)
    with pytest.raises(InputError, match="cannot be saved"):
        fast.save(tmp_path / "again")


@needs_int8
def test_a_file_is_labelled_in_int8_and_the_summary_says_so(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    (tmp_path / "posts.txt").write_text("\n".join(post.text for post in TEST), encoding="utf-8")
    summary = label_file(tmp_path / "posts.txt", tmp_path / "model", tmp_path / "out.jsonl", precision="int8")
    assert summary.labels == {"Yes": 8, "No": 8} and "ran in int8" in str(summary)
    Svm().fit(TRAIN, DEV).save(tmp_path / "svm")
    with pytest.raises(InputError, match="for saved encoders"):
        label_file(tmp_path / "posts.txt", tmp_path / "svm", tmp_path / "svm.jsonl", precision="int8")


def test_many_posts_get_the_answers_that_a_few_do_and_leave_the_threads_as_they_were(classifier, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads := 2)
    posts = made_up_posts(1500, 5)
    many, few = classifier.predict(posts)[::100], classifier.predict(posts[::100])
    assert [each.score for each in many] == pytest.approx([each.score for each in few], abs=1e-5)
    assert torch.get_num_threads() == threads


def test_empty_input_is_no_fault(classifier, tagger):
    assert classifier.predict([]) == tagger.predict([]) == []
    assert 0 <= classifier.predict([Post("1", "")])[0].score <= 1
    assert found(tagger, "") == found(tagger, "\u200b") == []


@pytest.mark.parametrize("method", ["classifier", "tagger"])
def test_a_saved_model_has_no_pickle_and_gives_the_same_answers(method, request, tmp_path):
    fitted = request.getfixturevalue(method)
    fitted.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} <= {".json", ".safetensors", ".txt"}
    assert load_model(tmp_path).predict(TEST) == fitted.predict(TEST)


@pytest.fixture(scope="module")
def tiny_bertweet(tmp_path_factory):
    """BERTweet's shape: 128 positions, and a tokenizer in Python that gives no offsets."""
    folder = tmp_path_factory.mktemp("bertweet")
    letters = [letter + mark for letter in "abcdefghijklmnopqrstuvwxyz" for mark in ("", "@@")]
    (folder / "vocab.txt").write_text("".join(f"{token} 1\n" for token in letters), encoding="utf-8")
    (folder / "bpe.codes").write_text("q q 1\n", encoding="utf-8")
    BertweetTokenizer(str(folder / "vocab.txt"), str(folder / "bpe.codes")).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    RobertaModel(RobertaConfig(vocab_size=60, max_position_embeddings=130, **shape)).save_pretrained(folder)
    return str(folder)


def test_200_words_fit_a_model_of_128_positions_and_are_counted(tiny_bertweet, tmp_path):
    long = made_up_posts(2, 4, words=(200, 200))
    EncoderTagger(model=tiny_bertweet, epochs=4, batch_size=4, learning_rate=1e-2).fit(TRAIN + long, DEV).save(tmp_path)
    tagger = load_model(tmp_path)
    assert tagger.details["long_posts"] == 2
    assert score_spans(long, tagger.predict(long)).f1 == 1


def test_the_best_epoch_is_kept_and_the_seed_decides_all(tiny_bertweet):
    contrary = [Post(post.id, post.text, "No" if post.spans else "Yes") for post in DEV]
    settings = {"model": tiny_bertweet, "epochs": 1, "min_steps": 60, "batch_size": 8, "learning_rate": 3e-3}
    first, again, other = (EncoderClassifier(**settings, seed=seed).fit(TRAIN, contrary) for seed in (0, 0, 1))
    history = [row["dev_f1"] for row in first.details["history"]]
    assert len(history) == 6 and history[-1] < max(history)
    assert score_labels(contrary, first.predict(contrary)).f1 == max(history)
    assert first.predict(TEST) == again.predict(TEST) != other.predict(TEST)


def test_divergence_is_explained(tiny_bertweet):
    with pytest.raises(HealthpostsError, match="Lower learning_rate"):
        EncoderClassifier(model=tiny_bertweet, learning_rate=1e30).fit(TRAIN, DEV)


def test_unusable_models_and_posts_are_explained(tmp_path):
    with pytest.raises(InputError, match="holds no model"):
        EncoderClassifier(model=str(tmp_path)).fit(TRAIN, DEV)
    with pytest.raises(InputError, match="encoder-decoder"):
        EncoderClassifier(model="google/flan-t5-small").fit(TRAIN, DEV)
    with pytest.raises(InputError, match="has a span"):
        EncoderTagger().fit(TRAIN[::2], DEV)


@pytest.mark.parametrize("bias", [True, False])
def test_the_faster_linear_layer_has_the_same_values_and_gradients(bias, monkeypatch):
    monkeypatch.setattr("healthposts.torch_support.linear.has_avx512", lambda: True)
    torch.manual_seed(0)
    plain = torch.nn.Linear(24, 40, bias)
    fast, rows = copy.deepcopy(plain), torch.randn(3, 7, 24, requires_grad=True)
    speed_up_linear_layers(fast)
    results = [
        (layer(rows), *torch.autograd.grad(layer(rows).sin().sum(), [rows, *layer.parameters()]))
        for layer in (plain, fast)
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
