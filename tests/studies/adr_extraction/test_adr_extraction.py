"""Study 2: its own analyses, its demo, and its paper file at a tiny size."""

import csv
import json
from dataclasses import replace

import pytest
from running import result_of, run_all

from healthposts import Post, Prediction, load_corpus, load_model, locate, score_spans
from healthposts.data import CATALOGUE
from healthposts.experiment import Dataset, Run, Study, load_dataset
from healthposts.experiment.claims import Criterion, check_claim
from healthposts.methods import Lexicon, WholePost
from healthposts.methods.bilstm import BiLstmTagger
from healthposts.methods.matched import Decoy, MatchedTagger
from healthposts.methods.positives import PositivesTagger
from healthposts.prompting.matcher import PhraseMatcher, candidates
from healthposts.runner.plan import make_plan
from healthposts.studies.adr_extraction import report, whole_post
from healthposts.studies.adr_extraction.design import DESIGN, PROMPTS
from healthposts.studies.adr_extraction.difficulty import check_harder
from healthposts.studies.adr_extraction.matching import false_grounding
from healthposts.studies.adr_extraction.populations import combined, positives, run_as_yes_or_no

MINI, SMOL = "sentence-transformers/all-MiniLM-L6-v2", "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def run_on(corpus, right, name="few_shot"):
    """A run on 100 posts that each hold a reaction, and are each in a group of their own."""
    texts = [f"rash in {corpus} {n}" for n in range(100)]
    posts = [Post(n, text, spans=locate(text, "rash"), group=str(n)) for n, text in enumerate(texts)]
    said = [Prediction(p.id, spans=tuple(locate(p.text, "rash" if n < right else "in"))) for n, p in enumerate(posts)]
    dataset = Dataset(corpus, posts, "adr_spans", ("ADR",), True, CATALOGUE[corpus])
    return Run(name, Lexicon() if name == "lexicon" else BiLstmTagger(), dataset, "", [], posts, said)


def test_combining_pools_the_posts_and_keeps_like_named_groups_apart():
    runs = [run_on("asu_chop", 90), run_on("web_radr", 50), run_on("ade", 10), run_on("ade", 99, "only_here")]
    scores = {(run.corpus, run.name): run.score() for run in combined(runs)}
    assert {key: (score.f1, len(score.by_group)) for key, score in scores.items()} == {
        ("all_tweets", "few_shot"): (pytest.approx(0.7), 200),
        ("all_corpora", "few_shot"): (pytest.approx(0.5), 300),
    }
    assert combined(runs[:1]) == []
    assert combined([runs[0], run_on("sample_adr", 5)])[0].dataset.is_sample


@pytest.mark.parametrize(
    ("lay", "right", "floor", "verdict"),
    [
        ("cadec", 40, 10, "supported"),
        ("cadec", 65, 10, "inconclusive"),
        ("cadec", 95, 10, "contradicted"),
        ("cadec", 40, 70, "not tested"),
        ("sample_adr", 40, 10, "not tested"),
    ],
)
def test_whether_lay_text_is_harder(lay, right, floor, verdict):
    reports = [run_on("ade", 70), run_on("ade", floor, "lexicon")]
    (claim,) = check_harder("Harder", [run_on(lay, right)], reports, "few_shot", Criterion())
    assert claim.verdict == verdict


def marking_all(run):
    method = WholePost().fit(run.posts, [])
    return replace(run, name="whole_post", method=method, predictions=method.predict(run.posts))


def test_the_whole_post_is_marked_without_its_margins_and_a_blank_one_not_at_all(tmp_path):
    WholePost().fit(run_on("ade", 0).posts, []).save(tmp_path)
    marked, blank = load_model(tmp_path).predict([Post("1", " a rash\n"), Post("2", " ")])
    assert [(span.label, span.start, span.end) for span in marked.spans] == [("ADR", 1, 7)]
    assert blank.spans == ()


def test_marking_the_whole_post_wins_by_the_lenient_rules_only():
    good, poor = run_on("ade", 90, "good"), run_on("ade", 50, "poor")
    trivial = marking_all(good)
    assert [trivial.score(rule).f1 for rule in ("overlap", "cocos", "token", "exact")] == pytest.approx([1, 1, 0.4, 0])
    verdicts = [check_claim("", [good, poor, trivial], "good", "poor", Criterion(by)) for by in ("overlap", "token")]
    assert [claim.verdict for (claim,) in verdicts] == ["not tested", "supported"]


