"""The share of posts that are labelled Yes, over time."""

import datetime
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from healthposts.data.splits import link_posts
from healthposts.posts import YES, Post
from healthposts.scores.odds import Z_95
from healthposts.scores.score import FEWEST_GROUPS, NO_INTERVAL, effective_groups

# The longest stretch of dates, in days, that is shown by each unit. Anything longer goes by year.
UNITS = {"day": 31, "week": 180, "month": 5 * 366}


class Share(NamedTuple):
    """`start` is the period's first day. The interval is Wilson's, at 95%, on the effective number of groups."""

    start: datetime.date | None
    posts: int
    value: float
    low: float
    high: float


class Trend(NamedTuple):
    """`overall` covers every labelled post, and `periods` those with a date."""

    overall: Share
    unit: str
    periods: list[Share]


def yes_share(posts: Sequence[Post]) -> Trend:
    labelled = [post for post in posts if post.label is not None]
    dates = [post.date for post in labelled if post.date]
    days = (max(dates) - min(dates)).days if dates else 0
    unit = next((unit for unit, longest in UNITS.items() if days <= longest), "year")
    periods = defaultdict(list)
    for post in labelled:
        if post.date:
            periods[_period_start(post.date, unit)].append(post)
    return Trend(_share(None, labelled), unit, [_share(start, periods[start]) for start in sorted(periods)])


def _period_start(date: datetime.date, unit: str) -> datetime.date:
    if unit in ("month", "year"):
        return datetime.date(date.year, date.month if unit == "month" else 1, 1)
    return date - datetime.timedelta(date.weekday() if unit == "week" else 0)


def _share(start: datetime.date | None, posts: Sequence[Post]) -> Share:
    if not posts:
        return Share(start, 0, math.nan, 0, 1)
    share = sum(post.label == YES for post in posts) / len(posts)
    groups = effective_groups(list(Counter(link_posts(posts)).values()))
    if groups < FEWEST_GROUPS:
        return Share(start, len(posts), share, *NO_INTERVAL)
    centre = (share * groups + Z_95**2 / 2) / (groups + Z_95**2)
    reach = Z_95 * math.sqrt(share * (1 - share) * groups + Z_95**2 / 4) / (groups + Z_95**2)
    return Share(start, len(posts), share, max(0, centre - reach), min(1, centre + reach))
