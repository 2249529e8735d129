"""The user's files: a table of posts, and the validation sample on its way out and back."""

import csv
from collections import Counter
from dataclasses import replace

import pytest

from healthposts import InputError
from healthposts.studies.flu_ve.cohort import Rules, place_authors
from healthposts.studies.flu_ve.post_table import read_post_table
from healthposts.studies.flu_ve.sheets import read_sheet, write_authors, write_sheet
from healthposts.studies.flu_ve.validation import corrected, draw_sample, filled_from, validate

RULES = Rules()
HEADER = ["author", "date", "text", "age"]
SHOT, TEST = "Got my flu shot", "My flu test was positive"


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def write_rows(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return str(path)


@pytest.fixture(scope="module")
def authors(cohort, misread):
    return place_authors(misread(cohort, 0.15), RULES)


@pytest.fixture(scope="module")
def sample(cohort, authors):
    return filled_from(draw_sample(authors, 100, 0), cohort.truth)


@pytest.fixture
def filled(sample, tmp_path):
    """The sheet's path, and its rows with the labels filled in."""
    path = write_sheet(sample, tmp_path)
    header, *rows = read_rows(path)
    return path, [header, *([*row[:4], entry.label, *row[5:]] for row, entry in zip(rows, sample, strict=True))]


def test_each_predicted_label_gets_an_equal_share_and_the_strata_cover_everyone(sample, authors):
    for task in ("flu_vaccine", "flu_test"):
        strata = Counter(
            key[1:] for key in {(e.post.author, e.stratum, e.stratum_size) for e in sample if e.task == task}
        )
        assert list(strata.values()) == [20] * 5
        assert sum(size for _, size in strata) == sum(bool(author.posts["flu_vaccine"]) for author in authors)


def test_weights_undo_the_stratification(cohort, authors):
    def validated(size):
        return validate(filled_from(draw_sample(authors, size, 1), cohort.truth), authors, RULES)["flu_test"]

    some, everyone = validated(500), validated(10_000)
    assert everyone.wrong == pytest.approx(0.15, abs=0.03) and some.wrong == pytest.approx(everyone.wrong, abs=0.02)
    assert some.errors.rates()[:, :2] == pytest.approx(everyone.errors.rates()[:, :2], abs=0.04)


def test_the_sheet_hides_predictions_and_authors_and_is_never_overwritten(sample, filled, tmp_path):
    path, rows = filled
    assert not any(word in path.read_text(encoding="utf-8") for word in ("Currently", "author"))
    write_rows(path, rows)
    assert write_sheet(sample, tmp_path) == path != write_sheet(sample[1:], tmp_path)
    assert read_rows(path) == rows


def test_a_post_stays_text_in_a_spreadsheet(sample, authors, tmp_path):
    hostile = sample[0]._replace(post=replace(sample[0].post, text="=cmd() flu shot \ud83d"))
    assert read_rows(write_sheet([hostile], tmp_path))[1][3] == "'=cmd() flu shot ?"
    write_authors([authors[0]._replace(name="@ann")], tmp_path)
    assert read_rows(tmp_path / "authors.csv")[1][0] == "'@ann"


def test_a_sheet_comes_back_however_a_spreadsheet_saved_it(cohort, sample, filled):
    path, (header, *rows) = filled
    saved = [[key.upper(), task, "45200", "#NAME?", label.lower().replace("-", " "), stratum, f"{size},0"]
             for key, task, _, _, label, stratum, size in rows]  # fmt: skip
    write_rows(path, [["Checked in May"], [], [name.title() for name in header], *saved, [], saved[0]], delimiter=";")
    back = read_sheet(path, cohort.picked)
    assert [(e.task, e.post.id, *e[2:]) for e in back] == [(e.task, e.post.id, *e[2:]) for e in sample]


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (4, "Currently-Positive", "line 2: 'Currently-Positive' is not a label of flu_vaccine"),
        (0, "vaccine-0", "line 2: no post of this season"),
        (6, "", "line 2: its stratum or stratum_size"),
        (6, "99999", "more than one size"),
    ],
)
def test_a_damaged_row_is_named(cohort, filled, column, value, cause):
    path, rows = filled
    rows[1][column] = value
    with pytest.raises(InputError, match=cause):
        read_sheet(write_rows(path, rows), cohort.picked)


