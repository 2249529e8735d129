import pytest

from healthposts import InputError, Post, load_model, locate, score_spans
from healthposts.methods.bilstm import BiLstmTagger

REACTIONS = ["rash", "bad cramps", "nausea", "hair loss"]


def posts(drugs):
    """The same words are a reaction or an indication, and only what follows them tells which."""
    texts = [
        (f"{words} {link} {drug}", words, link) for words in REACTIONS for link in ("from", "needs") for drug in drugs
    ]
    return [Post(text, text, spans=locate(text, [words] if link == "from" else [])) for text, words, link in texts]


TRAIN, DEV, TEST = posts(["zorvex", "mellatin", "quorin"]), posts(["dovapril"]), posts(["unheardof"])


@pytest.fixture(scope="module")
def tagger():
    return BiLstmTagger(min_steps=60).fit([*TRAIN, Post("blank", " ")], DEV)


def test_it_reads_what_follows_a_word(tagger):
    assert score_spans(TEST, tagger.predict(TEST)).f1 == 1


def test_a_post_is_tagged_the_same_beside_any_other(tagger):
    odd = [Post("empty", ""), Post("long", "and so on " * 1000), Post("unknown", "😀 \u200b ΩΩ")]
    assert tagger.predict([*odd, *TEST]) == [tagger.predict([post])[0] for post in (*odd, *TEST)]
    assert tagger.predict([]) == []


def test_it_is_the_same_after_saving_and_after_training_again(tagger, tmp_path):
    tagger.save(tmp_path)
    assert load_model(tmp_path).predict(TEST) == tagger.predict(TEST)
    assert BiLstmTagger(min_steps=60).fit(TRAIN, DEV).details == tagger.details


def test_it_needs_spans_and_development_posts():
    with pytest.raises(InputError, match="has a span"):
        BiLstmTagger().fit([Post("1", "fine")], DEV)
    with pytest.raises(InputError, match="development posts"):
        BiLstmTagger().fit(TRAIN, [])
