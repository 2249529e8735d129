from dataclasses import replace

import numpy as np
import pytest

from healthposts.studies.flu_ve import tables
from healthposts.studies.flu_ve.adjusted import crude
from healthposts.studies.flu_ve.cdc_tables import CDC_2019
from healthposts.studies.flu_ve.cohort import Rules, place_authors
from healthposts.studies.flu_ve.post_table import read_post_table


@pytest.mark.parametrize("stratum", CDC_2019)
def test_the_cdc_figures_come_back(stratum):
    counts, printed = CDC_2019[stratum]
    assert tuple(round(100 * value) for value in crude(counts).record().values()) == printed


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ([[10, 40], [20, 20]], "0.500 / 2.000 = 0.250, so effectiveness is 75.0%"),
        ([[0, 40], [20, 20]], "corrected for an empty cell"),
        (np.zeros((3, 3)), "not estimable"),
    ],
)
def test_a_table_is_worked_through_to_its_effectiveness(counts, said):
    assert said in repr(tables.fourfold(counts))


@pytest.mark.parametrize("quote_posts", [True, False])
def test_a_category_of_one_author_is_named_only_with_quote_posts(tmp_path, quote_posts):
    rows = [f"a{n},2024-01-05,My flu test was negative,{'town' if n else 'Lundy'},{101 - n}\n" for n in range(30)]
    (tmp_path / "flu.csv").write_text("author,date,text,place,age\n" + "".join(rows), encoding="utf-8")
    posts = read_post_table(str(tmp_path / "flu.csv"), ["place", "age"]).posts
    labelled = {"flu_test": [replace(post, label="Currently-Negative") for post in posts]}
    strata = repr(tables.strata(place_authors(labelled, Rules(unknown="unvaccinated")), quote_posts))
    assert "town (29)" in strata and ["lundy" in strata, "101" in strata] == [quote_posts] * 2
