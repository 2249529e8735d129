import json
import re
import shutil
from dataclasses import replace

import nbformat
import pytest
from running import ROOT

from healthposts import InputError, Post, Span, epi, report
from healthposts.data.quoting import first_quoted
from healthposts.experiment import Dataset, Study
from healthposts.experiment.outputs import RESULT_FORMAT
from healthposts.methods import SameLabel
from healthposts.report.quotes import highlight
from healthposts.runner.cli import main
from healthposts.runner.publish import publish
from healthposts.runner.summary import summary_page
from healthposts.storage import read_record
from healthposts.studies import STUDIES
from healthposts.studies.adr_detection.params import AdrDetection
from healthposts.studies.flu_ve import tables as flu_tables
from healthposts.studies.your_posts.params import YourPosts

PRIVATE = "My aunt Edna's ankles swelled <badly> after two weeks on zorvex, said nobody in the sample."


@pytest.mark.parametrize(
    ("post", "shown", "quoted"),
    [
        (PRIVATE, highlight(PRIVATE[:62], [Span("ADR", [(15, 29)])]), True),
        (PRIVATE, PRIVATE[10:].upper(), True),
        (PRIVATE, "ankles swelled badly after two weeks", False),
        ("Edna's ankles have swelled", "<td>Edna&#39;s ankles have swelled</td>", True),
        ("Very bad leg pain", "very bad leg pain", False),
        ("1 2 3 4 5 6 7 8 9", "1 2 3 4 5 6 7 8 9", False),
        ("This is the wording of our own page.", "This is the wording of our own page.", False),
    ],
)
def test_what_counts_as_a_quotation(post, shown, quoted):
    assert bool(first_quoted([Post("1", post)], [str(shown)], ["this is the wording of our own page"])) == quoted


def test_the_demo_is_published_whole_and_names_no_folder_of_this_machine(demo, tmp_path):
    folder = demo(*STUDIES)
    assert main(["publish", str(folder / "runs/demo"), str(tmp_path)]) == 0
    page = (tmp_path / "README.md").read_text(encoding="utf-8")
    links = re.findall(r'(?:\]\(|src=")([^)"#]+)', page)
    assert len(links) == 3 * len(STUDIES) and all((tmp_path / link).is_file() for link in links)
    for study in STUDIES:
        nbformat.validate(nbformat.read(tmp_path / study / "notebook.ipynb", 4))
        result = read_record(tmp_path / study / "result.json", RESULT_FORMAT)
        assert result["scores"] == read_record(folder / "runs/demo" / study / "result.json", RESULT_FORMAT)["scores"]
        assert all(claim["claim"] in page for claim in result["claims"])
        text = (tmp_path / study / "notebook.ipynb").read_text(encoding="utf-8")
        assert str(folder) not in text and str(ROOT) not in text
        assert text.count("# Parameters\\n") - text.count("## Parameters\\n") == 1


