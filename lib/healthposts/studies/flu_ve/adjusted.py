"""Effectiveness from placed authors: crude, adjusted for calendar month and covariates, and week by week."""

import datetime
import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from healthposts.scores.effectiveness import NOT_ESTIMABLE, Effectiveness, from_log_odds, vaccine_effectiveness
from healthposts.studies.flu_ve.cohort import Author, Result, Rules, Status, day_of, place_authors
from healthposts.studies.flu_ve.filters import TASKS

# An author's place on either axis of a table: yes, no, or left out.
YES, NO, LEFT_OUT = range(3)
_PLACES = {Status.VACCINATED: YES, Result.POSITIVE: YES, Status.UNVACCINATED: NO, Result.NEGATIVE: NO}
# A coefficient this uncertain has run off to infinity: vaccination separates the cases from the controls.
LARGEST_ERROR = 20
WEEK = datetime.timedelta(days=7)


def place(state: Status | Result) -> int:
    return _PLACES.get(state, LEFT_OUT)


def stratified_tables(authors: Sequence[Author]) -> dict[tuple[str, ...], NDArray[np.float64]]:
    """For each stratum, its authors by the `place` of their vaccination (rows) and of their result (columns)."""
    tables: dict[tuple[str, ...], NDArray[np.float64]] = defaultdict(lambda: np.zeros((3, 3)))
    for (stratum, *at), count in Counter((a.stratum, place(a.status), place(a.result)) for a in authors).items():
        tables[stratum][tuple(at)] = count
    return dict(sorted(tables.items()))


def whole_table(authors: Sequence[Author]) -> NDArray[np.float64]:
    return sum(stratified_tables(authors).values(), np.zeros((3, 3)))


def crude(table: ArrayLike) -> Effectiveness:
    """From one table: vaccinated and unvaccinated in its first two rows, cases and controls in its columns."""
    (vac_pos, vac_neg), (unvac_pos, unvac_neg) = np.asarray(table)[:2, :2].tolist()
    return vaccine_effectiveness(vac_pos=vac_pos, unvac_pos=unvac_pos, vac_neg=vac_neg, unvac_neg=unvac_neg)


def mantel_haenszel(authors: Sequence[Author]) -> Effectiveness:
    return pool_strata([table[:2, :2] for table in stratified_tables(authors).values()])


def pool_strata(strata: ArrayLike) -> Effectiveness:
    """The Mantel-Haenszel estimate over rows of a, b, c, d, with the Robins-Breslow-Greenland interval."""
    rows = np.asarray(strata, dtype=float).reshape(-1, 4)
    rows = rows[rows.any(axis=1)]
    (a, b, c, d), n = rows.T, rows.sum(axis=1)
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    above, below = r.sum(), s.sum()
    if not (above and below):
        return NOT_ESTIMABLE
    variance = p @ r / above**2 + (p @ s + q @ r) / (above * below) + q @ s / below**2
    return from_log_odds(math.log(above / below), math.sqrt(variance / 2))


def logistic_regression(authors: Sequence[Author]) -> Effectiveness:
    """Testing positive against vaccination, with a term for each month and each category of a covariate."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    groups = _informative(Counter((a.stratum, a.status, a.result) for a in authors if a.counted))
    if not groups:
        return NOT_ESTIMABLE
    terms = sorted({term for stratum, _, _ in groups for term in enumerate(stratum)})
    others = np.array([[stratum[at] == value for at, value in terms] for stratum, _, _ in groups], dtype=float)
    # Categories overlap, so the fit gets an independent basis for them. Only vaccination's coefficient is read.
    basis, sizes, _ = np.linalg.svd(others, full_matrices=False)
    design = np.column_stack([[status == Status.VACCINATED for _, status, _ in groups], basis[:, sizes > 1e-8]])
    if np.linalg.matrix_rank(design, tol=1e-8) < design.shape[1]:
        return NOT_ESTIMABLE
    positive = [float(result == Result.POSITIVE) for _, _, result in groups]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit = GLM(positive, design, Binomial(), freq_weights=np.array(list(groups.values()))).fit()
    return from_log_odds(fit.params[0], fit.bse[0]) if fit.bse[0] < LARGEST_ERROR else NOT_ESTIMABLE


class Week(NamedTuple):
    ending: datetime.date
    authors: int
    effectiveness: Effectiveness


def weekly_curve(authors: Sequence[Author], rules: Rules, min_authors: int) -> list[Week]:
    """The Mantel-Haenszel estimate each Sunday, from the first on which `min_authors` were counted.

    Authors are placed afresh from the posts written by then, so a later post never changes an earlier week.
    """
    labelled = {task: [post for author in authors for post in author.posts[task]] for task in TASKS}
    days = [day_of(post) for posts in labelled.values() for post in posts]
    if not days:
        return []
    first, last = (day + datetime.timedelta(6 - day.weekday()) for day in (min(days), max(days)))
    weeks: list[Week] = []
    for ending in (first + number * WEEK for number in range((last - first) // WEEK + 1)):
        known = {task: [post for post in posts if day_of(post) <= ending] for task, posts in labelled.items()}
        counted = [author for author in place_authors(known, rules) if author.counted]
        if weeks or len(counted) >= min_authors:
            weeks.append(Week(ending, len(counted), mantel_haenszel(counted)))
    return weeks


_Groups = Counter[tuple[tuple[str, ...], Status, Result]]


def _informative(groups: _Groups) -> _Groups:
    """Without the categories that hold only cases or only controls. They say nothing, and stall the fit."""
    results = defaultdict(set)
    for stratum, _, result in groups:
        for term in enumerate(stratum):
            results[term].add(result)
    kept = Counter({key: n for key, n in groups.items() if all(len(results[t]) == 2 for t in enumerate(key[0]))})
    return groups if len(kept) == len(groups) else _informative(kept)
