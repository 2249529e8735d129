"""From labelled posts to authors, each placed once per season in a cell of the test-negative table."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple, cast

from healthposts.errors import InputError
from healthposts.posts import Post
from healthposts.prompting.template import flu_season
from healthposts.studies.flu_ve.filters import TASKS, TEST, VACCINATION

# The labels that put an author in the table. For each task, the first outranks the second.
CURRENT = {
    VACCINATION: ("Currently-Vaccinated", "Currently-Unvaccinated"),
    TEST: ("Currently-Positive", "Currently-Negative"),
}

# For each task, its posts with their labels. A post on which the classifier failed has none.
ByTask = Mapping[str, Sequence[Post]]


class Result(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    NONE = "no result this season"


class Status(StrEnum):
    VACCINATED = "vaccinated"
    UNVACCINATED = "unvaccinated"
    UNKNOWN = "vaccination unknown"
    CONFLICTING = "conflicting posts"
    RECENT = "shot too recent"
    LATE = "shot reported after the test"


CELLS = {
    "vac_pos": (Status.VACCINATED, Result.POSITIVE),
    "unvac_pos": (Status.UNVACCINATED, Result.POSITIVE),
    "vac_neg": (Status.VACCINATED, Result.NEGATIVE),
    "unvac_neg": (Status.UNVACCINATED, Result.NEGATIVE),
}


@dataclass(frozen=True)
class Rules:
    """A shot protects after `protection_days`. `unknown` says what becomes of authors who give no status."""

    protection_days: int = 14
    unknown: Literal["leave_out", "unvaccinated"] = "leave_out"


class Author(NamedTuple):
    """One author in one season. `test_post` dates the test, and its `extra` holds the covariates."""

    name: str
    season: int
    posts: ByTask
    test_post: Post
    result: Result
    status: Status

    @property
    def tested(self) -> datetime.date:
        return day_of(self.test_post)

    @property
    def counted(self) -> bool:
        return (self.status, self.result) in CELLS.values()

    @property
    def stratum(self) -> tuple[str, ...]:
        """The calendar month of the test, and the covariates."""
        return f"{self.tested:%Y-%m}", *self.test_post.extra.values()


def place_authors(labelled: ByTask, rules: Rules) -> list[Author]:
    """Every author with a post about a test, once for each season in which they wrote one."""
    grouped: dict[tuple[str, int], dict[str, list[Post]]] = defaultdict(lambda: {task: [] for task in TASKS})
    for task, posts in labelled.items():
        for post in posts:
            if post.author is None or post.date is None:
                raise InputError(f"Post {post.id} needs an author and a date to count towards an estimate.")
            grouped[post.author, flu_season(post.date)][task].append(post)
    authors = []
    for (name, season), own in sorted(grouped.items()):
        if own[TEST]:
            result, post = result_of(own[TEST])
            authors.append(Author(name, season, own, post, result, status_on(day_of(post), own[VACCINATION], rules)))
    return authors


def result_of(posts: Sequence[Post]) -> tuple[Result, Post]:
    """The first positive result makes a case, whatever else was negative. Failing that, the first negative counts."""
    in_order = sorted(posts, key=lambda post: (day_of(post), post.text))
    for label, result in zip(CURRENT[TEST], (Result.POSITIVE, Result.NEGATIVE), strict=True):
        if first := next((post for post in in_order if post.label == label), None):
            return result, first
    return Result.NONE, in_order[0]


def status_on(tested: datetime.date, posts: Sequence[Post], rules: Rules) -> Status:
    """An author's vaccination on the day of the test. A post shows only that the shot was had by its own date."""
    shots, denials = ([day_of(post) for post in posts if post.label == label] for label in CURRENT[VACCINATION])
    if not shots:
        return Status.UNVACCINATED if denials or rules.unknown == "unvaccinated" else Status.UNKNOWN
    shot = min(shots)
    if any(denial > shot for denial in denials):
        return Status.CONFLICTING
    if shot > tested:
        return Status.UNVACCINATED if any(denial >= tested for denial in denials) else Status.LATE
    return Status.VACCINATED if (tested - shot).days >= rules.protection_days else Status.RECENT


def cells(authors: Sequence[Author]) -> dict[str, int]:
    """The four counts, named as `vaccine_effectiveness` takes them."""
    counts = Counter((author.status, author.result) for author in authors)
    return {name: counts[cell] for name, cell in CELLS.items()}


def day_of(post: Post) -> datetime.date:
    return cast(datetime.date, post.date)
