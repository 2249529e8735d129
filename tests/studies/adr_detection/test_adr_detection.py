import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import f1_rows, result_of, run_all

from healthposts import Post, load_corpus
from healthposts.runner.plan import make_plan
from healthposts.studies.adr_detection.hard_posts import is_ambiguous, is_noisy
from healthposts.studies.adr_detection.params import AdrDetection
from healthposts.studies.adr_detection.resplit import random_split

MINI = "sentence-transformers/all-MiniLM-L6-v2"
METHODS = {"always_yes", *AdrDetection.trained_methods, *AdrDetection.prompted_methods} - {"random_folds", "clusters"}


def test_the_demo_scores_every_method_on_the_same_posts_and_says_where_rationales_came_from(demo):
    folder = demo("adr_detection")
    result = result_of(folder, "adr_detection")
    shared = {row["method"]: row["n"] for row in f1_rows(result, subset="llm_posts")}
    assert shared == dict.fromkeys(METHODS | {"clusters@3", "clusters@8"}, 12)
    assert {row["method"] for row in f1_rows(result, subset="random_folds")} == {"svm", "encoder"}
    assert result["findings"]["tuning_rationales"] == {"spans": AdrDetection().tuning_posts}
    with next((folder / "runs/demo/adr_detection").glob("worksheet-*.csv")).open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == result["findings"]["example_rationales"]["spans"]


def test_the_paper_file_runs_when_made_tiny(tmp_path):
    from llm.tiny_models import save_tiny_model
    from transformers import BertConfig, BertModel, BertTokenizer

    backbones = [save_tiny_model(tmp_path / name, name, template=None) for name in ("llama", "qwen3")]
    llm = f"{{model: 'hf:{save_tiny_model(tmp_path / 'chat', max_position_embeddings=8192)}', temperature: 0.1}}"
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    BertModel(BertConfig(**shape)).save_pretrained(tmp_path / "bert")
    BertTokenizer.from_pretrained(MINI).save_pretrained(tmp_path / "bert")
    tiny = {"backbones": ",".join(backbones), "teacher": llm, "llms": llm, "encoders": str(tmp_path / "bert")}
    tiny |= {"corpora": "sample_adr", "max_posts": "20", "folds": "1", "epochs": "1", "tuning_epochs": "1"}
    tiny |= {"max_new_tokens": "4", "probed_models": backbones[0], "larger_encoder": f"{{model: {MINI}}}"}
    run_all(tmp_path, "adr_detection", "--profile", "paper", *(part for pair in tiny.items() for part in ("-p", *pair)))
    result = result_of(tmp_path, "adr_detection", "runs/paper")
    ran = {row["method"] for row in result["scores"]}
    assert {name.partition("@")[0] for name in ran} == METHODS | {"clusters", "best"}
    assert {"cot_tuned@llama", "cot_tuned@qwen3", "plain_tuned@qwen3", "encoder@all-MiniLM-L6-v2"} <= ran
    # A teacher with random weights explains nothing, and that is counted.
    assert result["findings"]["tuning_rationales"] == {"unusable": 12}


@pytest.mark.parametrize(("most", "probed"), [(287, []), (288, ["sample_adr"]), (None, ["sample_adr"])])
def test_the_probe_leaves_out_large_corpora_and_check_knows(most, probed):
    params = AdrDetection.checked({"methods": "probe", "small_corpus": most})
    assert list(params.small({"sample_adr": params.split(params.load("sample_adr"))})) == probed
    plan = make_plan(params)
    assert plan.fits == len(plan.models) == len(probed)


def test_no_teacher_is_asked_unless_a_method_needs_it():
    values = {"teacher": "ollama:teacher", "llms": "[]", "tuning_posts": 100}
    assert not make_plan(AdrDetection.checked(values | {"methods": "plain_tuned,clustered_cot"})).usage
    (usage,) = make_plan(AdrDetection.checked(values)).usage.values()
    assert usage["requests"] == 100


@given(st.integers(0, 2**32 - 1))
def test_random_folds_test_each_post_once_and_never_train_on_it(seed):
    posts = load_corpus("sample_adr")[:43]
    folds = random_split(posts, 5, seed).folds
    assert sorted(post.id for fold in folds for post in fold.test) == sorted(post.id for post in posts)
    assert all(len({post.id for post in (*fold.train, *fold.dev, *fold.test)}) == 43 for fold in folds)
    assert all(len(fold.train) + len(fold.dev) + len(fold.test) == 43 for fold in folds)


@pytest.mark.parametrize(
    ("text", "noisy", "ambiguous"),
    [
        ("I took 1000 mg and had a rash, as the FDA says.", False, False),
        ("sooo tired", True, False),
        ("@doc NEVER AGAIN", True, False),
        ("dizzy lol, maybe the zorvex", True, True),
        ("I don’t know what caused it", False, True),
        ("Butter and a mayor are no hedges.", False, False),
    ],
)
def test_hard_posts_are_picked_by_their_wording(text, noisy, ambiguous):
    assert (is_noisy(Post("1", text)), is_ambiguous(Post("1", text))) == (noisy, ambiguous)


def test_random_folds_get_the_extra_training_that_grouped_ones_do(tmp_path):
    (tmp_path / "more.csv").write_text("id,text,label\nmore,zorvex gave me hives,Yes\n", encoding="utf-8")
    params = AdrDetection.checked({"extra_training": tmp_path / "more.csv"})
    sample = params.load("sample_adr")
    for split in (params.split(sample), params.cut_at_random({"sample_adr": sample})["sample_adr"]):
        assert "zorvex gave me hives" in {post.text for post in split.folds[0].train}
