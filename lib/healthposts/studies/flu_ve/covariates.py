"""A table's other columns, as categories to adjust for."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from healthposts.data.columns import name_key
from healthposts.data.source import Source, listing
from healthposts.labelling.cells import as_text
from healthposts.posts import Post, plain_form

MISSING = "(missing)"
# A column with more different numbers than this is a quantity, and is cut into bands.
MOST_CODES, BANDS, MOST_CATEGORIES = 10, 5, 100
_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "-", "?"}
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]\d\d)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def with_covariates(posts: Sequence[Post], names: Sequence[str], source: Source) -> list[Post]:
    """The posts with just these columns as `extra`. A blank is filled from the author's first row that has a value."""
    columns = [_categories(posts, name, source) for name in names]
    return [
        replace(post, extra={name: column[at] for name, column in zip(names, columns, strict=True)})
        for at, post in enumerate(posts)
    ]


def is_band(category: str) -> bool:
    low, _, high = category.partition(" to ")
    return bool(_NUMBER.fullmatch(low) and _NUMBER.fullmatch(high))


def _categories(posts: Sequence[Post], name: str, source: Source) -> list[str]:
    present = list(dict.fromkeys(column for post in posts for column in post.extra))
    column = next((column for column in present if name_key(column) == name_key(name)), None)
    if column is None:
        raise source.error(f"the covariate {name!r} is not among its other columns: {listing(present) or 'none'}.")
    typed = [plain_form(as_text(post.extra.get(column))) for post in posts]
    if unclear := next(filter(_THOUSANDS.fullmatch, typed), None):
        raise source.error(
            f"in the covariate {name!r}, {unclear} could be thousands or decimals. Write it without a comma."
        )
    cells = list(map(_tidied, typed))
    first = {post.author: cell for post, cell in zip(posts[::-1], cells[::-1], strict=True) if cell}
    cells = [cell or first.get(post.author, "") for post, cell in zip(posts, cells, strict=True)]
    authors = Counter(cell for _, cell in {(p.author, cell) for p, cell in zip(posts, cells, strict=True)} if cell)
    words = sorted(cell for cell in authors if not _NUMBER.fullmatch(cell))
    if len(authors) - len(words) > MOST_CODES:
        if words:
            raise source.error(f"the covariate {name!r} holds numbers, but also {listing(words, 3)}. Blank those.")
        bands = _bands(authors)
        return [bands.get(cell, MISSING) for cell in cells]
    if len(authors) > MOST_CATEGORIES:
        raise source.error(f"the covariate {name!r} has over {MOST_CATEGORIES} categories. Merge some.")
    return [cell or MISSING for cell in cells]


def _tidied(value: str) -> str:
    """How a number or a blank is written makes no difference."""
    if _NUMBER.fullmatch(value):
        return np.format_float_positional(float(value.replace(",", ".")), trim="-")
    return "" if value in _NO_VALUE else value


def _bands(authors: Counter[str]) -> dict[str, str]:
    """For each number, the range of its band. The bands hold about as many authors each."""
    edges = np.quantile(list(map(float, authors.elements())), np.arange(1, BANDS) / BANDS).tolist()
    members: dict[int, list[str]] = {}
    for cell in sorted(authors, key=float):
        members.setdefault(bisect_left(edges, float(cell)), []).append(cell)
    return {cell: f"{band[0]} to {band[-1]}" for band in members.values() for cell in band}
