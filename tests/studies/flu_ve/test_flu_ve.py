import csv
import json
from dataclasses import replace

import pytest
from running import f1_rows, result_of, run_all, sole_use_of_fits

from healthposts import InputError, Post, Prediction, load_corpus, load_model
from healthposts.experiment import Dataset, Run
from healthposts.methods import SameLabel, Svm
from healthposts.runner.plan import make_plan
from healthposts.studies.flu_ve.claims import check_larger_lead
from healthposts.studies.flu_ve.classifying import choose_classifiers
from healthposts.studies.flu_ve.design import DESIGN, post_table

STRATEGIES = {"zero_shot", "few_shot", "zero_shot_cot", "few_shot_cot"}


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return str(path)


def options(**values):
    return [word for name, value in values.items() for word in ("-p", name, str(value))]


@pytest.fixture
def few_posts(tmp_path):
    rows = [["ann", "2023-10-01", "Got my flu shot today"], ["ann", "2024-01-05", "My flu test was negative"]]
    return write_table(tmp_path / "few.csv", [["author", "date", "text"], *rows])


def test_the_demo_runs_every_strategy_on_both_tasks_and_claims_nothing(demo):
    result = result_of(demo("flu_ve"), "flu_ve")
    for corpus, more in (("sample_flu_vaccine", set()), ("sample_flu_test", {"one_step"})):
        rows = f1_rows(result, corpus=corpus, subset="llm_posts")
        assert {row["method"] for row in rows} == {"majority", "encoder"} | STRATEGIES | more
        assert len({row.get("label") for row in rows}) == 6
    assert {claim["verdict"] for claim in result["claims"]} == {"not tested"}


def test_the_demo_estimates_the_simulated_cohort_and_the_thousand_seasons(demo):
    findings = result_of(demo("flu_ve"), "flu_ve")["findings"]
    pooled, corrected = (findings["effectiveness"][name] for name in ("Mantel-Haenszel", "Corrected for errors"))
    assert 0 < pooled["estimate"] < corrected["estimate"] and corrected["low"] < 0.5 < corrected["high"]
    naive, corrected, _ = findings["simulated_seasons"].values()
    assert naive["bias"] < -0.1 and corrected["seasons"] == 1_000
    assert abs(corrected["bias"]) < 0.02 and 0.93 <= corrected["coverage"] <= 0.97
    assert findings["effectiveness"]["Validation only"]["estimate"] is not None
    assert 0.93 <= findings["seasons_like_ours"]["corrected"]["coverage"] <= 0.98
    assert len(findings["break_even"]) == 6 and "With no classifier" in findings["summary"][1]


def test_an_own_table_and_a_filled_in_sheet_give_the_same_estimate(demo):
    folder, cohort = demo("flu_ve"), post_table(DESIGN.parameters())
    rows = [[post.author, f"{post.date:%d/%m/%Y}", post.text, post.extra["age_group"]] for post in cohort.posts[::-1]]
    posts = write_table(folder / "flu.csv", [["User", "Posted", "Tweet", "Age group"], *rows])
    (sheet,) = (folder / "runs/demo/flu_ve").glob("validation-*.csv")
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    truth = {(task, post.text): post.label for task, posts in cohort.truth.items() for post in posts}
    filled = write_table(
        folder / "filled.csv", [header, *([*row[:4], truth[row[1], row[3]], *row[5:]] for row in rows)]
    )
    own = {"posts": posts, "covariates": "age_group", "validation": filled, "quote_posts": "false"}
    with sole_use_of_fits(folder):
        run_all(folder, "flu_ve", "--out", "own_flu", *options(llms="[]", simulated_seasons=10, **own))

    mine, simulated = (result_of(folder, "flu_ve", out)["findings"] for out in ("own_flu", "runs/demo"))
    assert mine["cells"] == simulated["cells"] and len(mine["effectiveness"]) == 4
    for name, figures in mine["effectiveness"].items():
        assert figures == pytest.approx(simulated["effectiveness"][name])
    written = [path for path in (folder / "own_flu/flu_ve").iterdir() if path.suffix in (".html", ".csv", ".json")]
    assert sorted(path.name for path in written) == ["notebook.html", "result.json"]
    assert not any(rows[0][3] in path.read_text(encoding="utf-8") for path in written)