@pytest.mark.parametrize(("quote_posts", "cause"), [(True, "quote_posts false"), (False, "quotes post 7 of mine.csv")])
def test_a_run_that_quotes_a_post_is_refused_and_nothing_is_written(demo, tmp_path, quote_posts, cause):
    study = tmp_path / "run/redose_ner"
    shutil.copytree(demo("redose_ner") / "runs/demo/redose_ner", study, ignore=shutil.ignore_patterns("models"))
    (tmp_path / "mine.csv").write_text(f'id,text\n7,"{PRIVATE}"\n', encoding="utf-8")
    result = read_record(study / "result.json", RESULT_FORMAT)
    result["params"] |= {"corpora": [str(tmp_path / "mine.csv")], "quote_posts": quote_posts}
    result |= {"withheld": not quote_posts, "findings": {PRIVATE: 1}}
    (study / "result.json").write_text(json.dumps(result), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        publish(tmp_path / "run", tmp_path / "book")
    assert not (tmp_path / "book").exists()


def test_someone_elses_readme_is_never_replaced(tmp_path):
    (tmp_path / "README.md").write_text("Mine", encoding="utf-8")
    with pytest.raises(InputError, match="Choose another folder"):
        publish(tmp_path / "run", tmp_path)


def test_the_committed_results_are_small_and_their_summary_is_current():
    book = ROOT / "results"
    results = [read_record(path, RESULT_FORMAT) for study in STUDIES if (path := book / study / "result.json").exists()]
    assert (book / "README.md").read_text(encoding="utf-8") == summary_page(results)
    assert sum(path.stat().st_size for path in book.rglob("*")) < 10_000_000


def shown(view):
    return nbformat.v4.new_output("execute_result", {"text/html": view._repr_html_(), "text/plain": repr(view)})


@pytest.fixture
def own_run(tmp_path, monkeypatch):
    """A run on a file with odd cells, in which whatever must not be published says "secret"."""
    (folder := tmp_path / "secret ward").mkdir()
    monkeypatch.setenv("HEALTHPOSTS_DATA", str(folder))
    rows = "".join(f"secret-{n % 39},post {n},{'Yes' if n % 2 else 'No'},secret visit\n" for n in range(40))
    (folder / "mine.csv").write_text(f"id,text,label,date\n{rows}x,post,No,2024-01-01\n", encoding="utf-8")
    llm = {"model": "openai:big", "base_url": "http://127.0.0.1:9/secret", "api_key_env": "SECRET_KEY"}
    values = {"corpora": [folder / "mine.csv", "cadec"], "llms": [llm], "out_dir": folder / "run/adr_detection"}
    params = AdrDetection.checked(values | {"quote_posts": False})
    study = Study(params)
    runs = study.run({"always_yes": SameLabel()}, {name: params.split(each) for name, each in study.load().items()})
    study.score(runs)
    study.finish(report.Figure(b"png", "A figure"))
    result = read_record(params.folder / "result.json", RESULT_FORMAT) | {"remark": "secret"}
    result["params"] |= {"encoders": [r"C:\secret\encoder", "owner/model"], "teacher": "hf:~/secret/llm"}
    result["environment"]["models"] = {"/secret/encoder": "0"}
    (params.folder / "result.json").write_text(json.dumps(result), encoding="utf-8")
    outputs = [
        shown(report.corpora(study)),
        nbformat.v4.new_output("stream", name="stderr", text="A warning about a secret"),
        nbformat.v4.new_output("display_data", {"text/html": "<table>secret</table>"}),
    ]
    cells = [
        nbformat.v4.new_code_cell(f"corpora = {params.corpora}", metadata={"tags": ["injected-parameters"]}),
        nbformat.v4.new_code_cell("report.corpora(study)", outputs=outputs, metadata={"host": "secret"}),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"by": "secret"}), params.folder / "notebook.ipynb")
    return folder / "run"


def test_no_cell_path_server_or_stray_output_is_published(own_run, tmp_path):
    publish(own_run, tmp_path / "book")
    assert not [path for path in (tmp_path / "book").rglob("*.*") if b"secret" in path.read_bytes().lower()]
    notebook = (tmp_path / "book/adr_detection/notebook.ipynb").read_text(encoding="utf-8")
    kept = ("cannot be read: 40.", "Skipped cadec", "mine.csv", "openai:big", "owner/model", "hf:llm")
    assert [part for part in kept if part not in notebook] == []


def test_real_posts_that_an_earlier_release_ran_on_are_not_published(own_run, tmp_path):
    result = read_record(own_run / "adr_detection/result.json", RESULT_FORMAT)
    del result["withheld"]
    (own_run / "adr_detection/result.json").write_text(json.dumps(result), encoding="utf-8")
    with pytest.raises(InputError, match="Run it again"):
        publish(own_run, tmp_path / "book")


@pytest.mark.parametrize("quote_posts", [True, False])
def test_what_belongs_to_one_author_is_shown_only_with_quote_posts(tmp_path, quote_posts):
    rows = [f"a{n},2024-01-05,My flu test was negative,{'town' if n else 'Lundy'},{101 - n}\n" for n in range(30)]
    table = "author,date,text,place,age\n" + "".join(rows) + "a0,at Lundy,My flu test,,\n"
    (tmp_path / "flu.csv").write_text(table, encoding="utf-8")
    posts = epi.read_post_table(str(tmp_path / "flu.csv"), ["place", "age"])
    labelled = {"flu_test": [replace(post, label="Currently-Negative") for post in posts.posts]}
    strata = repr(flu_tables.strata(epi.place_authors(labelled, epi.Rules(unknown="unvaccinated")), quote_posts))
    assert "town (29)" in strata and ["lundy" in strata, "101" in strata] == [quote_posts] * 2

    params = YourPosts.checked({"file": tmp_path / "flu.csv", "quote_posts": quote_posts})
    assert ("Lundy" in " ".join(params.read_file()[1])) == quote_posts

    study = Study(params)
    diary = [Post(str(n), "lundy itch", spans=[Span("ADR", [(0, 10)])], author="ann") for n in range(9)]
    study.datasets = {"diary": Dataset("diary", diary, "adr_spans", ("ADR",), True, None)}
    assert ("lundy" in repr(report.commonest_strings(study))) == quote_posts
