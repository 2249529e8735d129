"""The site: an index, a page per executed notebook, and the manual. It needs no network and runs no script."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import nbformat
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from healthposts.experiment.outputs import HEADLINE_FILE, RESULT_FILE
from healthposts.runner import manual, rendering
from healthposts.runner.execute import NOTEBOOK_FILE, UNFINISHED_FILE
from healthposts.runner.finishing import INJECTED, LEFT_OUT, PARAMETERS, SETUP, SUMMARY, fill_summary, finish, tags_of
from healthposts.runner.summary import Record, in_brief, read_result
from healthposts.storage import make_private, write_atomically
from healthposts.studies import STUDIES

INDEX, PAGE_FILE, UNFINISHED_PAGE = "index.html", "notebook.html", "unfinished.html"
# Every page carries it, so that ours can be told from a user's own.
GENERATOR = '<meta name="generator" content="healthposts">'
_TEMPLATES = Environment(
    loader=PackageLoader("healthposts.runner", "site"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


class Link(NamedTuple):
    page: str
    title: str


@dataclass(frozen=True)
class Executed:
    """A study's notebook in a run's folder. It has a result if it finished."""

    study: str
    file: str
    notebook: Any
    result: Record | None

    @property
    def page(self) -> str:
        return f"{self.study}/{Path(self.file).with_suffix('.html')}"

    @property
    def title(self) -> str:
        return self._opening()[0].removeprefix("# ") or self.study

    @property
    def question(self) -> str:
        return self._opening()[1].strip("*")

    @property
    def is_current(self) -> bool:
        """Notebooks of 0.4.0 have no cell for a summary, and import names that have since moved."""
        return any(SUMMARY in tags_of(cell) for cell in self.notebook.cells)

    def _opening(self) -> list[str]:
        sources = (cell.source for cell in self.notebook.cells if cell.cell_type == "markdown")
        return [*next((source for source in sources if source.startswith("# ")), "").strip().split("\n\n"), ""]


class Site:
    """The pages of a folder that a run or `publish` wrote. `picture` gives the address of a figure's bytes."""

    def __init__(self, folder: Path, picture: Callable[[bytes], str] = rendering.data_address) -> None:
        self.folder, self.picture, self.chapters = folder, picture, manual.chapters()
        self.studies = {study: each for study in STUDIES if (each := _executed(folder / study, NOTEBOOK_FILE))}
        self.reruns = {study: each for study in STUDIES if (each := _executed(folder / study, UNFINISHED_FILE))}
        # From a file of the repository to its page here.
        self.targets = {chapter.source: chapter.page for chapter in self.chapters}
        for study, each in self.studies.items():
            self.targets[f"notebooks/{STUDIES[study]}.ipynb"] = each.page
            # What the manual says of results/ is not true of a run on the sample.
            if each.result and each.result["profile"] == "cpu":
                self.targets |= {f"results/{study}/{name}": each.page for name in (NOTEBOOK_FILE, PAGE_FILE)}
                self.targets |= {f"results/{name}": INDEX for name in (manual.README, INDEX)}

    def pages(self, failures: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """Each page's path in the folder, and its HTML."""
        for each in (*self.studies.values(), *self.reruns.values()):
            yield each.page, self.study_page(each)
        for chapter in self.chapters:
            yield chapter.page, self._manual_page(chapter)
        yield INDEX, self._index(failures)

    def remove_stale_pages(self) -> None:
        """Those of ours whose notebook, or whose page of the manual, is gone."""
        current = {self.folder / each.page for each in (*self.studies.values(), *self.reruns.values())}
        current |= {self.folder / chapter.page for chapter in self.chapters}
        for path in [path for part in ("manual", *STUDIES) for path in self.folder.glob(f"{part}/**/*.html")]:
            if path not in current and is_ours(path):
                path.unlink()

    def _index(self, failures: Mapping[str, str]) -> str:
        entries = [
            {
                "name": study,
                "executed": (executed := self.studies.get(study)),
                "found": in_brief(executed.result) if executed and executed.result else [],
                "rerun": self.reruns.get(study),
                "failure": failures.get(study),
            }
            for study in STUDIES
            if study in self.studies or study in failures
        ]
        return _render(INDEX, INDEX, studies=entries, chapters=self.chapters, figure=HEADLINE_FILE)

    def study_page(self, executed: Executed) -> str:
        source = f"notebooks/{STUDIES[executed.study]}.ipynb"
        html = Markup("\n").join(self._cell(cell) for cell in _cells_to_show(executed))
        return _render(
            "study.html",
            executed.page,
            title=executed.title,
            body=rendering.typeset(html, lambda link: self._address(link, source, executed.page)),
            executed=executed,
            guide=self.targets.get(f"docs/studies/{executed.study}.md"),
            # From disk, a browser saves only a file that the link itself holds.
            download=rendering.data_address(_without_outputs(executed.notebook), "application/x-ipynb+json"),
            download_name=posixpath.basename(source),
            **_neighbours([Link(each.page, each.title) for each in self.studies.values()], executed.page),
        )

    def _cell(self, cell: Any) -> Markup:
        tags = tags_of(cell)
        if cell.cell_type == "markdown":
            prose = rendering.markdown(re.sub(r"(?<!\[)`(docs/[\w/-]+\.md)`", r"[\g<0>](../\1)", cell.source))
            return Markup('<section class="summary">{}</section>').format(prose) if SUMMARY in tags else prose
        if cell.cell_type != "code":
            return Markup()
        source = rendering.code(cell.source)
        # Notebooks of earlier releases do not tag their imports.
        if tags & {INJECTED, SETUP} or (".from_notebook(globals())" in cell.source and not cell.outputs):
            name = "The parameters of this run" if INJECTED in tags else "Imports and set-up"
            source = Markup("<details><summary>{}</summary>{}</details>").format(name, source)
        outputs = Markup().join(rendering.output(each, self.picture) for each in cell.outputs)
        return source + (outputs and Markup('<div class="output">{}</div>').format(outputs))

    def _manual_page(self, chapter: manual.Chapter) -> str:
        def address(link: str) -> str | None:
            return self._address(link, chapter.source, chapter.page) or manual.picture(_resolved(link, chapter.source))

        return _render(
            "manual.html",
            chapter.page,
            title=chapter.title,
            body=rendering.typeset(rendering.markdown(chapter.text), address),
            chapters=self.chapters,
            **_neighbours([Link(each.page, each.title) for each in self.chapters], chapter.page),
        )

    def _address(self, link: str, source: str, page: str) -> str | None:
        """Where a link in the repository's file `source` leads from its page, or None if the site lacks that file."""
        parts = urlsplit(link)
        if parts.scheme or not parts.path:
            return link
        target = self.targets.get(_resolved(link, source))
        return target and _way_up(page) + target + (parts.fragment and f"#{parts.fragment}")


def write_site(out: Path, failures: Mapping[str, str]) -> None:
    """Write every page of a run's folder, those of earlier runs' studies too."""
    site = Site(out)
    for name, html in site.pages(failures):
        for folder in reversed(Path(name).parents[:-1]):
            make_private(out / folder, folder=True)
        write_atomically(out / name, html)
    site.remove_stale_pages()


def write_finished(executed: Path, draft: Path) -> None:
    """Put a notebook that ran to its end, and its page, in the draft that holds its result."""
    notebook, result = nbformat.read(executed, as_version=4), read_result(draft)
    finish(notebook, result)
    write_atomically(draft / NOTEBOOK_FILE, nbformat.writes(notebook) + "\n")
    study = Executed(draft.parent.name, NOTEBOOK_FILE, notebook, result)
    write_atomically(draft / PAGE_FILE, Site(draft.parents[1]).study_page(study))


def is_ours(page: Path) -> bool:
    return GENERATOR.encode() in page.read_bytes()


def _executed(folder: Path, file: str) -> Executed | None:
    """papermill writes in place, so a kill or a full disk can leave half of a notebook."""
    try:
        notebook = nbformat.read(folder / file, as_version=4)
    except FileNotFoundError, ValueError:
        return None
    finished = file == NOTEBOOK_FILE and (folder / RESULT_FILE).is_file()
    return Executed(folder.name, file, notebook, read_result(folder) if finished else None)


def _cells_to_show(executed: Executed) -> list[Any]:
    """The values of the run are in the injected cell, so the defaults would only mislead."""
    cells = [cell for cell in executed.notebook.cells if cell.source and not tags_of(cell) & {PARAMETERS, LEFT_OUT}]
    if executed.result and cells and not executed.is_current:
        # The summary goes after the introduction, whose cell runs on into the next section.
        introduction, *rest = re.split(r"\n(?=## )", cells[0].source, maxsplit=1)
        opening = [nbformat.v4.new_markdown_cell(source) for source in (introduction, "", *rest)]
        opening[1].metadata.tags = [SUMMARY]
        fill_summary(nbformat.v4.new_notebook(cells=opening), executed.result)
        cells[:1] = opening if cells[0].cell_type == "markdown" else [cells[0], opening[1]]
    return cells


def _without_outputs(notebook: Any) -> bytes:
    bare = nbformat.from_dict(notebook)
    bare.metadata.pop("papermill", None)
    for cell in bare.cells:
        cell.metadata = {key: value for key, value in cell.metadata.items() if key not in ("papermill", "execution")}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return str(nbformat.writes(bare)).encode()


def _neighbours(order: Sequence[Link], page: str) -> dict[str, Link]:
    place = next((place for place, each in enumerate(order) if each.page == page), None)
    around = {} if place is None else {"previous": place - 1, "next": place + 1}
    return {name: order[place] for name, place in around.items() if 0 <= place < len(order)}


def _resolved(link: str, source: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(urlsplit(link).path)))


def _way_up(page: str) -> str:
    return "../" * page.count("/")


def _render(template: str, page: str, **values: Any) -> str:
    html = _TEMPLATES.get_template(template).render(page=page, up=_way_up(page), generator=Markup(GENERATOR), **values)
    return html + "\n"
