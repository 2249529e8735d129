"""Study 5's augmenter and its grid."""

import re
from collections import Counter
from dataclasses import replace
from math import comb

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scripted_server import ScriptedServer, fault
from selectolax.lexbor import LexborHTMLParser

from healthposts import InputError, Post, Prediction, load_model
from healthposts.data.splits import Fold, link_posts, make_split
from healthposts.experiment import Run, Study
from healthposts.llm import Reply
from healthposts.methods import EncoderClassifier, SameLabel, Svm
from healthposts.methods.svm import tfidf_vectorizer, train_svms
from healthposts.posts import plain_form
from healthposts.report import Figure
from healthposts.storage import cache_folder
from healthposts.studies.llm_augmentation import claims as verdicts
from healthposts.studies.llm_augmentation import steps
from healthposts.studies.llm_augmentation.design import DESIGN
from healthposts.studies.llm_augmentation.grid import (
    ORIGINALS,
    REPETITION,
    Grid,
    Point,
    at_point,
    augment,
    grid_encoder,
    grid_points,
    run_grids,
)
from healthposts.studies.llm_augmentation.paraphrase_task import load_paraphrase_task
from healthposts.studies.llm_augmentation.paraphrases import assess, paraphrase_sources
from healthposts.studies.llm_augmentation.smaller_folds import capped, short_posts
from healthposts.studies.llm_augmentation.summary import summarise
from healthposts.studies.llm_augmentation.unsaved import Trial, run_unsaved


def sample_study(folder, **values):
    study = Study(DESIGN, {"out_dir": folder, **values})
    study.split(study.load())
    return study


@st.composite
def posts_and_paraphrases(draw):
    """Posts with twins and shared authors, each with a careless augmenter's five: rewordings, gaps, others' texts."""
    rows = draw(st.lists(st.tuples(st.integers(0, 60), st.none() | st.integers(0, 99)), min_size=15, max_size=40))
    official = draw(st.booleans())
    posts = [
        Post(
            str(n),
            f"TEXT  {text}" if n % 2 else f"text {text}",
            "Yes" if n % 3 else "No",
            author=author and str(author),
            split=("train" if n % 4 else "test") if official else None,
        )
        for n, (text, author) in enumerate(rows)
    ]
    stolen = st.sampled_from(posts).map(lambda other: f"{other.text.title()}!")
    fives = {
        post.text: st.lists(st.none() | stolen | st.just(f"reworded {post.text}"), min_size=5, max_size=5)
        for post in posts
    }
    return posts, draw(st.fixed_dictionaries(fives))


@given(posts_and_paraphrases(), st.sets(st.integers(0, 4)), st.floats(0.2, 1), st.integers(0, 99))
def test_no_test_post_twin_or_paraphrase_of_one_is_ever_trained_on(drawn, slots, share, seed):
    posts, generated = drawn
    assume(len(set(link_posts([post for post in posts if post.split != "test"]))) >= 5)
    split = make_split(posts, 5, seed)
    points = (Point(arm, share, tuple(slots)) for arm in ("llm", REPETITION))
    grown, repeated = (at_point(point, split, {"llm": generated}, seed) for point in points)
    for before, after, control in zip(split.folds, grown.folds, repeated.folds, strict=True):
        held_out = {plain_form(post.text) for post in [*before.dev, *before.test]}
        for post in [*after.train, *control.train]:
            assert plain_form(post.text).removeprefix("reworded ").removesuffix("!") not in held_out
        sources = {post.id: post for post in before.train}
        assert all(post.label == sources[post.id.partition("+")[0]].label for post in after.train)
        assert (after.dev, after.test) == (before.dev, before.test)
        assert len(after.train) == len(control.train) == round(share * len(before.train)) * (1 + len(slots))


def test_a_slot_holds_its_paraphrase_or_else_a_copy():
    fold = Fold([Post("a", "my head hurts", "Yes")], [Post("d", "fine", "No")], [Post("t", "@ann I ache", "Yes")])
    generated = {"my head hurts": ["sore head", None, "@user i ache.", "unused", "Fine"]}
    texts = [post.text for post in augment(fold, generated, (0, 1, 2, 4)).train]
    assert texts == ["my head hurts", "sore head", "my head hurts", "my head hurts", "my head hurts"]


