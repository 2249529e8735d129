"""How far two annotators agree on spans, by the kappa of the ReDose paper."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from healthposts.posts import Post, Span
from healthposts.scores.score import BOOTSTRAP_SAMPLES, FEWEST_GROUPS

# The types that two annotators gave one stretch of text. None: that annotator did not mark it.
Judgement = tuple[str | None, str | None]


@dataclass(frozen=True)
class Agreement:
    """`spans` counts the stretches that either marked. `kappa` is None where chance alone explains all agreement."""

    first: str
    second: str
    posts: int
    spans: int
    first_only: int
    second_only: int
    observed: float
    expected: float
    kappa: float | None
    low: float | None
    high: float | None


def kappa(judgements: Sequence[Judgement]) -> float:
    """(Po - Pe) / (1 - Pe), where Pe sums over the types the product of the two annotators' shares. NaN if Pe is 1."""
    return float(_kappa(_tables([judgements])[0]))


def agreements(posts: Sequence[Post], seed: int = 0) -> list[Agreement]:
    """For each pair of annotators, on the posts whose spans name just those two. Intervals resample posts.

    If one annotator is in every pair, a last entry sets that one against all the others together.
    """
    named = [(post, {name for span in post.spans for name in annotators(span)}) for post in posts]
    shared = [(post, names) for post, names in named if len(names) == 2]
    busy = Counter(name for _, names in shared for name in names)
    by_pair: dict[tuple[str, str], list[list[Judgement]]] = defaultdict(list)
    for post, names in shared:
        first, second = sorted(names, key=lambda name: (-busy[name], name))
        by_pair[first, second].append(_judgements(post, first, second))
    pairs = sorted(by_pair)
    found = [_agreement(*pair, by_pair[pair], seed) for pair in pairs]
    if len(pairs) > 1 and len({first for first, _ in pairs}) == 1:
        others, pooled = " or ".join(second for _, second in pairs), [own for pair in pairs for own in by_pair[pair]]
        found.append(_agreement(pairs[0][0], others, pooled, seed))
    return found


def annotators(span: Span) -> set[str]:
    """Who marked the span. ReDose joins their names, as "ZX+MC"."""
    return set(filter(None, map(str.strip, span.extra.get("annotator", "").split("+"))))


def _judgements(post: Post, first: str, second: str) -> list[Judgement]:
    ours, theirs = ({s.fragments: s.label for s in post.spans if name in annotators(s)} for name in (first, second))
    return [(ours.get(place), theirs.get(place)) for place in ours | theirs]


def _agreement(first: str, second: str, by_post: Sequence[Sequence[Judgement]], seed: int) -> Agreement:
    tables = _tables(by_post)
    total = tables.sum(axis=0)
    draws = np.random.default_rng(seed).multinomial(len(tables), [1 / len(tables)] * len(tables), BOOTSTRAP_SAMPLES)
    value, resampled = _kappa(total), _kappa(np.tensordot(draws, tables, 1))
    estimates: list[float | None] = [None if np.isnan(value) else float(value), None, None]
    if not np.isnan(value) and len(tables) >= FEWEST_GROUPS:
        estimates[1:] = np.nanpercentile(resampled, [2.5, 97.5]).tolist()
    counts = (len(tables), int(total.sum()), int(total[:, 0].sum()), int(total[0].sum()))
    observed, expected = _shares(total)
    return Agreement(first, second, *counts, float(observed), float(expected), *estimates)


def _tables(by_post: Sequence[Sequence[Judgement]]) -> NDArray[np.float64]:
    """For each post, the first annotator's types by the second's. Row and column 0 are for "not marked"."""
    types = [None, *sorted({label for own in by_post for pair in own for label in pair if label is not None})]
    tables = np.zeros((len(by_post), len(types), len(types)))
    for table, own in zip(tables, by_post, strict=True):
        for ours, theirs in own:
            table[types.index(ours), types.index(theirs)] += 1
    return tables


def _shares(tables: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The observed and the expected agreement, of tables on the last two axes."""
    count = tables.sum(axis=(-2, -1))
    chance = (tables.sum(axis=-1) * tables.sum(axis=-2)).sum(axis=-1)
    return np.trace(tables, axis1=-2, axis2=-1) / count, chance / count**2


def _kappa(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        observed, expected = _shares(tables)
        return (observed - expected) / (1 - expected)