def test_the_words_on_the_whole_post_follow_its_scores():
    trivial = marking_all(run_on("ade", 0))
    (brief,) = whole_post.in_brief([trivial, trivial])
    assert "overlap F1 1.000" in brief and "token F1 is 0.400" in brief
    assert "even 0.96 cannot show" in whole_post.beside_the_paper([trivial])
    assert "cannot show" not in whole_post.beside_the_paper([run_on("ade", 50)])


def test_a_run_without_positives_says_so():
    none = [marking_all(run_on("ade", 0)).only("positives", lambda post: False)]
    assert whole_post.in_brief(none) == []
    assert "No test post" in whole_post.beside_the_paper(none)
    assert report.headline(Study(DESIGN), none, "token").alt == report.NO_POSITIVES


def test_the_decoy_names_only_what_a_post_lacks_and_its_luck_is_counted():
    def post(text, *reactions):
        return Post(text, text, spans=locate(text, reactions))

    test = [post("hives", "hives"), post("fine"), post("a rash", "rash"), post("?")]
    decoy = Decoy(matcher=PhraseMatcher(model=MINI, threshold=0)).fit([post("Bad RASH", "rash")], [])
    (row,) = false_grounding([replace(run_on("ade", 0), posts=test, predictions=decoy.predict(test))])
    assert (row["phrases"], row["grounded"], row["landed"]) == (3, pytest.approx(2 / 3), pytest.approx(1 / 3))


def test_the_matchers_settings_decide_which_stored_fit_is_used():
    loose, strict = (MatchedTagger(llm=SMOL, matcher={"model": MINI, "threshold": each}) for each in (0.8, 0.9))
    assert loose.identity() != strict.identity()
    assert loose.without_matcher().identity() == strict.without_matcher().identity()


def test_the_positives_tagger_learns_nothing_from_negatives_but_is_ranked_on_them():
    posts = [post for post in load_dataset("sample_adr", ["adr_spans"]).posts if len(post.text) < 80]
    train, dev = posts[:24], posts[24:40]
    with_all, with_positives = (
        PositivesTagger(epochs=2).fit(each, dev) for each in (train, [post for post in train if post.spans])
    )
    assert with_all.details["history"] == with_positives.details["history"]
    assert with_all.details["dev_f1"] == score_spans(dev, with_all.predict(dev)).f1


def test_detection_labels_a_file_that_has_only_spans(tmp_path):
    rows = [{"text": f"rash {n}", "spans": [{"label": "ADR", "start": 0, "end": 4}] * (n % 4 == 0)} for n in range(40)]
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    study = Study(DESIGN, {"corpora": tmp_path / "mine.jsonl"})
    study.split(study.load())
    runs = run_as_yes_or_no(study, ["always_yes"])
    assert [run.score().precision for run in (*runs, *positives(runs))] == [0.25, 1]
    assert study.datasets["mine.jsonl"].has_spans


@pytest.mark.parametrize(
    ("values", "fits", "requests"),
    [
        ({}, 7, 4 * 12),
        ({"methods": "bilstm", "folds": 2}, 2, 0),
        ({"methods": "detection", "detection_posts": 20, "calibration_posts": 10}, 0, 30),
        ({"llms": "[]", "detection_llms": SMOL}, 7, 0),
        ({"methods": "tagger,committee"}, 1, 0),
        ({"methods": "tagger,committee", "encoders": [MINI, MINI]}, 3, 0),
    ],
)
def test_the_plan(values, fits, requests):
    plan = make_plan(DESIGN, DESIGN.parameters(values))
    assert (plan.fits, sum(usage["requests"] for usage in plan.usage.values())) == (fits, requests)