def test_cutting_a_split_down_keeps_its_parts_apart_and_names_a_subset():
    posts = [Post(str(n), "word " * (n % 4) + str(n), "Yes" if n % 5 == 0 else "No") for n in range(200)]
    split = make_split(posts, 2)
    cut = capped(short_posts(split, 2), 30, seed=0)
    assert cut.subset == "short_posts" and short_posts(split, 4) is split and capped(split, 120, 0) == split
    for whole, part in zip(split.folds, cut.folds, strict=True):
        assert (len(part.train), len(part.dev)) == (30, 10) and set(part.train) <= set(whole.train)
        assert part.test == [post for post in whole.test if len(post.text.split()) <= 2]


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        (Reply("tweet 1: a\ntweet 2: b\ntweet 3: c\ntweet 4: d\ntweet 5: e"), list("abcde")),
        (
            Reply('Sure!\n\n**Tweet 1:** "a"\r\n- Tweet #2 - [b]\n\nTWEET 5. e\nHope it helps'),
            ["a", "b", None, None, "e"],
        ),
        (Reply("tweet 1: [tweet]\ntweet 2:\ntweet 3: ...\ntweet 4: d\ntweet 10: x"), [None, None, None, "d", None]),
        (Reply("tweet 1: a\ntweet 2: half a", cut_short=True), ["a", None, None, None, None]),
        (Reply('tweet 1: "sad" is not "ill"'), ['"sad" is not "ill"', None, None, None, None]),
        (Reply("I cannot help with that."), [None] * 5),
        (Reply(error="refused"), [None] * 5),
    ],
)
def test_a_list_of_five_is_read_by_its_numbers(reply, read):
    assert load_paraphrase_task("list").read([reply]) == read


def test_a_refusal_is_no_paraphrase():
    refusals = [
        "I'm sorry, but I can't help with that.",
        "I cannot fulfill this request.",
        "I can’t create content that promotes self-harm.",
    ]
    posts = ["I can't help feeling low", "Not sure I can go on", "I can't help with this move, my back is gone"]
    assert load_paraphrase_task("single").read([Reply(text) for text in refusals + posts]) == [None] * 3 + posts


def test_each_paraphrase_gets_one_quality():
    source = Post("1", "@ann I was diagnosed with depression last year", "Yes")
    close = "Last year I got a diagnosis of depression"
    texts = [None, "@user i was diagnosed with depression, last year!", close, close.upper(), "Great pasta recipe here"]
    (five,) = assess([source], [texts], drift_below=0.5).values()
    assert [each.quality for each in five] == ["malformed", "copied", "close", "copied", "drifting"]


def test_the_papers_design_tries_every_subset_and_a_sample_is_part_of_it():
    values = ({"grid_counts": "1,2,3,4,5", "grid_subsets": subsets} for subsets in (None, 2))
    every, some = (set(grid_points(DESIGN.parameters(each), 1.0, ["llm"])) for each in values)
    counts = Counter((point.arm, len(point.slots)) for point in every)
    assert [(counts["llm", n], counts[REPETITION, n]) for n in range(1, 6)] == [(comb(5, n), 1) for n in range(1, 6)]
    assert some < every and sum(point.arm == "llm" for point in some) == 2 * 4 + 1


def test_a_failing_augmenter_is_counted_leaves_the_grid_whole_and_is_not_quoted(tmp_path):
    (table := tmp_path / "mine.csv").write_text(
        "text,label\n" + "".join(f"private {'ill' if n % 2 else 'well'} {n},{n % 2}\n" for n in range(30)), "utf-8"
    )
    lame = ScriptedServer(lambda request: fault(400, "No.") if "ill" in request.prompt else "tweet 1: private words")
    with lame as server:
        values = {"augmenters": server.model(), "augmentation_style": "list", "quote_posts": False, "folds": 5}
        study = sample_study(tmp_path, corpora=table, grid_shares=1, grid_counts=4, grid_subsets=2, **values)
        sets = paraphrase_sources(study)
    (row,) = study.findings["generated_posts"]
    assert (row["sources"], row["malformed"], len(server.prompts)) == (30, 135, 30)
    (grid,) = run_grids(study, Svm(), sets)
    assert [(row["arm"], row["subsets"], row["folds"], row["mean"], row["sd"]) for row in grid.rows()] == [
        (arm, subsets, 5, 1, 0) for arm, subsets in ((ORIGINALS, 1), (REPETITION, 1), (server.name, 2))
    ]
    study.finish(Figure(b"", ""))
    written = (tmp_path / "generated.jsonl").read_text(encoding="utf-8")
    assert written.count("\n") == 150
    fold, stand_in = steps.two_sources(study, sets)
    shown = repr(steps.paraphrases(fold, stand_in) + steps.training_set(fold, augment(fold, stand_in.texts, [0])))
    assert "private" not in written + shown + repr(study.findings)
    assert shown.count("A source labelled") == 2 and "posts of sample_self_report" in shown