def test_a_saved_encoder_reads_the_month(demo):
    model, posts = load_model(demo("flu_ve") / "runs/demo/flu_ve/models/encoder"), load_corpus("sample_flu_vaccine")
    post = posts[0]
    same, other = replace(post, id="same"), replace(post, id="other", date=post.date.replace(month=5))
    first, again, moved = model.predict([post, same, other])
    assert replace(first, id="same") == again and first.score != moved.score


def test_the_paper_file_at_a_tiny_size(tmp_path, few_posts):
    models = {
        "encoders": "sentence-transformers/all-MiniLM-L6-v2",
        "llms": json.dumps({"model": "hf:google/flan-t5-small", "temperature": 0.2, "top_p": 0.2}),
    }
    sizes = {"max_posts": 20, "llm_posts": 1, "max_new_tokens": 8, "simulated_seasons": 10}
    corpora = {"corpora": "sample_flu_vaccine,sample_flu_test", "posts": few_posts}
    run_all(tmp_path, "flu_ve", "--profile", "paper", "--out", "runs/paper", *options(**models, **sizes, **corpora))
    result = result_of(tmp_path, "flu_ve", "runs/paper")
    assert [result["params"][name] for name in ("epochs", "shots", "classifier")] == [10, 2, "few_shot_cot"]
    assert {row["method"] for row in result["costs"]} == {"majority", "encoder", "one_step"} | STRATEGIES
    assert not any(row["failed"] for row in result["scores"])
    assert result["findings"]["flow"]["Authors of a post about a test"] == 1
    assert result["findings"]["effectiveness"]["Crude"]["estimate"] is None


def test_check_counts_the_requests_for_labelling_a_table(few_posts):
    def requests(classifier):
        (usage,) = make_plan(DESIGN, DESIGN.parameters({"posts": few_posts, "classifier": classifier})).usage.values()
        return usage["requests"]

    assert [requests(name) - requests("encoder") for name in ("few_shot", "few_shot_cot")] == [3, 6]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"corpora": "sample_flu_vaccine"}, "both Currently labels of flu_test"),
        ({"classifier": "few_shot", "llm_corpora": 1}, "llm_corpora"),
        ({"covariates": "age"}, "'age' is not among"),
        ({"validation": "absent.csv"}, "no such file"),
    ],
)
def test_what_would_spoil_an_estimate_is_found_before_any_work(few_posts, values, cause):
    (problem,) = make_plan(DESIGN, DESIGN.parameters({"posts": few_posts, **values})).problems
    assert cause in problem


@pytest.mark.parametrize("values", [{"covariates": "age"}, {"posts": "x.csv", "methods": "zero_shot"}])
def test_parameters_that_would_be_ignored_are_refused(values):
    with pytest.raises(InputError, match=r"give it as posts|leave out encoder"):
        DESIGN.parameters(values)


def run_of(name, task, right, labels=("A", "B")):
    posts = [Post(number, f"post {number}", "AB"[number % 2]) for number in range(300)]
    said = [Prediction(post.id, post.label if number < right else "C") for number, post in enumerate(posts)]
    method = SameLabel() if name == "majority" else Svm()
    return Run(name, method, Dataset(task, posts, task, labels, False, None), "", [], posts, said)


@pytest.mark.parametrize(
    ("llm", "encoder", "verdict"),
    [(280, 200, "supported"), (280, 258, "inconclusive"), (250, 290, "contradicted"), (150, 50, "not tested")],
)
def test_the_claim_of_a_larger_lead(llm, encoder, verdict):
    rights = {"flu_test": (150, llm, encoder), "flu_vaccine": (150, 280, 260)}
    names = ("majority", "llm", "encoder")
    runs = [run_of(name, task, right) for task in rights for name, right in zip(names, rights[task], strict=True)]
    assert [claim.verdict for claim in check_larger_lead("x", runs, "llm", "encoder", list(rights))] == [verdict]
    assert check_larger_lead("x", runs[:3], "llm", "encoder", list(rights))[0].verdict == "not tested"


def test_a_corpus_without_unvaccinated_writers_does_not_label_a_table():
    lacking = run_of("encoder", "flu_vaccine", 0, ("Currently-Vaccinated", "Other"))
    whole = run_of("encoder", "flu_vaccine", 0, ("Currently-Vaccinated", "Currently-Unvaccinated"))
    tests = run_of("encoder", "flu_test", 0, ("Currently-Positive", "Currently-Negative"))
    assert choose_classifiers([lacking, tests], "encoder") == {}
    assert choose_classifiers([lacking, tests, whole], "encoder") == {"flu_vaccine": whole, "flu_test": tests}
