"""Every notebook, executed once by `run_all.py`, and what it leaves behind."""

import re

import nbformat
import pytest
from running import demo_cache, f1_rows, result_of, run_all, sole_use_of_fits

from healthposts.experiment.runs import split_name
from healthposts.runner.plan import make_plan
from healthposts.studies import STUDIES, design_of

PAPERS = [study for study in STUDIES if study != "your_posts"]
FLOORS = ("always_yes", "majority", "lexicon")


def plan_of(study):
    return make_plan(design_of(study), design_of(study).parameters())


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
    assert {row["corpus"] for row in trained} == set(design_of(study).parameters().corpora)
    assert all(row["value"] > floors[row["corpus"], row["metric"]] for row in trained)


@pytest.mark.parametrize("study", PAPERS)
def test_every_method_is_scored_on_the_same_posts_and_nothing_is_claimed(folder, study):
    result, design = result_of(folder, study), design_of(study)
    shared = f1_rows(result, subset="llm_posts")
    assert {split_name(row["method"])[0] for row in shared} >= set(design.paper_methods) & {
        split_name(row["method"])[0] for row in result["costs"]
    }
    assert {row["n"] for row in shared} == {design.parameters().llm_posts}
    assert {split_name(name)[0] for name in result["methods"]} <= design.titles.keys()
    assert all(row["low"] is None or row["low"] <= row["value"] <= row["high"] for row in result["scores"])
    assert all(row["published"] is None for row in result["scores"])
    assert {claim["verdict"] for claim in result["claims"]} == {"not tested"}


@pytest.mark.parametrize("study", [study for study in PAPERS if study != "llm_augmentation"])
def test_check_foretold_the_requests_and_tokens(folder, study):
    (foretold,) = plan_of(study).usage.values()
    costs = result_of(folder, study)["costs"]
    assert sum(row["requests"] for row in costs) == foretold["requests"]
    assert sum(row["prompt_tokens"] for row in costs) == pytest.approx(foretold["prompt_tokens"], rel=0.4)


@pytest.mark.parametrize("study", STUDIES)
def test_download_would_fetch_every_model_that_ran(folder, study):
    assert set(result_of(folder, study)["environment"]["models"]) <= set(plan_of(study).models)


@pytest.mark.parametrize("study", [study for study in PAPERS if study not in ("flu_ve", "llm_augmentation")])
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


@pytest.mark.parametrize("study", STUDIES)
def test_a_second_run_reuses_every_fit_and_may_leave_methods_out(folder, study, tmp_path):
    lists = design_of(study).params.model_fields.keys() & {"llms", "backbones", "augmenters"}
    no_llms = [word for name in lists for word in ("-p", name, "[]")]
    with sole_use_of_fits(folder):
        stored = {path: path.stat().st_mtime_ns for path in demo_cache(folder).glob("fits/*/fit.json")}
        run_all(folder, study, "--out", str(tmp_path), *no_llms, "-p", "quote_posts", "false")
        assert {path: path.stat().st_mtime_ns for path in demo_cache(folder).glob("fits/*/fit.json")} == stored
    first, again = result_of(folder, study), result_of(folder, study, tmp_path)
    assert f1_rows(again) or study not in PAPERS
    assert all(row in f1_rows(first) for row in f1_rows(again))
    assert not any(row["requests"] for row in again["costs"])
