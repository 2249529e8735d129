"""Studies of spans on the span types of the user's corpus, and what they say of the file."""

import json
from dataclasses import replace
from functools import partial

import pytest
from toy_studies import SPANS

from healthposts import InputError, Post, load_model
from healthposts.experiment.setup import load_marked
from healthposts.llm import Reply
from healthposts.methods import PromptedTagger
from healthposts.prompting import load_task
from healthposts.runner.plan import make_plan

TEXT = "My inhaler left hives"
ALL_TYPES = replace(SPANS, tasks=("drugs",), load=partial(load_marked, all_types=True))


def load(design, corpus, **values):
    return design.load(design.parameters(values), corpus, design.tasks)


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
        (ALL_TYPES, ("DEVICE", "Skin sign"), {}, ("DEVICE", "Skin sign")),
        (ALL_TYPES, ("drug", "SIGN"), {}, ("SIGN", "DRUG")),
        (ALL_TYPES, ("Device", "DEVICE"), {}, ("Device",)),
        (ALL_TYPES, ("DEVICE", "SIGN"), {"span_types": "sign"}, ("SIGN",)),
        (SPANS, ("DEVICE", "SIGN"), {}, ("DEVICE", "SIGN")),
        (SPANS, ("DEVICE", "adr"), {}, ("ADR",)),
        (SPANS, ("DEVICE", "adr"), {"span_types": "ADR,DEVICE"}, ("ADR", "DEVICE")),
    ],
)
def test_taggers_and_prompts_get_the_same_types(corpus, study, marked, values, taken):
    dataset = load(study, corpus(*marked), **values)
    assert dataset.labels == taken == tuple(load_task(dataset.prompt_task).labels)
    assert {span.label for post in dataset.posts for span in post.spans} == set(taken)


def test_the_bundled_wording_stays_where_the_types_are_the_studys(corpus):
    assert load(ALL_TYPES, corpus("Drug", "Effect")).prompt_task == "drugs"
    assert load(SPANS, "sample_adr").prompt_task == "adr_spans"
    with pytest.raises(InputError, match="needs spans of type ADR"):
        load(SPANS, "sample_drugs")
    with pytest.raises(InputError, match=r"needs spans of type GADGET.*Its span types: DEVICE, SIGN"):
        load(ALL_TYPES, corpus("DEVICE", "SIGN"), span_types="GADGET")


def test_definitions_reach_the_prompt_and_the_saved_model(corpus, tmp_path):
    definitions = "{device: A pump or inhaler., SINGS: A typo.}"
    dataset = load(ALL_TYPES, corpus("DEVICE", "SKIN_SIGN"), span_definitions=definitions)
    assert "It has no spans of type SINGS." in dataset.notes
    tagger = PromptedTagger(llm="hf:google/flan-t5-small", task=dataset.prompt_task, shots=1).fit(dataset.posts, [])
    tagger.save(tmp_path / "model")
    asked, answered, _ = (turn["content"] for turn in load_model(tmp_path / "model").prompt_for(Post("1", TEXT)))
    assert "DEVICE: A pump or inhaler.\nSKIN_SIGN: Any mention of skin sign.\n" in asked
    assert load_task(dataset.prompt_task).parse(Post("1", TEXT), Reply(answered)).spans == dataset.posts[0].spans


def test_a_run_says_what_it_read_and_left_out(corpus):
    params = SPANS.parameters({"corpora": corpus("DEVICE", "ADR")})
    assert len(load(SPANS, params.corpora[0]).posts) == 20
    said = "\n".join(make_plan(SPANS, params).notices)
    assert "Posts read: 21 (layout: Prodigy). Columns: text 'text'; id none; author none; date none; drug none" in said
    assert "hold prose, and were not read: 'note'" in said
    assert "1 posts were rejected or not annotated, and were left out" in said
    assert "Its spans of type DEVICE are left out" in said
