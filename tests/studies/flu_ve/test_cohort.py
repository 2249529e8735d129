import datetime
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz import fuzz, process

from healthposts import InputError, Post, load_corpus
from healthposts.studies.flu_ve.adjusted import mantel_haenszel, weekly_curve
from healthposts.studies.flu_ve.cohort import Rules, cells, place_authors
from healthposts.studies.flu_ve.filters import TASKS, pick_out
from healthposts.studies.flu_ve.simulated_cohort import wordings

LABELS = {
    "shot": ("flu_vaccine", "Currently-Vaccinated"),
    "none": ("flu_vaccine", "Currently-Unvaccinated"),
    "plan": ("flu_vaccine", "Possibly-Vaccinated"),
    "old shot": ("flu_vaccine", "Previously-Vaccinated"),
    "failed": ("flu_vaccine", None),
    "pos": ("flu_test", "Currently-Positive"),
    "neg": ("flu_test", "Currently-Negative"),
    "old pos": ("flu_test", "Previously-Positive"),
}
EVENTS = st.lists(
    st.tuples(st.sampled_from("abcdef"), st.sampled_from(list(LABELS)), st.integers(-20, 90)), max_size=50
)


def day(number):
    return datetime.date(2023, 9, 1) + datetime.timedelta(number)


def labelled(events):
    posts = {task: [] for task in TASKS}
    for number, (author, kind, days) in enumerate(events):
        task, label = LABELS[kind]
        posts[task].append(Post(number, kind, label, author=author, date=day(days)))
    return posts


def placed(events, **rules):
    return place_authors(labelled([("ann", *event) for event in events]), Rules(**rules))


@pytest.mark.parametrize(
    ("events", "status"),
    [
        ([("shot", 86)], "vaccinated"),
        ([("shot", 87)], "shot too recent"),
        ([("shot", 100)], "shot too recent"),
        ([("shot", 101)], "shot reported after the test"),
        ([("shot", 10), ("shot", 120)], "vaccinated"),
        ([("none", 5), ("shot", 20)], "vaccinated"),
        ([("none", 20), ("shot", 20)], "vaccinated"),
        ([("shot", 20), ("none", 21)], "conflicting posts"),
        ([("none", 99), ("shot", 130)], "shot reported after the test"),
        ([("none", 100), ("shot", 130)], "unvaccinated"),
        ([("none", 5), ("plan", 50)], "unvaccinated"),
        ([("plan", 5), ("old shot", 6), ("failed", 7)], "vaccination unknown"),
        ([("shot", -1)], "vaccination unknown"),
    ],
)
def test_vaccination_on_the_day_of_a_test(events, status):
    (author,) = placed([*events, ("neg", 100)])
    assert author.status == status
    assert author.counted == (status in ("vaccinated", "unvaccinated"))


def test_the_switches_change_only_what_they_name():
    assert placed([("neg", 100)], unknown="unvaccinated")[0].status == "unvaccinated"
    assert placed([("neg", 100), ("shot", 95)], unknown="unvaccinated")[0].status == "shot too recent"
    assert placed([("neg", 100), ("shot", 95)], protection_days=5)[0].status == "vaccinated"


def test_the_first_positive_result_makes_a_case_in_its_own_season():
    authors = placed([("neg", 10), ("pos", 80), ("pos", 50), ("neg", 90), ("neg", 365), ("neg", 366), ("old pos", -1)])
    assert [(each.season, each.result, each.tested) for each in authors] == [
        (2022, "no result this season", day(-1)),
        (2023, "positive", day(50)),
        (2024, "negative", day(366)),
    ]


def test_a_post_without_an_author_is_refused():
    with pytest.raises(InputError, match="author and a date"):
        place_authors({"flu_test": [Post("1", "x", date=day(0))]}, Rules())


@given(EVENTS, st.randoms(use_true_random=False))
def test_an_author_counts_once_a_season_whatever_the_order_or_repetition(events, rng):
    def places(events):
        authors = place_authors(labelled(events), Rules())
        return [(each.name, each.season, each.tested, each.result, each.status) for each in authors]

    assert max(Counter(place[:2] for place in places(events)).values(), default=1) == 1
    assert places(rng.sample(events * 2, 2 * len(events))) == places(events)


@given(EVENTS, st.integers(0, 90), st.integers(1, 3))
def test_a_later_post_never_changes_an_earlier_week(events, cut, fewest):
    def curve(events):
        weeks = weekly_curve(place_authors(labelled(events), Rules()), Rules(), fewest)
        assert not weeks or weeks[0].authors >= fewest
        return {week.ending: (week.authors, str(week.effectiveness)) for week in weeks if week.ending <= day(cut)}

    assert curve([event for event in events if event[2] <= cut]).items() <= curve(events).items()


def test_the_last_week_is_the_seasons_estimate_and_the_flow_adds_up(cohort):
    authors = place_authors(cohort.truth, Rules())
    weeks, flow = weekly_curve(authors, Rules(), 200), cohort.flow(cohort.truth, authors)
    assert weeks[-1].effectiveness == mantel_haenszel(authors)
    assert {week.ending.strftime("%a") for week in weeks} == {"Sun"}
    assert weeks[-1].authors == flow["Authors counted"] == sum(cells(authors).values())
    left_out = [count for step, count in flow.items() if step.startswith("Left out")]
    assert all(left_out) and flow["Authors with a result this season"] - sum(left_out) == flow["Authors counted"]
    assert weekly_curve(authors, Rules(), 10_000) == []


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("received the flu vaccine", ["flu_vaccine"]),
        ("#FluShot done", ["flu_vaccine"]),
        ("vaccinated\nagainst INFLUENZA", ["flu_vaccine"]),
        ("had a positive flu test", ["flu_test"]),
        ("Had my shot, and still tested positive for flu", ["flu_vaccine", "flu_test"]),
        ("RT @someone: got my flu shot", []),
        ("a shot of fluid, and a test of influence", []),
        ("the latest on flu, from the greatest", []),
        ("flu " + "and so on " * 20 + "shot", []),
    ],
)
def test_the_filters(text, tasks):
    assert [task for task, posts in pick_out([Post("1", text)]).items() if posts] == tasks


def test_simulated_wordings_reach_their_own_classifier_and_have_no_near_twin_in_training():
    training = [post.text.casefold() for task in TASKS for post in load_corpus(f"sample_{task}")]
    for (task, _), texts in wordings().items():
        for text in texts:
            assert [name for name, posts in pick_out([Post("1", text)]).items() if posts] == [task] * bool(task)
            assert process.extractOne(text.casefold(), training, scorer=fuzz.ratio)[1] < 80, text
