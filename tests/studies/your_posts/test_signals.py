import datetime
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from healthposts import InputError, Post, Span
from healthposts.data.synonyms import read_synonyms
from healthposts.scores.score import NO_INTERVAL
from healthposts.studies.your_posts.signals import DRUG, count_terms, pairs_by_author, reporting_odds
from healthposts.studies.your_posts.trends import yes_share

TYPES = {"zorvex": "DRUG", "zorv": "DRUG", "plimo": "DRUG", "rash": "ADR", "cough": "ADR"}


def marked(*authors_and_texts):
    def spans(text):
        return [Span(TYPES[word[0]], [word.span()]) for word in re.finditer(r"\w+", text.lower()) if word[0] in TYPES]

    return [Post(str(n), text, "Yes", spans(text), author=who) for n, (who, text) in enumerate(authors_and_texts)]


def test_a_pair_is_within_one_sentence():
    posts = marked(("a", "Zorvex gave me a rash. Plimo is fine. Still have a cough."))
    assert list(pairs_by_author(posts, {}).values()) == [{("zorvex", "rash")}]


def test_an_author_counts_once_and_synonyms_merge():
    posts = marked(("a", "zorvex rash"), ("a", "ZORV rash rash"), (None, "zorv rash"), (None, "zorv cough"))
    assert count_terms(posts, DRUG, {"zorv": "zorvex"}) == {"zorvex": 3}
    assert reporting_odds(pairs_by_author(posts, {"zorv": "zorvex"}))[0] == ("zorvex", "rash", 2, 3, None)


def test_the_reporting_odds_ratio_is_against_the_other_drugs():
    texts = ["zorvex rash"] * 6 + ["zorvex cough"] * 2 + ["plimo rash"] * 3 + ["plimo cough"] * 9
    # This author is among zorvex's, so their rash on plimo is not in its comparison.
    texts[6] += ". Plimo rash."
    signals = reporting_odds(pairs_by_author(marked(*((None, text) for text in texts)), {}))
    odds = {(signal.drug, signal.reaction): signal.odds for signal in signals}
    assert odds["zorvex", "rash"].estimate == pytest.approx((6 / 2) / (3 / 9))
    assert odds["zorvex", "cough"] is None


def test_a_file_about_one_drug_has_no_ratio():
    posts = marked(*[(None, "zorvex rash")] * 9, *[(None, "zorvex cough")] * 9)
    assert [signal.odds for signal in reporting_odds(pairs_by_author(posts, {}))] == [None, None]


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


@pytest.mark.parametrize(
    "content", ["term,preferred\nZorv,Zorvex\n", "My names\n\nPREFERRED;Term\r\nzorvex ; ZORV\r\n;\r\n"]
)
def test_a_synonym_table_as_people_save_it(tmp_path, content):
    (tmp_path / "names.csv").write_text(content, encoding="utf-8-sig", newline="")
    assert read_synonyms(tmp_path / "names.csv") == {"zorv": "zorvex"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a,b\na,c", "line 3.*another preferred"), ("a,\nc,d", "line 2.*needs both"), ("a,b\nb,c", "final name")],
)
def test_an_unclear_synonym_table_is_refused(tmp_path, content, cause):
    (tmp_path / "names.csv").write_text(f"term,preferred\n{content}\n", encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_synonyms(tmp_path / "names.csv")
