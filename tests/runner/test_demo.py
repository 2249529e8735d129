"""Every notebook, executed once by `run_all.py`, and what it leaves behind."""

import csv
import json
import re

import nbformat
import pytest
from running import f1_rows, result_of, run_all, sole_use_of_fits

from healthposts import load_corpus, load_model
from healthposts.runner.plan import make_plan
from healthposts.studies import STUDIES

PAPERS = [study for study in STUDIES if study != "your_posts"]
FLOORS = ("always_yes", "majority", "lexicon")
# Each study's own tests cover these.
ANALYSES = {"random_folds", "detection", "consistency", "llm_labels", "filter", "augmentation"}
FILTER_ARMS = {"encoder_unfiltered", "encoder_filtered"}


@pytest.fixture(scope="module")
def folder(demo):
    return demo(*STUDIES)


@pytest.mark.parametrize("study", PAPERS)
def test_the_encoder_beats_the_floor_on_every_corpus(folder, study):
    rows = f1_rows(result_of(folder, study), label=None, subset=None)
    # Some 50 test spans are too few to show that exact edges are learnt, so overlap decides where it is scored.
    rows = [row for row in rows if row["metric"] == "overlap_f1"] or rows
    floors = {(row["corpus"], row["metric"]): row["value"] for row in rows if row["method"] in FLOORS}
    trained = [row for row in rows if row["method"] in ("encoder", "tagger")]
    assert {row["corpus"] for row in trained} == set(STUDIES[study]().corpora)
    assert all(row["value"] > floors[row["corpus"], row["metric"]] for row in trained)


@pytest.mark.parametrize("study", PAPERS)
def test_every_method_is_scored_on_the_same_posts_and_nothing_is_claimed(folder, study):
    result, model = result_of(folder, study), STUDIES[study]
    shared = f1_rows(result, subset="llm_posts")
    ran = {row["method"].partition("@")[0] for row in shared}
    assert ran - {*FLOORS, *ANALYSES, *FILTER_ARMS} == {*model.trained_methods, *model.prompted_methods} - ANALYSES
    assert {row["n"] for row in shared} == {model().llm_posts}
    assert all(row["low"] is None or row["low"] <= row["value"] <= row["high"] for row in result["scores"])
    assert all(row["published"] is None for row in result["scores"])
    assert {claim["verdict"] for claim in result["claims"]} == {"not tested"}


@pytest.mark.parametrize("study", [study for study in PAPERS if study != "llm_augmentation"])
def test_check_foretold_the_requests_and_tokens(folder, study):
    (foretold,) = make_plan(STUDIES[study]()).usage.values()
    costs = result_of(folder, study)["costs"]
    assert sum(row["requests"] for row in costs) == foretold["requests"]
    assert sum(row["prompt_tokens"] for row in costs) == pytest.approx(foretold["prompt_tokens"], rel=0.4)


@pytest.mark.parametrize("study", STUDIES)
def test_download_would_fetch_every_model_that_ran(folder, study):
    assert set(result_of(folder, study)["environment"]["models"]) <= set(make_plan(STUDIES[study]()).models)


@pytest.mark.parametrize("study", PAPERS[:3])
def test_best_has_the_score_of_the_method_that_it_names(folder, study):
    scores = result_of(folder, study)["scores"]
    best = [row for row in scores if row["method"] == "best"]
    assert best
    for row in best:
        named = {key: value for key, value in row.items() if key != "chosen"} | {"method": row["chosen"][0]}
        assert named in scores
        if "subset" not in row:
            files = folder / "runs/demo" / study / "predictions" / row["corpus"]
            assert (files / "best.jsonl").read_bytes() == (files / f"{named['method']}.jsonl").read_bytes()


