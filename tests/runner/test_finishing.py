"""What the runner does to a notebook that ran: its summary, the sections that it leaves out, and its page."""

import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from selectolax.lexbor import LexborHTMLParser

from healthposts.experiment.published import Figure
from healthposts.runner.finishing import finish
from healthposts.runner.pages import write_finished
from healthposts.runner.readme import summary_page
from healthposts.runner.rendering import markdown
from healthposts.runner.summary import in_brief, opening_summary, plain, read_result

PUBLISHED = Figure("cadec", "Their method (8B)", 0.927, "table 2", "They split at random.", ours="tuned")


@pytest.fixture(autouse=True)
def published(monkeypatch, toy_studies):
    monkeypatch.setattr("healthposts.runner.summary.published_figures", lambda _: [PUBLISHED])


def result_on(corpus, **changes):
    def row(method, value, **more):
        common = {"corpus": corpus, "metric": "f1", "low": 0.1, "high": 0.99, "n": 300, "published": None}
        return common | {"method": method, "value": value, "subset": "llm_posts"} | more

    tests = [("supported", f"On 300 posts of {corpus}, a lead."), ("not tested", "Too few.")] * 2
    return {
        "format": 1,
        "study": "labels",
        "profile": "cpu",
        "headline": "A figure",
        "environment": {"data_sha256": {corpus: "0"}, "hardware": "2 cores"},
        "samples": [corpus] if corpus == "sample_adr" else [],
        "skipped": [],
        "methods": {"tuned": {"title": "Fine-tuned LLM", "about": ""}, "svm": {"title": "SVM", "about": ""}},
        "paper_method": ["tuned"],
        "scores": [
            row("best", 0.111, chosen=["svm"], subset=None, n=7000),
            row("always_yes", 0.4),
            row("always_yes@stronger", 0.5),
            row("encoder", 0.95),
            row("best", 0.9, chosen=["svm"]),
            row("tuned@tiny", 0.8, published=0.927 if corpus == "cadec" else None),
        ],
        "costs": [{"corpus": corpus, "method": "tuned@tiny", "model": "tiny"}],
        "claims": [{"claim": "Tuning helps", "verdict": verdict, "evidence": why} for verdict, why in tests],
        "findings": {"summary": ["A finding."]},
    } | changes


def rows_of(text):
    return [[cell.text() for cell in row.css("td")] for row in LexborHTMLParser(markdown(text)).css("tbody tr")]


def test_the_summary_compares_on_the_same_posts_and_gives_each_claim_one_line():
    summary = opening_summary(result_on("cadec"))
    assert summary.startswith("## Summary\n\nA finding.\n\n**The paper**")
    assert "300 test posts of cadec" in summary and "They split at random." in summary
    assert [row[1:] for row in rows_of(summary)] == [
        ["cadec", "0.927 (F1)"],
        ["Fine-tuned LLM (tiny)", "0.800 (0.100 to 0.990)"],
        ["SVM, chosen on development posts", "0.900 (0.100 to 0.990)"],
        ["always_yes (stronger)", "0.500 (0.100 to 0.990)"],
        ["supported on cadec"],
    ]
    assert "(tiny), at 0.800. The paper has 0.927" in in_brief(result_on("cadec", findings={}))[0]


def test_a_best_that_was_scored_on_other_posts_stands_apart():
    result = result_on("cadec")
    result["scores"] = [row for row in result["scores"] if row["value"] != 0.9]
    summary = opening_summary(result)
    assert rows_of(summary)[2][:2] == ["Highest test score", "encoder"]
    assert "7,000 test posts of cadec is 0.111" in summary


@pytest.mark.parametrize(("method", "role"), [("tuned@tiny", "The paper’s method"), ("encoder", "Ours")])
def test_a_method_that_ran_alone_stands_once_beside_the_baseline(method, role):
    result = result_on("cadec")
    floor, own = (next(row for row in result["scores"] if row["method"] == name) for name in ("always_yes", method))
    result["scores"] = [floor | {"subset": None}, floor, own]
    assert [row[0] for row in rows_of(opening_summary(result))[1:-1]] == [role, "Trivial baseline"]


