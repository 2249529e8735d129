"""What study 3 loads, and which methods it builds for each corpus."""

import pytest

from healthposts import InputError, Post, Span, report
from healthposts.data.writing import write_bioc
from healthposts.experiment import Study
from healthposts.prompting import load_task
from healthposts.runner.plan import make_plan
from healthposts.studies.redose_ner.design import DESIGN


def corpus(folder, first="DRUG", second="EFFECT", name="mine.xml"):
    spans = [Span(first, [(3, 10)]), Span(second, [(16, 21)])]
    posts = [Post(str(n), f"My inhaler left hives. It was day {n}.", spans=spans) for n in range(20)]
    write_bioc(posts, folder / name)
    return str(folder / name)


def opened(**values):
    study = Study(DESIGN, values)
    study.split(study.load())
    return study


@pytest.mark.parametrize(
    ("marked", "values", "taken"),
    [
        (("DEVICE", "Skin sign"), {}, ("DEVICE", "Skin sign")),
        (("drug", "SIGN"), {}, ("SIGN", "DRUG")),
        (("DEVICE", "SIGN"), {"span_types": "sign"}, ("SIGN",)),
    ],
)
def test_taggers_and_prompts_get_all_of_a_users_types(tmp_path, marked, values, taken):
    dataset = opened(corpora=corpus(tmp_path, *marked), **values).datasets["mine.xml"]
    assert dataset.labels == taken == tuple(load_task(dataset.prompt_task).labels)


def test_the_bundled_wording_stays_where_the_types_are_the_studys(tmp_path):
    assert opened(corpora=corpus(tmp_path, "Drug", "Effect")).datasets["mine.xml"].prompt_task == "drugs"


def test_redose_is_counted_but_never_trained_on(outside_data):
    outside_data("redose")
    study = opened(corpora="redose, sample_drugs", larger_tagger="{model: a/base}")
    assert list(study.splits) == ["sample_drugs"] and "tagger@base" in study.methods_of("tagger", "sample_drugs")
    assert "redose train 6,068 4,004 647 674 redose test 367 833 98 128" in repr(report.span_counts(study))
    with pytest.raises(InputError, match="masked, so nothing can be trained"):
        opened(corpora="redose")


def test_larger_taggers_and_so_the_committee_are_for_the_first_corpus(tmp_path):
    larger = "[{model: a/base, refit: true}, {model: a/large, epochs: 2}]"
    study = opened(corpora=[corpus(tmp_path), "sample_drugs"], larger_tagger=larger, methods="tagger,committee")
    epochs = {name: each.epochs for name, each in study.methods_of("tagger", "mine.xml").items()}
    assert epochs == {"tagger": 4, "tagger@base": 4, "tagger@base+dev": 4, "tagger@large": 2}
    voters = study.methods_of("committee", "mine.xml")["committee"].candidates
    assert list(voters) == ["tagger", "tagger@base", "tagger@large"]
    assert list(study.methods_of("tagger", "sample_drugs")) == ["tagger"]
    assert not study.methods_of("committee", "sample_drugs")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"larger_tagger": "[{model: a/base}, {model: b/base}]"}, "only once"),
        ({"methods": "tagger,switch_flipped"}, "now called entity_free_ablation"),
    ],
)
def test_wrong_parameters_are_explained(values, message):
    with pytest.raises(InputError, match=message):
        DESIGN.parameters(values)


def test_check_counts_a_request_for_each_sentence(tmp_path):
    params = DESIGN.parameters({"corpora": corpus(tmp_path), "methods": "one_shot", "llm_posts": 3})
    assert [usage["requests"] for usage in make_plan(DESIGN, params).usage.values()] == [3 * 2]
