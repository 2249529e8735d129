"""`healthposts publish`: copy a run's notebooks and results to a folder that is fit to be made public."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from PIL import Image

from healthposts.data import CATALOGUE
from healthposts.data.quoting import first_quoted
from healthposts.errors import InputError
from healthposts.experiment.datasets import dataset_name, read_with_notes
from healthposts.experiment.folder import LOCK_FILE
from healthposts.experiment.outputs import HEADLINE_FILE, RESULT_FILE, RESULT_FORMAT
from healthposts.experiment.params.common import post_sources
from healthposts.runner.allowed import allowed_notebook, allowed_result
from healthposts.runner.execute import NOTEBOOK_FILE
from healthposts.runner.finishing import SUMMARY, tags_of
from healthposts.runner.manual import README, chapters
from healthposts.runner.pages import INDEX, Site, is_ours, write_site
from healthposts.runner.readme import MARK, summary_page
from healthposts.runner.rendering import data_address
from healthposts.storage import locked, read_record
from healthposts.studies import STUDIES


def publish(run: Path, book: Path) -> list[str]:
    """Replace the book's copy of each study that finished in `run`, and name them. One refusal stops them all."""
    pages = [book / name for name in (INDEX, *(chapter.page for chapter in chapters()))]
    foreign = [page for page in pages if page.exists() and not is_ours(page)]
    if run.resolve() == book.resolve() or foreign or ((book / README).exists() and not _is_published(book)):
        raise InputError(f"{book} holds files that publishing would replace and did not write. Choose another folder.")
    studies = {study: _files(run / study) for study in STUDIES if (run / study / RESULT_FILE).is_file()}
    if not studies:
        raise InputError(f"No study has finished in {run}. Give the folder that a run wrote, such as runs/cpu.")
    for study, files in studies.items():
        for name, content in files.items():
            _write_public(book / study / name, content)
    _write_public_pages(book)
    return list(studies)


def rewrite_pages(folder: Path) -> None:
    """Write the pages of a run, or of a published folder, again from its notebooks and results."""
    if not any((folder / study / NOTEBOOK_FILE).is_file() for study in STUDIES):
        raise InputError(f"{folder} holds no study. Give a folder that `run` or `publish` wrote, such as runs/cpu.")
    if _is_published(folder):
        _write_public_pages(folder)
    else:
        with locked(folder / LOCK_FILE, folder):
            write_site(folder, {})


def _is_published(folder: Path) -> bool:
    return (folder / README).is_file() and (folder / README).read_bytes().startswith(MARK.encode())


def _write_public_pages(book: Path) -> None:
    """They are made from the published files alone, so they can hold nothing that those do not."""
    site = Site(book, _compact)
    results = [each.result for each in site.studies.values() if each.result]
    for name, text in [(README, summary_page(results)), *site.pages({})]:
        _write_public(book / name, text.encode())
    site.remove_stale_pages()


def _compact(png: bytes) -> str:
    """The same pixels in under a third of the bytes."""
    Image.open(io.BytesIO(png)).save(webp := io.BytesIO(), "webp", lossless=True)
    return data_address(webp.getvalue(), "image/webp")


def _write_public(path: Path, content: bytes) -> None:
    """Unlike a run's files, these are for other accounts to read, such as a web server's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    draft.replace(path)


def _files(folder: Path) -> dict[str, bytes]:
    """What to publish of a study."""
    whole = read_record(folder / RESULT_FILE, RESULT_FORMAT)
    result = allowed_result(whole)
    notebook = allowed_notebook(nbformat.read(folder / NOTEBOOK_FILE, as_version=4), result)
    outputs = [cell.get("outputs", []) for cell in notebook.cells]
    # The summary repeats the result, so it cannot vouch for the result's words.
    prose = [cell.source for cell in notebook.cells if SUMMARY not in tags_of(cell)]
    _refuse_quotes(whole, [*_strings(outputs), *_strings(result)], prose)
    return {
        NOTEBOOK_FILE: f"{nbformat.writes(notebook)}\n".encode(),
        RESULT_FILE: f"{json.dumps(result, indent=1)}\n".encode(),
        HEADLINE_FILE: (folder / HEADLINE_FILE).read_bytes(),
    }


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
