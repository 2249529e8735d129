from itertools import pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from healthposts import InputError, Post, Span, load_model, score_spans
from healthposts.labelling.chain import label_posts
from healthposts.methods.crf import Crf
from healthposts.methods.tagger import CrfTagger, RefitTagger, SentenceTagger
from healthposts.methods.tags import best_tags

TAGS = 5


def well_formed_paths(length):
    paths = product(range(TAGS), repeat=length)
    return [p for p in paths if all(b % 2 or b == 0 or a in (b - 1, b) for a, b in pairwise([0, *p]))]


def path_scores(crf, logits):
    """Every well-formed path with its score, summed term by term."""
    steps = crf.transitions
    return {
        path: sum((logits[at, b] + steps[a, b] for at, (a, b) in enumerate(pairwise([0, *path]))), 0 * steps[0, 0])
        for path in well_formed_paths(len(logits))
    }


def random_crf(seed):
    torch.manual_seed(seed)
    crf = Crf(TAGS).double()
    torch.nn.init.normal_(crf.weights, std=0.04)
    return crf


@given(st.lists(st.integers(0, 3), min_size=1, max_size=3), st.integers(0, 999))
def test_the_loss_and_its_gradients_are_those_of_brute_force(lengths, seed):
    crf = random_crf(seed)
    logits = [torch.randn(length, TAGS, dtype=torch.double, requires_grad=True) for length in lengths]
    scored = [path_scores(crf, own) for own in logits]
    truths = [list(scores)[seed % len(scores)] for scores in scored]
    expected = sum(torch.stack([*s.values()]).logsumexp(0) - s[truth] for s, truth in zip(scored, truths, strict=True))
    loss = crf(logits, [torch.tensor(truth, dtype=torch.long) for truth in truths])
    results = [
        (each, *torch.autograd.grad(each, [crf.weights, *logits], materialize_grads=True)) for each in (loss, expected)
    ]
    torch.testing.assert_close(*results)


@given(st.integers(0, 4), st.integers(0, 999))
def test_decoding_finds_the_path_of_brute_force(length, seed):
    crf = random_crf(seed).requires_grad_(False)
    logits = torch.randn(length, TAGS, dtype=torch.double)
    scores = path_scores(crf, logits)
    assert tuple(best_tags(logits.numpy(), crf.transitions.numpy())) == max(scores, key=scores.get)


def marked(name, text):
    phrases = {"zorvex": "DRUG", "bad rash": "EFFECT"}
    spans = [Span(label, [(at, at + len(s))]) for s, label in phrases.items() if (at := text.find(s)) >= 0]
    return Post(name, text, spans=spans)


SENTENCES = ["I took zorvex.", "Then a bad rash came.", "We went home.", "It was late."]
TRAIN = [marked(f"{a}{b}", f"{SENTENCES[a]} {SENTENCES[b]}") for a in range(4) for b in range(4) if a != b]
QUICK = {"epochs": 5, "batch_size": 8, "learning_rate": 5e-4, "max_tokens": 16}


@pytest.fixture(scope="module")
def tagger():
    long = Post("long", "a " + "very bad rash " * 8, spans=[Span("EFFECT", [(2, 113)])])
    return CrfTagger(**QUICK).fit([*TRAIN, *TRAIN, long, Post("invisible", "\u200b")], TRAIN[:4])


def test_a_real_encoder_learns_through_the_crf_and_so_do_its_transitions(tagger):
    assert score_spans(TRAIN, tagger.predict(TRAIN)).f1 == 1
    assert tagger.crf.transitions.abs().max() > 0.1
    # Some windows of the long post open inside its span. A forbidden gold path would cost thousands.
    assert tagger.details["long_posts"] == 1 and tagger.details["history"][0]["loss"] < 10


def test_the_chain_has_a_tag_for_each_word_and_the_last_is_from_the_last_word(tagger, monkeypatch):
    decoded = []
    monkeypatch.setattr("healthposts.methods.tagger.best_tags", lambda rows, _: decoded.append(rows) or [0, 1, 3])
    (prediction,) = tagger.predict([Post("1", "took zorvex rash")])
    (ids,) = tagger._network.tokenize(["took zorvex rash"])
    (logits,) = tagger._network.read([ids])
    assert len(ids) > 3 and decoded[0].tolist() == logits[[0, 1, -1]].tolist()
    assert prediction.spans == (Span("DRUG", [(5, 11)]), Span("EFFECT", [(12, 16)]))


def test_padding_changes_no_logit(tagger):
    short, long = tagger._network.tokenize(["ok", "then a bad rash came and went"])
    torch.testing.assert_close(tagger._network([short])[0], tagger._network([short, long])[0], atol=1e-4, rtol=0)


def test_spans_keep_their_place_after_empty_lines_odd_characters_and_the_last_position(tagger):
    text = "We went home.\r\n\n\u200b\n" + "we went home and " * 150 + "I took \u200b zorvex."
    empty, prediction = tagger.predict([Post("0", ""), Post("1", text)])
    assert (empty.spans, prediction.spans) == ((), (Span("DRUG", [(len(text) - 7, len(text) - 1)]),))


def test_a_saved_crf_gives_the_same_answers_and_labels_posts(tagger, tmp_path):
    tagger.save(tmp_path)
    loaded = load_model(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} <= {".json", ".safetensors", ".txt"}
    assert torch.equal(loaded.crf.transitions, tagger.crf.transitions)
    assert [each.spans for each in label_posts(TRAIN, [loaded])] == [each.spans for each in tagger.predict(TRAIN)]


def test_the_switch_drops_training_sentences_and_no_others():
    fitted = SentenceTagger(epochs=1, drop_entity_free=True).fit(TRAIN, TRAIN)
    assert fitted.details["training_sentences"] == len(TRAIN)
    assert fitted.details["dev_f1"] == score_spans(TRAIN, fitted.predict(TRAIN)).f1
    with pytest.raises(InputError, match="None of the 1 training posts has a span"):
        SentenceTagger(drop_entity_free=True).fit(TRAIN[-1:], TRAIN)


def test_a_refit_learns_from_development_posts_and_claims_no_score_on_them(tmp_path):
    RefitTagger(epochs=2).fit(TRAIN[-1:], TRAIN[:1]).save(tmp_path)
    details = load_model(tmp_path).details
    assert (details["labels"], details["epoch"], "dev_f1" in details) == (["DRUG", "EFFECT"], 2, False)
