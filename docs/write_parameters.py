"""Write docs/parameters.md from the parameters' definitions: `python docs/write_parameters.py`."""

import json
from collections import defaultdict
from pathlib import Path

from healthposts.experiment.params import Params
from healthposts.studies import STUDIES, design_of

PAGE = Path(__file__).with_name("parameters.md")
OPENING = """<!-- Written by write_parameters.py. Edit each study's params.py and its notebook's parameters cell. -->
# Parameters

Set one with `-p NAME VALUE`, in a profile's file under `params/`, or in a notebook's parameters cell. A misspelt name
or a wrong type stops the run before any work. The defaults below are the `demo` profile.

| To give | Write |
|---|---|
| a list | one value, `a,b` or `"[a, b]"`; `"[]"` is empty |
| a mapping | `"{cadec: 5, twimed: 5}"` |
| no value | `null` |

## In several studies

Studies are given by their notebook's number.
"""
HEADER = "| Name | Meaning | Default |\n|---|---|---|"
LONGEST_DEFAULT = 80


def page() -> str:
    # For each name and meaning, the studies that have each default.
    uses: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, design in enumerate(map(design_of, STUDIES), 1):
        for name, value in design.parameters().record().items():
            uses[name, _meaning(design.params, name)][_shown(value)].append(number)
    rows: dict[int | None, list[str]] = defaultdict(list)
    for (name, meaning), defaults in uses.items():
        first, *others = (number for numbers in defaults.values() for number in numbers)
        cells = [
            value + (f" in {', '.join(map(str, numbers))}" if others and len(numbers) < len(STUDIES) else "")
            for value, numbers in defaults.items()
        ]
        rows[None if others else first].append(f"| `{name}` | {meaning} | {'; '.join(cells)} |")
    lines = [OPENING, HEADER, *rows[None]]
    for number, study in enumerate(STUDIES, 1):
        methods = ", ".join(f"`{name}`" for name in design_of(study).arms)
        lines += [f"\n## {number}. `{study}`\n", f"Names for `methods`: {methods}.\n", HEADER, *rows[number]]
    return "\n".join(lines) + "\n"


def _shown(value: object) -> str:
    return f"`{text}`" if len(text := json.dumps(value)) <= LONGEST_DEFAULT else "see the notebook"


def _meaning(model: type[Params], name: str) -> str:
    """A study that only narrows a type does not repeat the description."""
    fields = (getattr(parent, "model_fields", {}).get(name) for parent in model.mro()[:-2])
    return next(" ".join(field.description.split()) for field in fields if field and field.description)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
