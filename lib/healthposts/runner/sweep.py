"""`--sweep NAME V1,V2`: the parameters of a run for each value."""

import re
from collections.abc import Mapping

from healthposts.errors import InputError

COMPARISON_FILE = "comparison.md"


def swept(name: str, values: str, overrides: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """The name of each run's folder, and its overrides."""
    if name in overrides:
        raise InputError(f"{name} is both set and swept. Give it once.")
    distinct = list(dict.fromkeys(_split(values)))
    if len(distinct) < 2:
        raise InputError(f"A sweep needs two or more different values, as in --sweep {name} V1,V2.")
    # A long value, or one that differs from another only in case or punctuation, cannot name a folder.
    words = [re.sub(r"[^\w.-]+", "-", value).strip(".-").lower() for value in distinct]
    if len(set(words)) < len(words) or not all(0 < len(word) <= 40 for word in words):
        words = [str(number) for number in range(1, len(words) + 1)]
    return {f"{name}-{word}": {**overrides, name: value} for word, value in zip(words, distinct, strict=True)}


def _split(values: str) -> list[str]:
    """At the commas that no bracket or brace encloses."""
    parts, depth = [""], 0
    for character in values:
        depth += (character in "[{") - (character in "]}")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]
