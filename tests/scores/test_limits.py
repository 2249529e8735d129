"""Too few groups for an interval, and very many spans in a post."""

import json
import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_studies import LABELS

from healthposts import Post, Prediction, Span, report, score_labels, score_spans
from healthposts.data.splits import Fold, Split
from healthposts.experiment import Study
from healthposts.methods import SameLabel, Svm
from healthposts.runner.readme import summary_page
from healthposts.scores import paired_test


def written_by(authors):
    return [
        Post(str(n), f"{'rash' if n % 2 else 'fine'} {n}", "Yes" if n % 2 else "No", author=a)
        for n, a in enumerate(authors)
    ]


def scored(posts, wrong_every):
    return score_labels(
        posts, [Prediction(p.id, "Yes" if n % wrong_every == 0 else p.label) for n, p in enumerate(posts)]
    )


@pytest.mark.parametrize(
    "authors",
    [["ann"] * 100, ["ann"] * 200 + [f"{n}" for n in range(20)], list("abcd") * 25],
    ids=["one", "one dominant", "four"],
)
def test_too_few_groups_give_no_interval_and_no_test(authors):
    first, second = (scored(written_by(authors), every) for every in (3, 7))
    assert 0 < first.f1 < 1 and all(math.isnan(end) for ends in first.intervals().values() for end in ends)
    gap = paired_test(first, second)
    assert gap.estimate == first.f1 - second.f1 and all(map(math.isnan, (gap.low, gap.high, gap.p_value)))


def test_an_author_of_every_yes_among_many_others_gives_no_interval():
    posts = written_by(["ann"] * 20) + [Post(f"other {n}", f"other {n}", "No") for n in range(200)]
    assert math.isnan(scored(posts, 3).intervals()["f1"][0])


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60), st.integers(1, 9))
def test_no_interval_is_of_no_width(authors, wrong_every):
    for low, high in scored(written_by(map(str, authors)), wrong_every).intervals().values():
        assert math.isnan(low) or low < high


def test_a_study_says_so_in_its_tables_figures_verdicts_and_result(tmp_path, toy_studies):
    posts = written_by([f"{n}" for n in range(40)] + ["ann"] * 60)
    rows = (json.dumps({"id": p.id, "text": p.text, "label": p.label, "author": p.author}) for p in posts)
    (tmp_path / "mine.jsonl").write_text("\n".join(rows), encoding="utf-8")
    study = Study(LABELS, {"corpora": tmp_path / "mine.jsonl", "out_dir": tmp_path / "out"})
    study.load()
    splits = {"mine.jsonl": Split("by hand", [Fold(posts[:30], posts[30:40], posts[40:])])}
    runs = study.run({"always_yes": SameLabel(), "svm": Svm(costs=[2])}, splits)
    study.claim("A claim", runs, "svm", "always_yes")
    headline = report.score_figure(scores := study.score(runs))
    study.finish(headline)
    result = json.loads((tmp_path / "out/result.json").read_text(encoding="utf-8"))
    assert {(row["low"], row["high"]) for row in result["scores"]} == {(None, None)}
    assert study.claims[0].verdict == "not tested" and "too few independent groups" in study.claims[0].evidence
    assert all(
        "too few groups" in shown for shown in (repr(report.scores(scores)), headline.alt, summary_page([result]))
    )


fragments = st.lists(
    st.tuples(st.integers(0, 30), st.integers(1, 8)).map(lambda at: (at[0], sum(at))), min_size=1, max_size=2
)
spans = st.sets(st.builds(Span, st.sampled_from("AB"), fragments), max_size=8)


@given(spans, spans)
def test_overlaps_are_those_that_comparing_every_pair_finds(gold, said):
    pairs = [(a, b) for a, b in product(gold, said) if a.overlaps(b)]
    total = score_spans([Post("1", "x" * 40, spans=gold)], [Prediction("1", spans=tuple(said))], "overlap").total
    alike = [(a, b) for a, b in pairs if a.label == b.label]
    assert (total.found, total.right) == (len({a for a, _ in alike}), len({b for _, b in alike}))


def test_a_post_with_many_spans_is_not_scored_pair_by_pair(monkeypatch):
    compared, overlaps = [], Span.overlaps
    monkeypatch.setattr(Span, "overlaps", lambda a, b: compared.append(1) or overlaps(a, b))
    gold, said = (tuple(Span("ADR", [(8 * n, 8 * n + size)]) for n in range(500)) for size in (4, 3))
    for rule in ("overlap", "cocos"):
        assert score_spans([Post("1", "rash ok " * 500, spans=gold)], [Prediction("1", spans=said)], rule).f1 == 1
    assert len(compared) <= 1000