def test_no_score_on_the_sample_is_set_against_the_papers():
    summary = opening_summary(result := result_on("sample_adr", findings={}))
    assert "model-written" in summary and "cannot be set against" in summary
    assert "0.927" not in f"{rows_of(summary)[1:]} {in_brief(result)}" and "They split" not in summary


def test_a_result_without_scores_or_claims_has_only_its_findings():
    assert opening_summary(result_on("x", scores=[], claims=[], paper_method=[])) == "## Summary\n\nA finding."


def test_an_earlier_releases_result_gets_its_titles_from_the_design(tmp_path):
    old = {key: value for key, value in result_on("cadec").items() if key not in ("methods", "paper_method")}
    old["scores"][-1]["method"] = "few_shot"
    (tmp_path / "result.json").write_text(json.dumps(old), encoding="utf-8")
    assert rows_of(opening_summary(read_result(tmp_path)))[0][1] == "few-shot prompt"


def test_the_published_readme_names_methods_by_title_and_each_claim_once():
    page = summary_page([result_on("cadec")])
    assert "tuned@tiny" not in page and "Fine-tuned LLM (tiny)" in page
    assert page.count("**Tuning helps") == page.count("a lead.") == page.count("Too few.") == 1


@pytest.mark.parametrize("name", ["<b>x</b>|y.csv", "_a_ *b* `c` ~~d~~", "$x$ &amp; [a](b) ![c](d)", "# x", "- a\\b"])
def test_a_users_text_stays_text(name):
    assert markdown(plain(name)) == f"<p>{name.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;')}</p>\n"


def code(source, **metadata):
    return new_code_cell(source, outputs=[new_output("stream", name="stdout", text=f"{source}!")], metadata=metadata)


def prose(source, **metadata):
    return new_markdown_cell(source, metadata=metadata)


def test_what_did_not_run_is_left_out_and_its_code_stays_for_a_rerun():
    notebook = new_notebook(
        cells=[
            prose("## Ran", needs=["absent", "tuned"]),
            prose("Of another corpus", corpora=["twimed"]),
            prose("Of this corpus", corpora=["cadec"]),
            code("idle", needs=["absent"]),
            prose("## Idle", needs=["absent"]),
            prose("### Beneath it\n\n```sh\n# a comment\n```", needs=["svm@other"]),
            code("beneath"),
            prose("Its last words\n\n## The next\n\nText"),
            code("ran"),
        ]
    )
    finish(notebook, result_on("cadec"))
    nbformat.validate(notebook)
    assert [(cell.source, len(cell.get("outputs", ""))) for cell in notebook.cells] == [
        *[("## Ran", 0), ("Of this corpus", 0), ("idle", 0), ("beneath", 0), ("## The next\n\nText", 0), ("ran", 1)]
    ]
    assert [cell.source for cell in notebook.cells if "jupyter" in cell.metadata] == ["idle", "beneath"]


def test_the_notebook_and_its_page_open_with_the_summary(tmp_path):
    cells = [
        prose("# Title\n\n*Why?*\n\nSee [scores](../docs/methods.md#scores) and [code](../lib/x.py): $x^2$, $5 or $6."),
        prose("", tags=["summary"]),
        code("default", tags=["parameters"]),
        code("imports", tags=["setup"]),
        code("idle", needs=["absent"]),
        prose("## Again\n\n## Again"),
    ]
    (draft := tmp_path / "labels/.draft").mkdir(parents=True)
    (draft / "result.json").write_text(json.dumps(result_on("cadec")), encoding="utf-8")
    nbformat.write(new_notebook(cells=cells), tmp_path / "executed.ipynb")
    write_finished(tmp_path / "executed.ipynb", draft)
    assert nbformat.read(draft / "notebook.ipynb", 4).cells[1].source == opening_summary(result_on("cadec"))
    page = LexborHTMLParser((draft / "notebook.html").read_text(encoding="utf-8")).css_first("main")
    assert [node.id for node in page.css("h2")] == ["summary", "again", "again-1"]
    assert [node.text() for node in page.css("pre")] == ["imports", "imports!"] and page.css("details pre")
    assert [node.attrs["href"] for node in page.css("p a")] == ["../manual/methods.html#scores"]
    assert len(page.css("math msup")) == 1 and "$5 or $6" in page.text()
