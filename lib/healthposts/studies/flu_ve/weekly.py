"""The estimate as it would have stood at the end of each week."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from healthposts.scores.effectiveness import Effectiveness
from healthposts.studies.flu_ve.adjusted import mantel_haenszel
from healthposts.studies.flu_ve.cohort import Author, Rules, day_of, place_authors
from healthposts.studies.flu_ve.filters import TASKS

WEEK = datetime.timedelta(days=7)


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