def test_a_corpus_without_short_posts_gets_no_grid_and_the_page_says_so(tmp_path):
    summarise(study := sample_study(tmp_path, source_words=2), [], [])
    assert study.posts_for("augmentation") == {} and "Raise source_words" in study.findings["summary"][0]


def test_the_products_shown_for_a_post_add_up_to_the_svms_margin():
    vectorizer = tfidf_vectorizer(4)
    features = vectorizer.fit_transform(["I am so low today", "I feel low", "low prices today", "the tide is low"])
    (linear,) = train_svms(features, np.array([[True, True, False, False]]), "linear", [2])
    page = LexborHTMLParser(steps.margin(Post("1", "today I am so low", "Yes"), vectorizer, linear).markup)
    total = float(re.search(r"sum is (\S+), so the SVM says Yes", page.text())[1])
    assert sum(float(cell.text()) for cell in page.css("td:last-child")) == pytest.approx(total, abs=0.004)


def test_an_unsaved_fit_keeps_no_weights_and_trains_again_only_for_new_test_posts(tmp_path):
    study = sample_study(tmp_path)
    split = capped(study.splits["sample_self_report"], 6, 0)

    def run(test_posts):
        trial = Trial("small", EncoderClassifier(epochs=1), "sample_self_report", split.with_test_sample(test_posts, 0))
        return run_unsaved(study, [trial])[0]

    first = run(4)
    assert run(4).fits == first.fits
    assert sum(path.stat().st_size for path in cache_folder().rglob("*") if path.is_file()) < 20_000
    labels = {prediction.id: prediction.label for prediction in run(6).predictions}
    assert len(labels) == 6 and all(labels[each.id] == each.label for each in first.predictions)
    with pytest.raises(InputError, match="weights were not kept"):
        load_model(first.fits[0].model_folder)


@pytest.mark.parametrize(
    ("strong_wrong", "expected"),
    [
        ((40, 10), ["supported", "supported", "supported", "supported"]),
        ((125, 0), ["supported", "supported", "contradicted", "contradicted"]),
        ((140, 50), ["supported", "inconclusive", "inconclusive", "contradicted"]),
        ((380, 380), ["supported", "not tested", "not tested", "not tested"]),
    ],
)
def test_the_grids_verdicts_follow_its_scores(tmp_path, strong_wrong, expected):
    posts = [Post(str(n), f"text {n}", "No" if n % 4 else "Yes") for n in range(600)]
    dataset = replace(sample_study(tmp_path).datasets["sample_self_report"], source=None)

    def run(wrong, method):
        said = [Prediction(post.id, post.label if n >= wrong else None) for n, post in enumerate(posts)]
        return Run("run", method, dataset, "", [], posts, said)

    wrong = {ORIGINALS: (140, 50), REPETITION: (90, 50), "weak": (200, 150), "strong": strong_wrong}
    runs = {
        Point(arm, share, () if arm == ORIGINALS else (0, 1, 2, 3, 4)): run(count, Svm())
        for arm, counts in wrong.items()
        for share, count in zip((0.2, 1.0), counts, strict=True)
    }
    floor = replace(run(0, SameLabel()), predictions=[Prediction(post.id, "Yes") for post in posts])
    grid = Grid(runs, floor)
    tests = (verdicts.weak_harms, verdicts.strong_helps, verdicts.helps_most_with_little, verdicts.beats_repetition)
    assert [test(grid)[0] for test in tests] == expected


def test_the_grid_has_a_least_number_of_updates_only_from_its_own_schedule():
    values = {"min_steps": 300, "batch_size": 32}
    plain, own = (grid_encoder(DESIGN.parameters(values | {"grid_schedule": it})) for it in (None, "{min_steps: 50}"))
    assert [(each.min_steps, each.batch_size) for each in (plain, own)] == [(0, 32), (50, 32)]
