import json
import re
import shutil

import nbformat
import pytest
from running import ROOT

from healthposts import InputError, Post, Span
from healthposts.data.quoting import first_quoted
from healthposts.experiment.outputs import RESULT_FORMAT
from healthposts.params import STUDIES
from healthposts.report.quotes import highlight
from healthposts.runner.cli import main
from healthposts.runner.publish import publish
from healthposts.runner.summary import summary_page
from healthposts.storage import read_record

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
    (study / "result.json").write_text(json.dumps(result | {"findings": {PRIVATE: 1}}), encoding="utf-8")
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
