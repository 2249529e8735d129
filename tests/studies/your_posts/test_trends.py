import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from healthposts import Post
from healthposts.scores.score import NO_INTERVAL
from healthposts.studies.your_posts.trends import yes_share


@given(st.lists(st.tuples(st.none() | st.dates(), st.sampled_from(["Yes", "No", None]))))
def test_periods_hold_every_dated_labelled_post_with_wilsons_interval(rows):
    trend = yes_share([Post(str(n), f"text {n}", label, date=date) for n, (date, label) in enumerate(rows)])
    assert trend.overall.posts == sum(label is not None for _, label in rows)
    assert sum(share.posts for share in trend.periods) == sum(all(row) for row in rows)
    for share in filter(lambda share: share.posts, [trend.overall, *trend.periods]):
        wilson = proportion_confint(round(share.value * share.posts), share.posts, method="wilson")
        assert (share.low, share.high) == pytest.approx(wilson if share.posts >= 5 else NO_INTERVAL, nan_ok=True)


@pytest.mark.parametrize(
    ("days", "unit", "start"), [(5, "day", "03-06"), (90, "week", "03-04"), (400, "month", "03-01")]
)
def test_the_unit_suits_the_stretch_of_dates(days, unit, start):
    first = datetime.date(2024, 3, 6)
    trend = yes_share([Post("1", "a", "Yes", date=first), Post("2", "b", "No", date=first + datetime.timedelta(days))])
    assert (trend.unit, str(trend.periods[0].start)) == (unit, f"2024-{start}")
