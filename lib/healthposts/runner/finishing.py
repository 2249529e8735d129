"""An executed notebook made ready to read: its summary filled in, its set-up folded, and what did not run left out."""

from typing import Any

from healthposts.experiment.runs import split_name
from healthposts.runner.rendering import headings_of
from healthposts.runner.summary import Record, corpora_of, opening_summary

SUMMARY, LEFT_OUT = "summary", "left-out"
PARAMETERS, INJECTED, SETUP = "parameters", "injected-parameters", "setup"


def tags_of(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))


def finish(notebook: Any, result: Record) -> None:
    notebook.cells = _without_idle_sections(notebook.cells, result)
    fill_summary(notebook, result)
    fold(notebook)


def fold(notebook: Any) -> None:
    for cell in notebook.cells:
        if tags_of(cell) & {PARAMETERS, INJECTED, SETUP, LEFT_OUT}:
            cell.metadata.setdefault("jupyter", {})["source_hidden"] = True


def fill_summary(notebook: Any, result: Record) -> None:
    for cell in notebook.cells:
        if SUMMARY in tags_of(cell):
            cell.source = opening_summary(result)


def _without_idle_sections(cells: list[Any], result: Record) -> list[Any]:
    """Prose is deleted. Code loses only its output: later cells may need its names when a reader reruns them."""
    # An arm that only serves an analysis leaves its name as a subset.
    methods = {row.get(key) or "" for row in (*result["scores"], *result["costs"]) for key in ("method", "subset")}
    present = {"needs": methods | {split_name(name)[0] for name in methods}, "corpora": set(corpora_of(result))}
    present["findings"] = {name for name, found in result["findings"].items() if found}
    kept, idle_level = [], 0
    for cell in cells:
        headings = headings_of(cell.source) if cell.cell_type == "markdown" else []
        if ends := [line for line, level in headings if level <= idle_level]:
            # The next section can start part of the way down a cell.
            cell.source, idle_level = cell.source.split("\n", ends[0])[-1], 0
            headings = headings_of(cell.source)
        idle = any(key in cell.metadata and names.isdisjoint(cell.metadata[key]) for key, names in present.items())
        if idle and not idle_level and headings and headings[0][0] == 0:
            idle_level = headings[0][1]
        if not (idle or idle_level):
            kept.append(cell)
        elif cell.cell_type == "code":
            cell.outputs, cell.metadata["tags"] = [], sorted({*tags_of(cell), LEFT_OUT})
            kept.append(cell)
    return kept
