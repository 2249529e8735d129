import base64
import json
import re
import shutil

import nbformat
import pytest
from running import ROOT
from selectolax.lexbor import LexborHTMLParser
from toy_studies import LABELS, SPANS, opened

from healthposts import InputError, Post, Span, report
from healthposts.data.quoting import first_quoted
from healthposts.experiment import Dataset, Study
from healthposts.experiment.outputs import RESULT_FORMAT
from healthposts.report.quotes import highlight
from healthposts.runner.cli import main
from healthposts.runner.pages import Site
from healthposts.runner.publish import publish
from healthposts.runner.readme import summary_page
from healthposts.runner.summary import plain
from healthposts.storage import read_record
from healthposts.studies import STUDIES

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
        assert all(plain(claim["claim"]) in page for claim in result["claims"])
        text = (tmp_path / study / "notebook.ipynb").read_text(encoding="utf-8")
        assert str(folder) not in text and str(ROOT) not in text
        assert text.count("# Parameters\\n") - text.count("## Parameters\\n") == 1


@pytest.mark.parametrize("name", ["README.md", "index.html", "manual/running.html"])
def test_someone_elses_page_is_never_replaced(tmp_path, name):
    (tmp_path / "manual").mkdir()
    (tmp_path / name).write_text("Mine", encoding="utf-8")
    with pytest.raises(InputError, match="Choose another folder"):
        publish(tmp_path / "run", tmp_path)


def test_the_committed_results_are_small_and_their_pages_are_current():
    site, stale = Site(book := ROOT / "results"), "run: healthposts pages results"
    summary = summary_page([each.result for each in site.studies.values()])
    assert (book / "README.md").read_text(encoding="utf-8") == summary, stale
    # By their words and style sheet, which the versions of Pygments and of the image library leave alone.
    written = {path.relative_to(book).as_posix(): path.read_text(encoding="utf-8") for path in book.rglob("*.html")}
    old, new = ({name: words(page) for name, page in pages} for pages in (written.items(), site.pages({})))
    assert [name for name in old | new if old.get(name) != new.get(name)] == [], stale
    assert sum(path.stat().st_size for path in book.rglob("*")) < 10_000_000


def words(page):
    return LexborHTMLParser(page).root.text()


def shown(view):
    return nbformat.v4.new_output("execute_result", {"text/html": view._repr_html_(), "text/plain": repr(view)})


@pytest.fixture
def own_run(tmp_path, monkeypatch, toy_studies):
    """A run on a file with odd cells, in which whatever must not be published says "secret"."""
    (folder := tmp_path / "secret ward").mkdir()
    monkeypatch.setenv("HEALTHPOSTS_DATA", str(folder))
    rows = "".join(f"secret-{n % 39},post {n},{'Yes' if n % 2 else 'No'},secret visit\n" for n in range(40))
    (folder / "mine.csv").write_text(f"id,text,label,date\n{rows}x,post,No,2024-01-01\n", encoding="utf-8")
    llm = {"model": "openai:big", "base_url": "http://127.0.0.1:9/secret", "api_key_env": "SECRET_KEY"}
    values = {"corpora": [folder / "mine.csv", "cadec"], "llms": [llm], "out_dir": folder / "run/labels"}
    study = opened(LABELS, **values, quote_posts=False)
    params = study.params
    study.score(study.run("always_yes"))
    study.finish(report.Figure(b"png", "A figure"))
    result = read_record(study.folder / "result.json", RESULT_FORMAT) | {"remark": "secret"}
    result["params"] |= {"encoders": [r"C:\secret\encoder", "owner/model"], "llms": [llm, "hf:~/secret/llm"]}
    result["environment"]["models"] = {"/secret/encoder": "0"}
    (study.folder / "result.json").write_text(json.dumps(result), encoding="utf-8")
    outputs = [
        shown(report.corpora(study)),
        nbformat.v4.new_output("stream", name="stderr", text="A warning about a secret"),
        nbformat.v4.new_output("display_data", {"text/html": "<table>secret</table>"}),
    ]
    cells = [
        nbformat.v4.new_markdown_cell("A summary of the secret folder", metadata={"tags": ["summary"]}),
        nbformat.v4.new_code_cell(f"corpora = {params.corpora}", metadata={"tags": ["injected-parameters"]}),
        nbformat.v4.new_code_cell("report.corpora(study)", outputs=outputs, metadata={"host": "secret"}),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"by": "secret"}), study.folder / "notebook.ipynb")
    return folder / "run"


