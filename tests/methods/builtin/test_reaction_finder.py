import json
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from healthposts import HealthpostsError, InputError, Post, Span, load_model
from healthposts.methods import ReactionFinder, builtin_model
from healthposts.methods.builtin import build, deltas
from healthposts.methods.builtin.corpus import marked_lines, read_corpus
from healthposts.methods.builtin.passages import CONTEXT_TOKENS, PASSAGE_TOKENS, WORD_TOKENS, read_words
from healthposts.scores import score_labels

FILLER = "I picked up the prescription on Tuesday and then we drove home. "
PIECES = [
    "rash",
    "Lipitor",
    "gave me a",
    " ",
    " ",
    ". ",
    "\n",
    "\r\n",
    "\u200b",
    "😷",
    "\ud83d",
    "é",
    "[SEP]",
    "@me",
    FILLER * 6,
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.fixture(scope="module")
def model():
    return builtin_model()


def reactions(model, text, drug=None):
    (said,) = model.predict([Post("1", text, drug=drug)])
    return [(each.text, each.drug, each.who) for each in said.reactions]


@pytest.mark.parametrize(
    ("text", "drug", "expected"),
    [
        ("Sertraline gave me insomnia.", None, [("insomnia", "Sertraline", "self")]),
        ("My father got a rash from penicillin.", None, [("rash", "penicillin", "other")]),
        ("I started metformin in May. Since then I have had diarrhoea.", None, [("diarrhoea", "metformin", "self")]),
        ("Cisplatin caused nausea, so I take ondansetron for it.", None, [("nausea", "Cisplatin", "self")]),
        ("dizziness\ndry mouth", "Elavil", [("dizziness", "Elavil", "self"), ("dry mouth", "Elavil", "self")]),
        ("Ambien gave me a headache.", "Lipitor", [("headache", "Ambien", "self")]),
        ("My mum got a rash from amoxicilin.", "Lipitor", [("rash", "amoxicilin", "other")]),
        ("These pills gave me heartburn.", None, [("heartburn", None, "self")]),
    ],
)
def test_a_reaction_is_tied_to_its_drug(model, text, drug, expected):
    assert reactions(model, text, drug) == expected


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Two months on Zoloft and no headaches at all.", "negated"),
        ("I start Zoloft tomorrow and I am scared it will give me headaches.", "feared"),
        ("A new study links Zoloft to headaches.", "general"),
        ("I take Topamax for headaches.", "indication"),
        ("Topamax got rid of my headaches.", "benefit"),
    ],
)
def test_other_events_are_no_reactions(model, text, status):
    assert [(event.text, event.status) for event in model.events([Post("1", text)])[0]] == [("headaches", status)]
    assert not reactions(model, text)


def test_the_end_of_a_long_post_is_read_with_its_drug_column(model):
    text = FILLER * 80 + "It made me dizzy."
    assert reactions(model, text, "Fosamax") == [("dizzy", "Fosamax", "self")]


@given(texts, st.sampled_from([None, "", "Lipitor", "\u200b"]))
def test_any_text_gets_a_consistent_answer(model, text, drug):
    (said,) = model.predict([Post("1", text, drug=drug)])
    assert (said.label == "Yes") == bool(said.reactions) == (said.score >= model.threshold)
    assert all(each.text == text[each.start : each.end] == each.text.strip() for each in said.reactions)
    assert {(s.start, s.end) for s in said.spans if s.label == "ADR"} == {(r.start, r.end) for r in said.reactions}


@given(texts, st.sampled_from([None, "Lipitor"]))
def test_each_word_is_read_once_in_a_passage_that_fits(text, drug):
    def spell(words):
        return [list(map(ord, word.replace("\u200b", ""))) for word in words]

    (reading,) = read_words([Post("1", text, drug=drug)], spell)
    tokens = [token for passage in reading.passages for token in passage]
    assert all(len(passage) <= PASSAGE_TOKENS + CONTEXT_TOKENS + WORD_TOKENS + 2 for passage in reading.passages)
    assert reading.rows[1:] == sorted(set(reading.rows[1:]))
    for word, row in zip(reading.words[1:], reading.rows[1:], strict=True):
        assert chr(tokens[row]) == ("." if word.isspace() else "?" if word == "\ud83d" else word[0])


def test_neighbours_change_no_answer(model):
    posts = [Post("empty", ""), *read_corpus("dev")[::12]]
    for together, post in zip(model.predict(posts), posts, strict=True):
        (alone,) = model.predict([post])
        assert (together.id, together.reactions) == (post.id, alone.reactions)
        assert together.score == pytest.approx(alone.score, abs=1e-4)
    assert model.predict([]) == []


def test_reviewed_rows_with_or_without_spans_teach_it_and_it_forgets_little(model, tmp_path):
    yes = [
        Post(drug, f"{drug} day, zibby again", "Yes", (Span("ADR", ((len(drug) + 6, len(drug) + 11),)),) * (drug < "L"))
        for drug in ("Lyrica", "Humira", "Keppra", "Xarelto")
    ]
    no = [Post(f"no {post.id}", f"{post.id} gave me hiccups", "No") for post in yes]
    tuned = ReactionFinder(epochs=8, batch_size=8, learning_rate=1e-4).fit(yes + no, [])
    assert score_labels(yes + no, model.predict(yes + no)).f1 < 0.5
    assert score_labels(yes + no, tuned.predict(yes + no)).f1 == 1
    held_out = read_corpus("dev")[::4]
    assert score_labels(held_out, tuned.predict(held_out)).f1 > score_labels(held_out, model.predict(held_out)).f1 - 0.1
    tuned.save(tmp_path)
    assert load_model(tmp_path).predict(yes + no) == tuned.predict(yes + no)


def test_it_refuses_other_labels_and_use_before_fitting():
    with pytest.raises(InputError, match="Post 1 has the label 'maybe'"):
        ReactionFinder().fit([Post("1", "a rash", "maybe")], [])
    with pytest.raises(InputError, match="Post 1 has no label"):
        ReactionFinder().fit([Post("1", "a rash")], [])
    with pytest.raises(HealthpostsError, match="has not been fitted"):
        ReactionFinder().predict([Post("1", "a rash")])


def test_a_stored_fit_depends_on_the_drug_column():
    post = Post("1", "a rash", "Yes")
    assert ReactionFinder().fit_name([post], []) != ReactionFinder().fit_name([replace(post, drug="Lipitor")], [])


def test_quantising_keeps_nearly_all_of_a_delta():
    delta = torch.randn(64, 384, generator=torch.Generator().manual_seed(0)) * torch.rand(64, 1)
    packed, steps = deltas.quantised(delta)
    assert packed.nbytes == delta.numel() * deltas.BITS / 8
    assert (deltas.restored(packed, steps) - delta).square().sum() < 0.045 * delta.square().sum()


def test_weights_of_a_later_format_are_refused(tmp_path):
    save_file({"a": torch.zeros(1)}, tmp_path / "weights", {"healthposts": json.dumps({"format": 2})})
    with pytest.raises(InputError, match="Upgrade healthposts"):
        deltas.load_deltas(tmp_path / "weights")


def test_a_build_is_seeded_and_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "marked_lines", lambda part: dict(list(marked_lines(part).items())[::400]))
    monkeypatch.setattr(build, "read_corpus", lambda part: read_corpus(part)[:2])
    for name in ("first", "second"):
        build.build(tmp_path / name, passes=1)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert (tmp_path / "first").stat().st_size < 5e6
    assert deltas.load_deltas(tmp_path / "first").head.weight.any()
