import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from healthposts import Post, Prediction, Span, score_spans
from healthposts.data.sentences import predict_by_sentence, sentence_offsets, training_sentences

PIECES = ["zorvex", "Took", "2.5 mg", "Dr.", ". ", "?! ", "...", "\n", "\r\n", " ", "\u200b", "😀", "µ", '"', "(", "。"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def zorvex_in(text):
    return tuple(Span("DRUG", [match.span()]) for match in re.finditer("zorvex", text))


@given(texts | st.text())
def test_sentences_are_in_order_and_lose_only_space(text):
    offsets = sentence_offsets(text)
    assert all(end <= start for (_, end), (start, _) in pairwise(offsets))
    assert "".join("".join(text[start:end] for start, end in offsets).split()) == "".join(text.split())


@given(texts, st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20)), max_size=4))
def test_every_span_is_in_one_training_sentence_with_its_words(text, places):
    spans = [Span("A", [(at, at + size)]) for at, size in places if at + size <= len(text)]
    expected = sorted(words for span in spans if (words := span.text_in(text).strip()))
    sentences = training_sentences([Post("1", text, spans=spans)])
    found = (span.text_in(each.text).strip() for each in sentences for span in each.spans)
    assert sorted(filter(None, found)) == expected
    assert training_sentences([Post("1", text, spans=spans)], True) == [each for each in sentences if each.spans]


@given(st.lists(texts, max_size=3))
def test_spans_found_by_sentence_return_to_their_place(texts):
    posts = [Post(str(number), text, spans=zorvex_in(text)) for number, text in enumerate(texts)]
    found = predict_by_sentence(posts, lambda parts: [Prediction(p.id, spans=zorvex_in(p.text)) for p in parts])
    assert found == [Prediction(post.id, spans=post.spans) for post in posts]


def test_gold_spans_join_training_sentences_but_never_test_sentences():
    post, asked = Post("1", "I felt sick. Very sick.", spans=[Span("EFFECT", [(7, 22)])]), []
    predict_by_sentence([post], lambda parts: asked.extend(parts) or [Prediction(part.id) for part in parts])
    assert [(part.text, part.spans) for part in asked] == [("I felt sick.", ()), ("Very sick.", ())]
    assert [part.text for part in training_sentences([post])] == [post.text]


def test_a_failed_sentence_is_counted_and_an_invented_phrase_counts_once():
    post = Post("1", "Took zorvex. Fine. Fine. Bye.", spans=zorvex_in("Took zorvex"))
    invented = [Prediction("", ungrounded=(word,), ungrounded_labels=("DRUG",), reply=word) for word in ("Tea", "tea")]
    answers = [Prediction("", spans=post.spans, reply="zorvex"), *invented, Prediction("", error="timed out")]
    (joined,) = predict_by_sentence([post], lambda _: answers)
    score = score_spans([post], [joined], "document")
    assert (score.precision, score.recall, score.failed) == (0.5, 1, 1)
    assert joined.reply is None, "a cached fit asks again only where a post has an error and no reply"
