"""The notebook of study 5, run as a user runs it."""

import csv
import json

import pytest
import yaml
from running import ROOT, demo_cache, f1_rows, result_of, run_all

from healthposts import load_corpus
from healthposts.runner.plan import make_plan
from healthposts.studies.llm_augmentation.design import DESIGN
from healthposts.studies.llm_augmentation.grid import grid_points

STUDY = "llm_augmentation"
T5, SMOL = "flan-t5-small", "SmolLM2-135M-Instruct"


def test_the_demo_runs_every_role_on_real_models(demo):
    result = result_of(demo(STUDY), STUDY)
    assert {row["method"] for row in f1_rows(result)} == {
        *("always_yes", "svm", "encoder", "zero_shot", "few_shot", "zero_shot_digit"),
        *("svm_gold_labels", "encoder_gold_labels", f"svm_llm_labels@{T5}", f"encoder_llm_labels@{T5}"),
        *("encoder_unfiltered", f"encoder_filtered@{T5}"),
        *("originals", "repetition", f"augmentation@{SMOL}"),
    }
    findings = result["findings"]
    assert all(findings[name] for name in ("over_folds", "off_format", "consistency", "filters"))
    assert 0.2 < findings["annotations"][0]["llm_yes"] < 0.8
    assert findings["generated_posts"][0]["close"] > 60
    points = {(row["arm"], row["share"], row["added"]) for row in findings["augmentation_grid"]}
    assert points == {(arm, s, n) for s in (0.5, 1) for arm, n in (("originals", 0), ("repetition", 5), (SMOL, 5))}
    (fullest,) = (row["mean"] for row in findings["augmentation_grid"] if (row["arm"], row["share"]) == (SMOL, 1))
    assert [row["value"] for row in f1_rows(result, method=f"augmentation@{SMOL}")] == [fullest]
    assert f"paraphrases by {SMOL} it has {fullest:.3f}" in findings["summary"][0] and SMOL in result["headline"]
    assert len(result["claims"]) == 9 and {claim["verdict"] for claim in result["claims"]} == {"not tested"}


def test_check_foretold_what_every_role_spent(demo):
    result = result_of(demo(STUDY), STUDY)
    findings, foretold = result["findings"], make_plan(DESIGN, DESIGN.parameters()).usage
    # The filter's posts were all put to the annotator or to zero_shot before.
    spent = {T5: result["costs"] + findings["consistency"] + findings["annotations"], SMOL: findings["generated_posts"]}
    assert [llm.name for llm in foretold] == list(spent)
    for llm, usage in foretold.items():
        assert sum(row["requests"] for row in spent[llm.name]) == usage["requests"]
        assert sum(row["prompt_tokens"] for row in spent[llm.name]) == pytest.approx(usage["prompt_tokens"], rel=0.6)


def test_the_grid_keeps_predictions_and_no_weights(demo):
    fits = list((demo_cache(demo(STUDY)) / "fits").glob("unsaved_encoder-*"))
    assert len(fits) >= 8 and all(
        list(fit.glob("test-*.json")) and not list(fit.rglob("*.safetensors")) for fit in fits
    )


def test_the_paper_file_runs_two_tasks_at_a_tiny_size_and_quotes_nothing(tmp_path):
    posts = load_corpus("sample_self_report")
    for name, own in (("depression.csv", posts[:20]), ("copd.csv", posts[20:40])):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *((f"{post.text} zorvex", post.label) for post in own)])
    tiny = {
        "corpora": "depression.csv,copd.csv",
        "encoders": "sentence-transformers/all-MiniLM-L6-v2",
        "llms": f"hf:google/{T5}",
        "augmenters": f"hf:HuggingFaceTB/{SMOL}",
        **{"folds": "{depression.csv: 2}", "epochs": 1, "consistency_posts": 2, "grid_corpora": 1, "source_posts": 4},
        **{"paraphrase_tokens": 8, "grid_shares": 1, "grid_counts": 5, "quote_posts": "false"},
    }
    run_all(
        tmp_path,
        STUDY,
        "--profile",
        "paper",
        "--out",
        "runs/paper",
        *(str(word) for pair in tiny.items() for word in ("-p", *pair)),
    )
    result, folder = result_of(tmp_path, STUDY, "runs/paper"), tmp_path / "runs/paper" / STUDY
    findings = result["findings"]
    for name in ("off_format", "consistency", "annotations", "filters"):
        assert [row["corpus"] for row in findings[name]] == ["depression.csv", "copd.csv"]
    assert [row["sd"] is not None for row in findings["augmentation_grid"]] == [True] * 3
    assert findings["generated_posts"][0]["requests"] == findings["generated_posts"][0]["sources"]
    page = (folder / "notebook.html").read_text(encoding="utf-8")
    assert "having depression?" in page and "(COPD)?" in page and "tweet 5: [tweet]" in page
    written = [path for path in folder.rglob("*") if path.is_file() and "models" not in path.relative_to(folder).parts]
    assert not [path for path in written if b"zorvex" in path.read_bytes()]
    assert "text" not in json.loads((folder / "generated.jsonl").read_text(encoding="utf-8").splitlines()[0])


def test_the_paper_file_defines_six_tasks_and_the_whole_grid():
    params = DESIGN.parameters(yaml.safe_load((ROOT / f"params/paper/{STUDY}.yaml").read_bytes()))
    assert len({question.wording for question in params.questions.values()}) == 6
    fits = len(grid_points(params, 1, ["weak", "strong"]))
    assert (params.grid_shares, fits, params.folds) == ([0.2, 0.4, 0.6, 0.8, 1], 1 + 5 + 2 * 31, 5)