@pytest.mark.parametrize("study", STUDIES)
def test_the_page_is_clean_described_and_needs_no_network(folder, study):
    notebook = nbformat.read(folder / "runs/demo" / study / "notebook.ipynb", as_version=4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr" or "fold 1" in output.get("text", "")]
    page = (folder / "runs/demo" / study / "notebook.html").read_text(encoding="utf-8")
    images = re.findall(r"<img[^>]*>", page)
    assert images and all('src="data:' in image and "No description" not in image for image in images)
    assert "<script" not in page and not re.search(r'(src|<link[^>]*href)="(https?:)?//', page)


def test_the_index_links_only_to_files_that_exist(folder):
    links = re.findall(r'(?:href|src)="([^":]+)"', (folder / "runs/demo/index.html").read_text(encoding="utf-8"))
    assert {f"{study}/notebook.html" for study in STUDIES} <= set(links)
    assert all((folder / "runs/demo" / link).is_file() for link in links)


@pytest.mark.parametrize("name", ["best", "svm", "encoder", "pooled", "probe", "few_shot"])
def test_saved_models_give_the_saved_predictions(folder, name):
    study = folder / "runs/demo/adr_detection"
    model = load_model(study / "models" / name)
    name = re.search(r"# (\w+) on", (study / "models" / name / "README.md").read_text(encoding="utf-8"))[1]
    lines = (study / f"predictions/sample_adr/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    saved = {line["id"]: line["label"] for line in map(json.loads, lines)}
    posts = [post for post in load_corpus("sample_adr") if post.id in saved]
    assert {prediction.id: prediction.label for prediction in model.predict(posts)} == saved


@pytest.mark.parametrize("study", STUDIES)
def test_a_second_run_reuses_every_fit_and_may_leave_methods_out(folder, study, tmp_path):
    lists = STUDIES[study].model_fields.keys() & {"llms", "backbones", "augmenters"}
    no_llms = [word for name in lists for word in ("-p", name, "[]")]
    with sole_use_of_fits(folder):
        stored = {path: path.stat().st_mtime_ns for path in (folder / "cache/fits").glob("*/fit.json")}
        run_all(folder, study, "--out", str(tmp_path), *no_llms, "-p", "quote_posts", "false")
        assert {path: path.stat().st_mtime_ns for path in (folder / "cache/fits").glob("*/fit.json")} == stored
    first, again = result_of(folder, study), result_of(folder, study, tmp_path)
    assert f1_rows(again) and all(row in f1_rows(first) for row in f1_rows(again))
    assert not any(row["requests"] for row in again["costs"])


def test_an_export_goes_through_saved_models_and_its_review_file_back_into_training(folder):
    texts = [f"=1+1 {post.text} <script>alert({n})</script>" for n, post in enumerate(load_corpus("sample_adr")[:60])]
    with (folder / "export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Body"], *([text] for text in texts)])
    models = "runs/demo/your_posts/models/tagger,runs/demo/adr_detection/models/best"
    describe = [
        "your_posts",
        "--out",
        "mine",
        "-p",
        "file",
        "export.csv",
        "-p",
        "models",
        models,
        "-p",
        "review_posts",
        "9",
    ]
    run_all(folder, *describe)
    page = (folder / "mine/your_posts/notebook.html").read_text(encoding="utf-8")
    assert "Of the 60 posts" in page and "<mark" in page
    assert "&lt;script&gt;" in page and "<script" not in page
    assert result_of(folder, "your_posts", "mine")["costs"] == []

    (review,) = (folder / "mine/your_posts").glob("review-*.csv")
    with review.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 9 and not any(row["label"] or row["text"].startswith("=") for row in rows)
    with review.open("w", encoding="utf-8-sig", newline="") as file:
        filled = csv.DictWriter(file, rows[0])
        filled.writeheader()
        filled.writerows([{**rows[0], "label": "yes"}, {**rows[1], "label": "NO"}, *rows[2:]])
    run_all(folder, *describe)
    params = STUDIES["adr_detection"].checked({"extra_training": review})
    (fold,) = params.split(params.load("sample_adr")).folds
    assert [(post.label, post.text in texts) for post in fold.train[288:]] == [("Yes", True), ("No", True)]