def test_no_llm_is_asked_about_reactions_where_a_span_is_something_else(tmp_path):
    rows = [{"text": f"pump {n}", "spans": [{"label": "DEVICE", "start": 0, "end": 4}]} for n in range(20)]
    (tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    study = Study(DESIGN, {"corpora": tmp_path / "mine.jsonl", "methods": "detection"})
    study.split(study.load())
    assert study.posts_for("detection") == {}
    plan = make_plan(DESIGN, study.params)
    assert not plan.usage and not plan.problems


@pytest.mark.parametrize("threshold", [0, 0.6, 1])
def test_the_matchers_steps_on_the_page_end_where_the_run_does(threshold):
    text, phrase = "It made me super drowsy and extremely high.", "very sleepy"
    matcher, nearest = PhraseMatcher(model=MINI, threshold=threshold), candidates(text, phrase)
    words = [phrase, *(each.words for each in nearest)]
    vectors = dict(zip(words, matcher.embed(words), strict=True))
    chosen = matcher.choose(phrase, nearest, vectors)
    assert matcher.match([(text, phrase)]) == [chosen.places if chosen else []]
    assert repr(report.choice(matcher, phrase, nearest, vectors)).count("yes") == (threshold < 1)


@pytest.mark.parametrize("quote_posts", [True, False])
def test_replies_are_shown_only_where_posts_may_be_quoted(quote_posts):
    run = run_on("ade", 100)
    run = replace(run, predictions=[replace(each, reply="a reply") for each in run.predictions])
    shown = repr(report.replies(Study(DESIGN, {"quote_posts": quote_posts}), [run]))
    assert ("rash" in shown, "a reply" in shown) == (quote_posts, quote_posts)


def test_the_demo_measures_the_matcher(demo):
    findings = result_of(demo("adr_extraction"), "adr_extraction")["findings"]
    usual, words_only = findings["false_grounding"]
    assert usual["phrases"] == 96 and words_only["high"] < usual["low"]
    assert [row["method"] for row in findings["matches"]] == list(PROMPTS)


@pytest.mark.parametrize("name", ["positives_tagger", "few_shot"])
def test_the_demos_saved_models_give_its_predictions(demo, name):
    folder = demo("adr_extraction") / "runs/demo/adr_extraction"
    lines = (folder / f"predictions/sample_adr/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    saved = list(map(json.loads, lines[:6]))
    again = load_model(folder / "models" / name).predict([Post(line["id"], line["text"]) for line in saved])
    assert [[span.start for span in each.spans] for each in again] == [
        [span["fragments"][0][0] for span in line["spans"]] for line in saved
    ]


def write_tweets(path, header, posts):
    path.parent.mkdir(parents=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(header.split())
        for post in posts:
            spans = [
                (span.start, span.end, "ADR", span.text_in(post.text)) for span in post.spans if span.label == "ADR"
            ]
            table.writerows([post.id, *span, post.text] for span in spans or [("", "", "", "")])


def test_the_paper_file_at_a_tiny_size(tmp_path):
    posts = [post for post in load_corpus("sample_adr") if len(post.text) < 90][:50]
    folder = tmp_path / "no-corpora"
    write_tweets(folder / "asu_chop/a.csv", "id start end semantic_type span text", posts[::2])
    write_tweets(folder / "smm4h_spans/b.csv", "tweet_id begin end type extraction tweet", posts[1::2])
    small = {
        "corpora": "asu_chop,smm4h_spans,web_radr",
        "encoders": MINI,
        "matcher_model": MINI,
        "llms": SMOL,
        "detection_llms": SMOL,
        "epochs": 1,
        "llm_posts": 1,
        "detection_posts": 4,
        "max_new_tokens": 12,
        "reasoning_tokens": 12,
    }
    options = [part for name, value in small.items() for part in ("-p", name, str(value))]
    run_all(tmp_path, "adr_extraction", "--profile", "paper", *options)
    result = result_of(tmp_path, "adr_extraction", "runs/paper")
    assert result["skipped"] == ["web_radr"]
    rows = [row for row in result["scores"] if row.get("subset") == "positives of llm_posts"]
    grid = {(row["corpus"], row["method"]): row for row in rows if row["metric"] == "cocos_f1"}
    for prompt in PROMPTS:
        assert [grid[corpus, prompt]["n"] for corpus in ("asu_chop", "smm4h_spans", "all_tweets")] == [1, 1, 2]
    assert grid["smm4h_spans", "few_shot"]["published"] == 0.82
    assert {row["method"] for row in rows} >= DESIGN.arms.keys() - {"always_yes", "detection"}
