import inspect
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup
from toy_studies import LABELS, SPANS, opened

from healthposts import Span, load_corpus, report
from healthposts.experiment.claims import Claim
from healthposts.methods import Lexicon, Svm
from healthposts.report.quotes import LONGEST_QUOTE, highlight

TAIL = " <script>alert('private')</script>"


def everything_shown(tmp_path, design, method, quote_posts):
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
    study = opened(design, corpora=path, quote_posts=quote_posts, out_dir=tmp_path / "out")
    runs = study.run({"svm": method})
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


CASES = [(LABELS, Svm(costs=[2])), (SPANS, Lexicon())]


@pytest.mark.parametrize(("design", "method"), CASES)
def test_markup_in_a_post_stays_text(tmp_path, design, method):
    views, _ = everything_shown(tmp_path, design, method, quote_posts=True)
    assert not any("<script" in view for view in views)
    assert all("&lt;script&gt;" in view for view in views[:3])


@pytest.mark.parametrize(("design", "method"), CASES)
def test_no_real_post_is_shown_or_written_without_quote_posts(tmp_path, design, method):
    views, written = everything_shown(tmp_path, design, method, quote_posts=False)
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


def test_a_grid_has_a_line_for_each_method_and_says_which_posts():
    study = opened()
    runs = study.run(["always_yes", "svm"])
    short = [run.only("short", lambda post: len(post.text) < 90) for run in runs]
    grid = repr(report.score_grid(study.score([*runs, *short]), lambda row: row["subset"] or "all"))
    assert "Method all short" in grid and grid.count("SVM") == 1
    assert all(f"{run.score().f1:.3f}" in grid for run in (*runs, *short))


def test_a_claim_and_its_verdict_stand_once():
    study = opened()
    study.record(
        [Claim("A", "supported", "On x."), Claim("A", "supported", "On y."), Claim("A", "not tested", "No z.")]
    )
    assert repr(report.claims(study)).endswith("A supported On x.; On y. A not tested No z.")
    for claim in "AB":
        study.record([Claim(claim, "not tested", "Too few posts.")] * 2)
    assert repr(report.claims(study)) == "Claim A B None of them is tested. Too few posts."


def test_source_is_the_librarys_own_and_stays_text():
    shown = report.source(highlight)._repr_html_()
    assert "".join(inspect.getsource(highlight).split()) in "".join(Markup(shown).striptags().split())
    assert "<small style" not in shown