def test_no_cell_path_server_or_stray_output_is_published(own_run, tmp_path):
    publish(own_run, tmp_path / "book")
    files = [path for path in (tmp_path / "book").rglob("*.*") if "manual" not in path.parts[-3:]]
    page = (tmp_path / "book/labels/notebook.html").read_text(encoding="utf-8")
    download = base64.b64decode(re.search(r'ipynb\+json;base64,([^"]+)', page)[1])
    assert not [path for path in files if b"secret" in path.read_bytes().lower()] and b"secret" not in download.lower()
    notebook = (tmp_path / "book/labels/notebook.ipynb").read_text(encoding="utf-8")
    kept = ("cannot be read: 40.", "Skipped cadec", "mine.csv", "openai:big", "owner/model", "hf:llm")
    assert [part for part in kept if part not in notebook] == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"withheld": False}, "quote_posts false"),
        ({"findings": {PRIVATE: 1}}, "quotes post 7 of mine.csv"),
        # The notebook's summary repeats this one, and must not pass for our own prose.
        ({"findings": {"summary": [PRIVATE]}}, "quotes post 7 of mine.csv"),
    ],
)
def test_a_run_that_quotes_a_post_is_refused_and_nothing_is_written(own_run, tmp_path, changes, cause):
    with (own_run.parent / "mine.csv").open("a", encoding="utf-8") as file:
        file.write(f'7,"{PRIVATE}",Yes,2024-01-01\n')
    result = read_record(own_run / "labels/result.json", RESULT_FORMAT) | changes
    (own_run / "labels/result.json").write_text(json.dumps(result), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        publish(own_run, tmp_path / "book")
    assert not (tmp_path / "book").exists()


def test_a_published_site_is_open_to_a_web_server_and_loses_only_its_own_old_pages(own_run, tmp_path):
    publish(own_run, book := tmp_path / "book")
    shutil.copy(book / "manual/running.html", book / "manual/gone.html")
    (book / "manual/mine.html").write_text("Mine", encoding="utf-8")
    assert main(["pages", str(book)]) == 0
    assert not (book / "manual/gone.html").exists()
    assert {path.stat().st_mode for path in book.rglob("*.*")} == {(book / "manual/mine.html").stat().st_mode}
    assert main(["pages", str(tmp_path / "nothing")]) == 2


def test_real_posts_that_an_earlier_release_ran_on_are_not_published(own_run, tmp_path):
    result = read_record(own_run / "labels/result.json", RESULT_FORMAT)
    del result["withheld"]
    (own_run / "labels/result.json").write_text(json.dumps(result), encoding="utf-8")
    with pytest.raises(InputError, match="Run it again"):
        publish(own_run, tmp_path / "book")


@pytest.mark.parametrize("quote_posts", [True, False])
def test_a_phrase_of_one_author_is_shown_only_with_quote_posts(quote_posts):
    study = Study(SPANS, {"quote_posts": quote_posts})
    diary = [Post(str(n), "lundy itch", spans=[Span("ADR", [(0, 10)])], author="ann") for n in range(9)]
    study.datasets = {"diary": Dataset("diary", diary, "adr_spans", ("ADR",), True, None)}
    assert ("lundy" in repr(report.commonest_strings(study))) == quote_posts
