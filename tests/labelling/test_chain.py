import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthposts import InputError, Post, Prediction, Span, load_model
from healthposts.labelling import Labelled, label_posts
from healthposts.methods import Lexicon, SameLabel, Svm

HARMLESS = "Picked up my prescription today and the pharmacist was lovely."
REACTION = "This drug gave me terrible nausea and headaches."


def tagger(label, word, sentences=False):
    model = Lexicon().fit([Post("1", word, spans=(Span(label, ((0, len(word)),)),))], [])
    model.details["sentences"] = sentences
    return model


def always(label, other):
    return SameLabel().fit([Post(n, "x", each) for n, each in enumerate([label, label, other])], [])


def test_one_model_gives_its_own_predictions(models, sample):
    svm = load_model(models["svm"])
    assert label_posts(sample, [svm]) == [Labelled(p.id, p.label, p.score) for p in svm.predict(sample)]
    assert label_posts([], [svm]) == []


def test_a_later_model_sees_only_the_posts_called_yes(models, sample):
    svm, lexicon = load_model(models["svm"]), load_model(models["lexicon"])
    results, tagged = label_posts(sample, [svm, lexicon]), lexicon.predict(sample)
    assert any(alone.spans and result.label == "No" for result, alone in zip(results, tagged, strict=True))
    assert [r.spans for r in results] == [
        alone.spans if result.label == "Yes" else () for result, alone in zip(results, tagged, strict=True)
    ]


def test_the_last_classifier_to_see_a_post_labels_it(models):
    posts = [Post("1", HARMLESS), Post("2", REACTION)]
    results = label_posts(posts, [load_model(models["svm"]), always("Mild", "Severe")])
    assert [result.label for result in results] == ["No", "Mild"]


def test_a_label_that_the_next_would_replace_is_refused():
    with pytest.raises(InputError, match="Only a Yes/No classifier"):
        label_posts([], [always("Mild", "Severe"), always("Yes", "No")])


def test_taggers_add_up():
    (result,) = label_posts([Post("1", "rash from zorvex")], [tagger("DRUG", "zorvex"), tagger("ADR", "rash")])
    assert result.spans == (Span("ADR", ((0, 4),)), Span("DRUG", ((10, 16),)))


def test_one_sentence_decides_a_long_post(models):
    model = load_model(models["sentence_svm"])
    (result,) = label_posts([Post("1", " ".join([HARMLESS] * 20 + [REACTION, HARMLESS]))], [model])
    (alone,) = model.predict([Post("1", REACTION)])
    assert result == Labelled("1", "Yes", alone.score, sentence=REACTION)


def test_a_sentence_with_nothing_to_report_hides_no_finding(models, monkeypatch):
    said = {"Nice day.": ("Other", 0.99), "Bad rash.": ("Severe", 0.7), "An itch.": ("Mild", 0.6)}
    monkeypatch.setattr(Svm, "predict", lambda self, posts: [Prediction(post.id, *said[post.text]) for post in posts])
    (result,) = label_posts([Post("1", " ".join(said))], [load_model(models["sentence_svm"])])
    assert result == Labelled("1", "Severe", 0.7, sentence="Bad rash.")


def test_a_failed_sentence_is_no_reason_to_say_no(models, monkeypatch):
    model, said = load_model(models["sentence_svm"]), {"Fine.": "No", "Rash.": "Yes"}

    def predict(self, posts):
        return [Prediction(p.id, said[p.text], 0.5) if p.text in said else Prediction(p.id, error="500") for p in posts]

    monkeypatch.setattr(Svm, "predict", predict)
    unsure, sure = label_posts([Post("1", "Fine. Lost rash."), Post("2", "Lost. Rash.")], [model, tagger("A", "rash")])
    assert unsure == Labelled("1", error="500")
    assert (sure.label, sure.error, len(sure.spans)) == ("Yes", None, 1)


@given(st.lists(st.sampled_from(["zorvex", "Then 😀 é", ". ", "!", "\n\n", "\r\n", "Dr. A", "  "])))
def test_spans_found_by_sentence_are_offsets_into_the_whole_post(pieces):
    posts = [Post("1", " ".join(pieces))]
    (result,) = label_posts(posts, [tagger("DRUG", "zorvex", sentences=True)])
    assert [span.text_in(posts[0].text) for span in result.spans] == ["zorvex"] * pieces.count("zorvex")
