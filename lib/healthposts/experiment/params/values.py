"""Reading parameter values as people type them, and saying what is wrong with them."""

import ast
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError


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


def names_set_in_notebook(namespace: Mapping[str, Any]) -> set[str]:
    """The names assigned in the latest parameters cell: the one that papermill injected, or else the notebook's own."""
    cell = next((cell for cell in reversed(namespace.get("In", [])) if cell.startswith("# Parameters")), "")
    assignments = (statement for statement in ast.parse(cell).body if isinstance(statement, ast.Assign))
    return {ast.unparse(target) for assignment in assignments for target in assignment.targets}


def _is_path(text: str) -> bool:
    try:
        return bool(text) and Path(text).expanduser().exists()
    except OSError:
        return False
