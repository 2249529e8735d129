import csv
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import ROOT, f1_rows, result_of, run_all

from healthposts import Post, load_corpus, load_model
from healthposts.experiment import Study
from healthposts.runner.plan import make_plan
from healthposts.studies.adr_detection.design import DESIGN
from healthposts.studies.adr_detection.hard_posts import is_ambiguous, is_noisy
from healthposts.studies.adr_detection.splits import at_random, random_split

MINI = "sentence-transformers/all-MiniLM-L6-v2"
METHODS = DESIGN.arms.keys() - {"random_folds", "clusters"}


def opened(**values):
    study = Study(DESIGN, values)
    study.split(study.load())
    return study


def plan_of(**values):
    return make_plan(DESIGN, DESIGN.parameters(values))


def test_the_demo_scores_every_method_on_the_same_posts_and_says_where_rationales_came_from(demo):
    folder = demo("adr_detection")
    result = result_of(folder, "adr_detection")
    shared = {row["method"]: row["n"] for row in f1_rows(result, subset="llm_posts")}
    assert shared == dict.fromkeys(METHODS | {"best", "clusters@3", "clusters@8"}, 12)
    assert {row["method"] for row in f1_rows(result, subset="random_folds")} == {"svm", "encoder"}
    assert result["findings"]["tuning_rationales"] == {"spans": DESIGN.parameters().tuning_posts}
    with next((folder / "runs/demo/adr_detection").glob("worksheet-*.csv")).open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == result["findings"]["example_rationales"]["spans"]


@pytest.mark.filterwarnings("ignore:.*model-written sample")
@pytest.mark.parametrize("name", ["best", "svm", "encoder", "pooled", "probe", "few_shot"])
def test_saved_models_give_the_saved_predictions(demo, name):
    study = demo("adr_detection") / "runs/demo/adr_detection"
    model = load_model(study / "models" / name)
    name = re.search(r"# (\w+) on", (study / "models" / name / "README.md").read_text(encoding="utf-8"))[1]
    lines = (study / f"predictions/sample_adr/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    saved = {line["id"]: line["label"] for line in map(json.loads, lines)}
    posts = [post for post in load_corpus("sample_adr") if post.id in saved]
    assert {prediction.id: prediction.label for prediction in model.predict(posts)} == saved


def test_the_parameters_that_release_0_4_0_recorded_still_pass():
    old = json.loads((ROOT / "tests/experiment/written_by_0_4_0/result.json").read_text(encoding="utf-8"))["params"]
    old["corpora"] = ["sample_adr"]
    assert DESIGN.parameters(old).record() == old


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
    study = opened(small_corpus=most, larger_encoder={"model": "some/larger"})
    assert list(study.posts_for("probe")) == probed
    assert list(study.methods_of("encoder", "sample_adr")) == ["encoder", *["encoder@larger"] * len(probed)]
    plan = plan_of(methods="probe", small_corpus=most)
    assert plan.fits == len(plan.models) == len(probed)


def test_check_counts_a_pooled_fold_once_and_a_fit_without_each_corpus(tmp_path):
    for name in "abc":
        rows = (f"{name} {number},{'Yes' if number % 2 else 'No'}" for number in range(20))
        (tmp_path / f"{name}.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    assert plan_of(methods="pooled", corpora=list(map(str, tmp_path.glob("*.csv"))), folds=2).fits == 2 + 3


def test_no_teacher_is_asked_unless_a_method_needs_it():
    values = {"teacher": "ollama:teacher", "llms": "[]", "tuning_posts": 100}
    assert not plan_of(**values, methods="plain_tuned,clustered_cot").usage
    (usage,) = plan_of(**values).usage.values()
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
    study = opened(extra_training=tmp_path / "more.csv")
    for split in (study.splits["sample_adr"], at_random(study)["sample_adr"]):
        assert "zorvex gave me hives" in {post.text for post in split.folds[0].train}
