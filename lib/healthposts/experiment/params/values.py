"""Reading parameter values as people type them, and saying what is wrong with them."""

import ast
import json
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from healthposts.errors import InputError


def as_typed(value: Any) -> Any:
    """A command line has only strings: "null" is None there, and "[a, b]" or "{a: 1}" a list or a mapping."""
    if not isinstance(value, str):
        return value
    if value.strip().lower() in ("none", "null"):
        return None
    if not value.lstrip().startswith(("[", "{")) or _is_path(value):
        return value
    try:
        return yaml.safe_load(value)
    except yaml.YAMLError:
        raise ValueError("this is not a well-formed list, as [a, b], or mapping, as {name: value}") from None


def as_list(value: Any) -> Any:
    """One value does for a list, and so does "a,b"."""
    if isinstance(value, str) and not _is_path(value):
        return [item.strip() for item in value.split(",") if item.strip()]
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, Path) else item for item in items]


def unknown_name(name: str, known: Iterable[str], what: str = "parameter") -> str:
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    return f"There is no {what} {name!r}. " + (
        f"Did you mean {nearest[0]!r}?" if nearest else f"Use {', '.join(names)}."
    )


def explain(error: ValidationError) -> str:
    """A line per fault. Values are never repeated, since a key may have been typed into one."""
    lines: dict[Any, str] = {}
    for fault in error.errors():
        place = ".".join(str(part) for part in fault["loc"] if str(part).isidentifier())
        message = fault["msg"].removeprefix("Value error, ")
        lines.setdefault(fault["loc"][:1], f"{place}: {message}" if place else message)
    return "\n".join(lines.values())


def notebook_defaults(notebook: Path) -> dict[str, Any]:
    """The values in a notebook's parameters cell."""
    cells = json.loads(notebook.read_bytes())["cells"]
    source = next("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
    try:
        return {name: ast.literal_eval(value) for name, value in _assignments(source).items()}
    except (SyntaxError, ValueError) as error:
        raise InputError(f"The parameters cell of {notebook} must hold plain values, such as 5 or [1, 2].") from error


def values_in_notebook(namespace: Mapping[str, Any], known: Iterable[str]) -> dict[str, Any]:
    """The parameters among a notebook's `globals()`, and any other name that its latest parameters cell sets.

    That cell is the one that papermill injected, if any. papermill itself lets a misspelt name through.
    """
    cell = next((cell for cell in reversed(namespace.get("In", [])) if cell.startswith("# Parameters")), "")
    return {name: namespace[name] for name in (*known, *_assignments(cell)) if name in namespace}


def _assignments(source: str) -> dict[str, ast.expr]:
    statements = (statement for statement in ast.parse(source).body if isinstance(statement, ast.Assign))
    return {ast.unparse(target): statement.value for statement in statements for target in statement.targets}


def _is_path(text: str) -> bool:
    try:
        return bool(text) and Path(text).expanduser().exists()
    except OSError:
        return False
