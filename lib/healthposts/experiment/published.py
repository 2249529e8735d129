"""The figures that the papers report, for setting beside ours."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Figure:
    """A published F1. `ours` names the method here that is nearest to it, and `differences` how the set-ups differ.

    Our `best` stands beside a figure that is the `highest` known on its corpus.
    """

    corpus: str
    method: str
    value: float
    source: str
    differences: str
    metric: str = "f1"
    label: str | None = None
    subset: str | None = None
    ours: str | None = None
    highest: bool = False


@cache
def published_figures(study: str, file: str = "published.yaml") -> list[Figure]:
    path = Path(__file__).parents[1] / "studies" / study / file
    tables = yaml.safe_load(path.read_bytes()) if path.is_file() else []
    return [
        Figure(**{key: value for key, value in table.items() if key != "figures"}, **figure)
        for table in tables
        for figure in table["figures"]
    ]
