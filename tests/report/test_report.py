import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from healthposts import Post, Span, load_corpus, report
from healthposts.data import CATALOGUE
from healthposts.experiment import Dataset, Run, Study
from healthposts.methods import Lexicon, SameLabel, Svm
from healthposts.report.quotes import LONGEST_QUOTE, highlight
from healthposts.studies.adr_detection.params import AdrDetection
from healthposts.studies.adr_extraction.params import AdrExtraction
from healthposts.studies.your_posts.params import YourPosts

TAIL = " <script>alert('private')</script>"


def everything_shown(tmp_path, model, method, quote_posts):
    """Run a study on a file whose every post ends in TAIL, and give all that it shows and writes."""
    rows = [
        {
            "text": post.text + TAIL,
            "label": post.label,
            "spans": [{"label": span.label, "start": span.start, "end": span.end} for span in post.spans],
        }
        for post in load_corpus("sample_adr")[:100]
    ]
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    params = model.checked({"corpora": path, "quote_posts": quote_posts, "out_dir": tmp_path / "out"})
    study = Study(params)
    runs = study.run({"svm": method}, {name: params.split(dataset) for name, dataset in study.load().items()})
    study.finish(report.score_figure(study.score(runs)))
    shown = report.quotable(study)
    views = [
        report.posts(shown),
        report.mistakes(study, runs, "svm"),
        report.prompt([{"role": "user", "content": shown.posts[0].text}]),
        *([report.tags(shown), report.commonest_strings(study)] if shown.has_spans else []),
    ]
    written = (tmp_path / "out/predictions/posts.jsonl/svm.jsonl").read_text(encoding="utf-8")
    return [view._repr_html_() for view in views], written


CASES = [(AdrDetection, Svm(costs=[2])), (AdrExtraction, Lexicon())]


@pytest.mark.parametrize(("model", "method"), CASES)
def test_markup_in_a_post_stays_text(tmp_path, model, method):
    views, _ = everything_shown(tmp_path, model, method, quote_posts=True)
    assert not any("<script" in view for view in views)
    assert all("&lt;script&gt;" in view for view in views[:3])


@pytest.mark.parametrize(("model", "method"), CASES)
def test_no_real_post_is_shown_or_written_without_quote_posts(tmp_path, model, method):
    views, written = everything_shown(tmp_path, model, method, quote_posts=False)
    assert not any("private" in text for text in [*views, written])
    assert "sample_adr" in views[0]


@given(st.text("ab<>&", min_size=12, max_size=12), st.lists(st.sets(st.integers(0, 12), min_size=2, max_size=4)))
def test_highlighting_keeps_every_character_in_order(text, edges):
    spans = [Span("X", list(zip(sorted(each)[::2], sorted(each)[1::2], strict=False))) for each in edges]
    assert Markup(highlight(text, spans)).striptags().replace(" X", "") == text


def test_a_long_post_is_cut_around_its_span():
    text = "x" * 5000 + " rash " + "y" * 5000
    shown = highlight(text, [Span("ADR", [(5001, 5005)])]).striptags()
    assert "rash ADR" in shown and shown.startswith("…") and len(shown) < LONGEST_QUOTE + 20


def test_a_detector_from_case_reports_comes_with_a_warning():
    def summary(corpus):
        run = Run("detector", SameLabel(), Dataset(corpus, [], "adr", (), False, CATALOGUE[corpus]), "", [], [], [])
        return repr(report.summary("export.csv", [], [], [run]))

    assert "case reports" in summary("ade") and "case reports" not in summary("cadec")


@pytest.mark.parametrize(("file", "shown"), [("sample_adr", True), ("ade", False)])
def test_without_quote_posts_only_the_bundled_samples_flagged_posts_are_shown(file, shown):
    study = Study(YourPosts(file=file, quote_posts=False))
    flagged = [Post("1", "my own words", "Yes", extra={"score": 0.9})]
    assert ("my own words" in repr(report.flagged_posts(study, flagged))) == shown
