"""The site: a page per executed notebook, and an index. It needs no network and runs no script."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from healthposts.experiment.outputs import HEADLINE_FILE, RESULT_FILE, RESULT_FORMAT
from healthposts.runner.execute import NOTEBOOK_FILE
from healthposts.storage import read_record, write_atomically
from healthposts.studies import STUDIES

PAGE_FILE, UNFINISHED_PAGE = "notebook.html", "unfinished.html"
_TEMPLATES = Environment(loader=PackageLoader("healthposts.runner", "site"), autoescape=True, trim_blocks=True)


def read_for_showing(path: Path) -> Any:
    """The executed notebook. The values of its run are in the injected cell, so the defaults would only mislead."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if "parameters" not in cell.metadata.get("tags", [])]
    return notebook


def write_page(path: Path) -> None:
    """Render a notebook beside itself."""
    if not (notebook := _executed(path)):
        path.with_suffix(".html").unlink(missing_ok=True)
        return
    exporter = HTMLExporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    body, _ = exporter.from_notebook_node(notebook)
    colours = HtmlFormatter(style="friendly").get_style_defs(".highlight")
    page = _TEMPLATES.get_template("page.html").render(
        title=_opening(notebook)[0], notebook=path.name, body=Markup(body), code_colours=Markup(colours)
    )
    write_atomically(path.with_suffix(".html"), page)


def write_index(out: Path, failures: Mapping[str, str]) -> None:
    """List every study in the folder, those of earlier runs too."""
    entries = []
    for study in STUDIES:
        executed, result = _executed(out / study / NOTEBOOK_FILE), out / study / RESULT_FILE
        if executed or study in failures:
            title, question = _opening(executed) if executed else (study, "")
            entries.append(
                {
                    "title": title,
                    "question": question,
                    "page": f"{study}/{PAGE_FILE}" if (out / study / PAGE_FILE).is_file() else None,
                    "figure": f"{study}/{HEADLINE_FILE}",
                    "result_file": f"{study}/{RESULT_FILE}",
                    "result": read_record(result, RESULT_FORMAT) if result.is_file() else None,
                    "unfinished": f"{study}/{UNFINISHED_PAGE}" if (out / study / UNFINISHED_PAGE).is_file() else None,
                    "failure": failures.get(study),
                }
            )
    write_atomically(out / "index.html", _TEMPLATES.get_template("index.html").render(studies=entries))


def _executed(path: Path) -> Any:
    """The notebook, or None. papermill writes in place, so a kill or a full disk can leave half of one."""
    try:
        return read_for_showing(path)
    except FileNotFoundError, ValueError:
        return None


def _opening(notebook: Any) -> tuple[str, str]:
    """A notebook's title, and the question under it."""
    source = next(
        (cell.source for cell in notebook.cells if cell.cell_type == "markdown" and cell.source[:2] == "# "), ""
    )
    title, _, rest = source.partition("\n\n")
    return title.removeprefix("# "), rest.partition("\n\n")[0].strip("*")
