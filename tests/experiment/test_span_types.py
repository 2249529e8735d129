"""Studies 2 and 3 on the span types of the user's corpus, and what they say of the file."""

import json

import pytest

from healthposts import InputError, Post, Span, load_model
from healthposts.llm import Reply
from healthposts.methods import PromptedTagger
from healthposts.prompting import load_task
from healthposts.runner.plan import make_plan
from healthposts.studies.adr_extraction.params import AdrExtraction
from healthposts.studies.redose_ner import entities
from healthposts.studies.redose_ner.params import RedoseNer

TEXT = "My inhaler left hives"


@pytest.fixture
def corpus(tmp_path):
    """Prodigy's export of twenty posts with these two types, and of one more that was rejected."""

    def write(first, second, name="mine.jsonl"):
        spans = [{"start": 3, "end": 10, "label": first}, {"start": 16, "end": 21, "label": second}]
        tasks = [
            {"text": f"{TEXT} {name} {n}", "spans": spans, "answer": "accept" if n else "reject", "note": "see the GP"}
            for n in range(21)
        ]
        (tmp_path / name).write_text("\n".join(map(json.dumps, tasks)), encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("study", "marked", "values", "taken"),
    [
        (RedoseNer, ("DEVICE", "Skin sign"), {}, ("DEVICE", "Skin sign")),
        (RedoseNer, ("drug", "SIGN"), {}, ("SIGN", "DRUG")),
        (RedoseNer, ("Device", "DEVICE"), {}, ("Device",)),
        (RedoseNer, ("DEVICE", "SIGN"), {"span_types": "sign"}, ("SIGN",)),
        (AdrExtraction, ("DEVICE", "SIGN"), {}, ("DEVICE", "SIGN")),
        (AdrExtraction, ("DEVICE", "adr"), {}, ("ADR",)),
        (AdrExtraction, ("DEVICE", "adr"), {"span_types": "ADR,DEVICE"}, ("ADR", "DEVICE")),
    ],
)
def test_taggers_and_prompts_get_the_same_types(corpus, study, marked, values, taken):
    dataset = study(**values).load(corpus(*marked))
    assert dataset.labels == taken == tuple(load_task(dataset.prompt_task).labels)
    assert {span.label for post in dataset.posts for span in post.spans} == set(taken)


def test_the_bundled_wording_stays_where_the_types_are_the_studys(corpus):
    assert RedoseNer().load(corpus("Drug", "Effect")).prompt_task == "drugs"
    assert AdrExtraction().load("sample_adr").prompt_task == "adr_spans"
    with pytest.raises(InputError, match="needs spans of type ADR"):
        AdrExtraction().load("sample_drugs")
    with pytest.raises(InputError, match=r"needs spans of type GADGET.*Its span types: DEVICE, SIGN"):
        RedoseNer(span_types="GADGET").load(corpus("DEVICE", "SIGN"))


def test_definitions_reach_the_prompt_and_the_saved_model(corpus, tmp_path):
    params = RedoseNer(span_definitions="{device: A pump or inhaler., SINGS: A typo.}")
    dataset = params.load(corpus("DEVICE", "SKIN_SIGN"))
    assert "It has no spans of type SINGS." in dataset.notes
    tagger = PromptedTagger(llm=params.llms[0], task=dataset.prompt_task, shots=1).fit(dataset.posts, [])
    tagger.save(tmp_path / "model")
    asked, answered, _ = (turn["content"] for turn in load_model(tmp_path / "model").prompt_for(Post("1", TEXT)))
    assert "DEVICE: A pump or inhaler.\nSKIN_SIGN: Any mention of skin sign.\n" in asked
    assert load_task(dataset.prompt_task).parse(Post("1", TEXT), Reply(answered)).spans == dataset.posts[0].spans


def test_a_run_says_what_it_read_and_left_out(corpus):
    params = AdrExtraction(corpora=[corpus("DEVICE", "ADR")])
    assert len(params.load(params.corpora[0]).posts) == 20
    said = "\n".join(make_plan(params).notices)
    assert "Posts read: 21 (layout: Prodigy). Columns: text 'text'; id none; author none; date none; drug none" in said
    assert "hold prose, and were not read: 'note'" in said
    assert "1 posts were rejected or not annotated, and were left out" in said
    assert "Its spans of type DEVICE are left out" in said


def test_no_llm_is_asked_about_reactions_where_a_span_is_something_else(corpus):
    params = AdrExtraction(corpora=[corpus("DEVICE", "SIGN")], methods="detection")
    assert params.for_detectors({"mine": params.split(params.load(params.corpora[0]))}) == {}
    assert not make_plan(params).usage


def test_a_type_of_two_words_is_handed_on_as_bioc_alone(tmp_path):
    posts = [Post("1", TEXT, spans=[Span("Skin sign", [(16, 21)])])]
    assert [path.suffix for path in entities.write_annotations(posts, tmp_path, "mine")] == [".xml"]
