"""`healthposts publish`: copy a run's notebooks and results to a folder that is fit to be made public."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat

from healthposts.data import CATALOGUE
from healthposts.data.quoting import first_quoted
from healthposts.errors import InputError
from healthposts.experiment.datasets import dataset_name, read_with_notes
from healthposts.experiment.outputs import HEADLINE_FILE, RESULT_FILE, RESULT_FORMAT
from healthposts.experiment.params.common import post_sources
from healthposts.runner.allowed import allowed_notebook, allowed_result
from healthposts.runner.execute import NOTEBOOK_FILE
from healthposts.runner.pages import read_for_showing
from healthposts.runner.summary import MARK, summary_page
from healthposts.storage import read_record, write_atomically
from healthposts.studies import STUDIES

SUMMARY_FILE = "README.md"


def publish(run: Path, book: Path) -> list[str]:
    """Replace the book's copy of each study that finished in `run`, and name them. One refusal stops them all."""
    summary = book / SUMMARY_FILE
    if run.resolve() == book.resolve() or (summary.exists() and not summary.read_bytes().startswith(MARK.encode())):
        raise InputError(f"{book} holds files that publishing would replace and did not write. Choose another folder.")
    chapters = {study: _chapter(run / study) for study in STUDIES if (run / study / RESULT_FILE).is_file()}
    if not chapters:
        raise InputError(f"No study has finished in {run}. Give the folder that a run wrote, such as runs/cpu.")
    for study, texts in chapters.items():
        for name, text in texts.items():
            write_atomically(book / study / name, text)
        (book / study / HEADLINE_FILE).write_bytes((run / study / HEADLINE_FILE).read_bytes())
    results = [read_record(path, RESULT_FORMAT) for study in STUDIES if (path := book / study / RESULT_FILE).is_file()]
    write_atomically(summary, summary_page(results))
    return list(chapters)


def _chapter(folder: Path) -> dict[str, str]:
    """The text of each file to publish."""
    whole = read_record(folder / RESULT_FILE, RESULT_FORMAT)
    result = allowed_result(whole)
    notebook = allowed_notebook(read_for_showing(folder / NOTEBOOK_FILE), result["params"])
    outputs = [cell.get("outputs", []) for cell in notebook.cells]
    _refuse_quotes(whole, [*_strings(outputs), *_strings(result)], [cell.source for cell in notebook.cells])
    return {NOTEBOOK_FILE: nbformat.writes(notebook) + "\n", RESULT_FILE: json.dumps(result, indent=1) + "\n"}


def _refuse_quotes(result: dict[str, Any], shown: list[str], prose: list[str]) -> None:
    study, params = result["study"], result["params"]
    samples = {name for name, corpus in CATALOGUE.items() if corpus.sample}
    real = [name for name in post_sources(params) if name not in {*samples, *result["skipped"]}]
    if real and not result.get("withheld"):
        raise InputError(f"{study} may show real posts. Run it again with -p quote_posts false; its fits are stored.")
    ours = [*prose, *(post.text for name in samples for post in CATALOGUE[name].load())]
    for name in real:
        posts, _ = read_with_notes(name, params["read_options"])
        if post := first_quoted(posts, shown, ours):
            raise InputError(f"{study} quotes post {post.id} of {dataset_name(name)}, so nothing was published.")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings([[key, each] for key, each in value.items() if key != "image/png"])
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each)
