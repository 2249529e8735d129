"""One season of a table of posts, from which effectiveness is estimated."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from healthposts.data.source import Source
from healthposts.experiment.datasets import read_with_notes
from healthposts.posts import Post, plain_form
from healthposts.prompting.template import flu_season
from healthposts.studies.flu_ve.cohort import Author, ByTask, Result, Status, day_of
from healthposts.studies.flu_ve.covariates import with_covariates
from healthposts.studies.flu_ve.filters import TEST, VACCINATION, concerns, has_keyword, pick_out

_UNREAD = {"label_column": "", "spans_column": "", "split_column": "", "group_column": "", "positive": None}
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")


@dataclass(frozen=True)
class PostTable:
    """`left_out` counts the table's other posts by cause. Only a simulated table has its `truth`."""

    name: str
    season: int
    posts: Sequence[Post]
    left_out: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    truth: ByTask | None = None
    true_effectiveness: float | None = None

    @property
    def title(self) -> str:
        return f"{self.name}, {self.season}-{(self.season + 1) % 100:02}"

    @cached_property
    def picked(self) -> dict[str, list[Post]]:
        """The posts that the filters pass to each classifier."""
        return pick_out(self.posts)

    def flow(self, labelled: ByTask, authors: Sequence[Author]) -> dict[str, int]:
        """How many posts, and then authors, are left at each step."""
        tested = [author for author in authors if author.result != Result.NONE]
        dropped = Counter(author.status for author in tested if not author.counted)
        return {
            "Posts in the table": len(self.posts) + sum(self.left_out.values()),
            **{f"Left out: {cause}": count for cause, count in self.left_out.items() if count},
            "Posts that name flu, retweets aside": sum(map(has_keyword, self.posts)),
            "Of these, about a shot": len(self.picked[VACCINATION]),
            "Of these, about a test": len(self.picked[TEST]),
            "Labels on which a classifier failed": sum(p.label is None for posts in labelled.values() for p in posts),
            "Authors of a post about a test": len(authors),
            "Authors with a result this season": len(tested),
            **{f"Left out: {status}": dropped[status] for status in list(Status)[2:]},
            "Authors counted": len(tested) - dropped.total(),
        }


def read_post_table(
    path: str, covariates: Sequence[str] = (), season: int | None = None, read_options: Mapping[str, Any] | None = None
) -> PostTable:
    """The posts of the season that began in the year `season`, or else of the one with the most posts about tests."""
    posts, notes = read_with_notes(path, {**(read_options or {}), **_UNREAD})
    source = Source(Path(path))
    for need in ("author", "date"):
        if not any(getattr(post, need) for post in posts):
            raise source.error(f"no post has its {need}. Name the column in read_options, as {{{need}_column: NAME}}.")
    if damaged := next((post.author for post in posts if _ROUNDED.fullmatch(post.author or "")), None):
        raise source.error(f"a spreadsheet has rounded the author {damaged}, merging people. Export authors as text.")
    whole = with_covariates([post for post in posts if post.author and post.date], covariates, source)
    distinct = list({(post.author, post.date, plain_form(post.text)): post for post in whole}.values())
    tests = Counter(flu_season(day_of(post)) for post in distinct if concerns(post, TEST))
    if not tests:
        raise source.error("none of its posts with an author and a date is about a flu test.")
    seasons = ", ".join(f"{year} ({count:,})" for year, count in sorted(tests.items()))
    season = season or max(tests, key=lambda year: (tests[year], year))
    if season not in tests:
        raise source.error(f"it has no post about a test in the season of {season}. Its seasons: {seasons}.")
    if len(tests) > 1:
        notes.append(f"Posts about tests, by season: {seasons}. The parameter `season` chooses another.")
    kept = [post for post in distinct if flu_season(day_of(post)) == season]
    left_out = {
        "no author or no date": len(posts) - len(whole),
        "repeated rows": len(whole) - len(distinct),
        "other seasons": len(distinct) - len(kept),
    }
    return PostTable(Path(path).name, season, kept, left_out, notes)