def test_a_lost_column_or_stratum_and_a_disagreeing_repeat_are_refused(cohort, filled):
    path, rows = filled
    for damaged, cause in (
        ([row[:5] for row in rows], "lacks .*'stratum'"),
        ([row for row in rows if row[5] != "5 of 5"], "incomplete"),
        ([*rows, [*rows[1][:4], "", *rows[1][5:]]], "twice"),
    ):
        with pytest.raises(InputError, match=cause):
            read_sheet(write_rows(path, damaged), cohort.picked)


def test_a_partly_filled_sheet_counts_its_finished_authors_once_every_stratum_has_one(sample, authors):
    def blanked(is_blank):
        return validate([e._replace(label=None) if is_blank(e) else e for e in sample], authors, RULES)

    one_short = blanked(lambda entry: entry is sample[0])
    assert one_short["flu_vaccine"][:2] == (99, 1) and corrected(authors, one_short, RULES, 0).estimable
    assert not corrected(authors, blanked(lambda entry: entry.stratum == "1 of 5"), RULES, 0).estimable


def test_a_sheet_still_serves_when_the_classifier_has_changed(cohort, sample):
    perfect = validate(sample, place_authors(cohort.truth, RULES), RULES)
    assert [each.wrong for each in perfect.values()] == [0, 0]


def test_a_table_gives_one_season_and_counts_the_rest(tmp_path):
    rows = [["ann", "2023-10-01", SHOT, "F"], ["ann", "2024-01-05", TEST, ""], ["bo", "2024-08-31", TEST, "NA"]]
    rows += [rows[0], ["cy", "2024-09-01", TEST, " f "], ["", "2024-01-05", TEST, ""], ["di", "", TEST, ""]]
    path = write_rows(tmp_path / "posts.csv", [HEADER, *rows])
    table = read_post_table(path, ["Age"])
    assert (table.season, [post.extra["Age"] for post in table.posts]) == (2023, ["f", "f", "(missing)"])
    assert table.left_out == {"no author or no date": 2, "repeated rows": 1, "other seasons": 1}
    assert "2024 (1)" in table.notes[-1]
    assert [post.author for post in read_post_table(path, season=2024).posts] == ["cy"]


def test_a_quantity_is_cut_into_bands_of_authors(tmp_path):
    rows = [[f"a{age}", "2024-01-05", TEST, f"{age},0" if age % 2 else f"{age:.1E}"] for age in range(21, 71)]
    rows += [["a21", "2024-01-06", f"{TEST} {number}", "21"] for number in range(99)]
    table = read_post_table(write_rows(tmp_path / "posts.csv", [HEADER, *rows]), ["age"])
    assert {post.extra["age"] for post in table.posts} == {f"{low} to {low + 9}" for low in range(21, 71, 10)}


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([["text", "date"], [TEST, "2024-01-05"]], {}, "author_column"),
        ([["text", "author"], [TEST, "ann"]], {}, "date_column"),
        ([HEADER, ["1.23457E+18", "2024-01-05", TEST, ""]], {}, "rounded the author"),
        ([HEADER, ["ann", "2024-01-05", SHOT, ""]], {}, "about a flu test"),
        ([HEADER, ["ann", "2024-01-05", TEST, ""]], {"season": 2024}, r"Its seasons: 2023 \(1\)"),
        ([HEADER, ["ann", "2024-01-05", TEST, ""]], {"covariates": ["sex"]}, "'sex' is not among .*'age'"),
        ([HEADER, ["ann", "2024-01-05", TEST, "1,200"]], {"covariates": ["age"]}, "thousands or decimals"),
        ([HEADER, *([n, "2024-01-05", TEST, n or "old"] for n in range(20))], {"covariates": ["age"]}, "also 'old'"),
        ([HEADER, *([n, "2024-01-05", TEST, f"x{n}"] for n in range(101))], {"covariates": ["age"]}, "over 100"),
    ],
)
def test_an_unusable_table_is_refused(tmp_path, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        read_post_table(write_rows(tmp_path / "posts.csv", rows), **options)
