"""Study 5's questions, and its LLM as classifier, annotator and filter."""

from dataclasses import replace
from itertools import count
from statistics import fmean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import ScriptedServer, completion, fault

from healthposts import InputError, Post, Prediction, Span, load_model, score_labels
from healthposts.data.splits import Fold, Split
from healthposts.experiment import Arm, Study
from healthposts.methods import SameLabel, Svm
from healthposts.methods.digit import DigitClassifier
from healthposts.runner.plan import make_plan
from healthposts.studies.llm_augmentation import annotation, filtering, labelling_report, reliability
from healthposts.studies.llm_augmentation.design import DESIGN
from healthposts.studies.llm_augmentation.questions import question_for

SAMPLE = "sample_self_report"


def sample_study(**values):
    study = Study(DESIGN, values)
    return study, study.split(study.load())


@pytest.mark.parametrize(
    ("corpus", "values", "asked"),
    [
        (SAMPLE, {}, "having depression"),
        ("rhmd", {}, "a personal health condition"),
        ("twimed", {"topic": "asthma"}, "side effect"),
        ("smm4h_labels", {}, "side effect"),
        ("smm4h_labels", {"topic": "breast cancer"}, "having breast cancer"),
        ("mine.csv", {}, "a personal health condition"),
        ("mine.csv", {"topic": "asthma", "questions": "{other: gout}"}, "having asthma"),
        ("COPD.tsv.gz", {"topic": "asthma", "questions": "{copd: COPD}"}, "having COPD"),
        ("mine.csv", {"questions": "{mine.csv: {task: adr}}"}, "side effect"),
    ],
)
def test_each_corpus_gets_its_own_question(corpus, values, asked):
    params = DESIGN.parameters(values)
    assert asked in question_for(corpus, params.questions, params.topic).wording


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("questions", "{a: {task: flu_test}}", "Yes and No are needed"),
        ("questions", "{a: {task: adr, topic: gout}}", "takes no topic"),
        ("grid_counts", "0", "from 1 to 5"),
        ("grid_counts", "1,6", "less than or equal to 5"),
        ("grid_shares", "20,100", "less than or equal to 1"),
        ("digit_template", "absent.jinja", "absent.jinja"),
        ("augmentation_template", "absent.jinja", "absent.jinja"),
        ("encoders", "[]", "at least one"),
    ],
)
def test_a_wrong_parameter_is_named(name, value, cause):
    with pytest.raises(InputError, match=cause):
        DESIGN.parameters({name: value})


def test_a_file_that_the_questions_miss_is_refused_before_any_request(tmp_path):
    (path := tmp_path / "cancer.csv").touch()
    with pytest.raises(InputError, match=r"no entry for cancer\.csv"):
        DESIGN.check_inputs(DESIGN.parameters({"corpora": path, "questions": "{copd: COPD}"}))
    assert "set topic" in DESIGN.check_inputs(DESIGN.parameters({"corpora": path}))[0]


def test_an_off_format_reply_is_wrong_for_us_and_0_for_the_paper():
    replies = {"a": "1", "b": "Output: 1", "c": "Yes", "d": "0.", "e": "1 or 0", "f": fault(400, "No.")}
    posts = [Post(key, f"<{key}> <", "Yes" if key in "abc" else "No") for key in replies]
    with ScriptedServer(lambda request: replies[request.prompt.partition("> <")[0][-1]]) as server:
        study, _ = sample_study()
        method = DigitClassifier(llm=server.model())
        (run,) = study.run({"zero_shot_digit": method}, {SAMPLE: Split("one", [Fold([], [], posts)])})
        assert load_model(run.fits[0].model_folder, llm=method.llm).predict(posts[:5]) == run.predictions[:5]
    assert [each.label for each in run.predictions] == ["Yes", "Yes", None, "No", None, None]
    (row,) = reliability.off_format(study, [run])
    assert (row["off_format"], row["f1_as_wrong"], row["f1_as_0"]) == pytest.approx((0.5, 4 / 7, 0.8))


def test_the_consistency_check_really_asks_three_times_about_training_posts():
    turns = count()
    with ScriptedServer(lambda request: {0: "0", 5: "unsure"}.get(next(turns), "1")) as server:
        study, splits = sample_study(llms=server.model(concurrency=1), consistency_temperature=0.5, consistency_posts=4)
        (row,) = reliability.check_consistency(study)
    assert (row["posts"], row["consistent"], row["off_format"], len(server.prompts)) == (4, 2, 1 / 12, 12)
    assert {request.body["temperature"] for request in server.requests} == {0.5}
    assert all(any(post.text in prompt for post in splits[SAMPLE].folds[0].train) for prompt in server.prompts)


def test_the_mean_and_sd_are_those_of_the_folds():
    study, splits = sample_study(folds=3, max_posts=100)
    (run,) = study.run({"svm": Svm()}, splits)
    own = [
        score_labels(fold.test, fit.predictions).f1 for fold, fit in zip(splits[SAMPLE].folds, run.fits, strict=True)
    ]
    (row,) = reliability.over_folds(study, [run])
    assert row["f1"] == {"mean": fmean(own), "sd": stdev(own)} and row["f1"]["sd"] > 0


@pytest.mark.parametrize("annotator", ["zero_shot", "zero_shot_digit"])
def test_no_gold_label_reaches_what_learns_from_the_annotator(annotator):
    def script(request):
        chance = 0.05 + len(request.prompt) % 7 / 20
        if "1 or 0" in request.prompt:
            return "1" if chance > 0.2 else "0"
        return completion("No", tokens=[{"No": 1 - chance, "Yes": chance}])

    def falsified(posts):
        marks = {"spans": (Span("ADR", ((0, 1),)),), "extra": {"rationale": "gold"}}
        return [replace(post, label="No" if post.label == "Yes" else "Yes", **marks) for post in posts]

    with ScriptedServer(script) as server:
        study, splits = sample_study(llms=server.model(), annotator=annotator, max_posts=50, calibration_posts=200)
        (fold,) = splits[SAMPLE].folds
        other = {SAMPLE: replace(splits[SAMPLE], folds=[Fold(falsified(fold.train), falsified(fold.dev), fold.test)])}
        (true,) = annotation.annotate(study)
        study.splits = other
        (false,) = annotation.annotate(study)
    assert true.split == false.split and true.split.folds[0].test == fold.test
    assert true.is_trainable and len(server.prompts) == len(fold.train) + len(fold.dev)


def test_an_annotator_with_one_answer_trains_nothing_and_the_page_says_so():
    with ScriptedServer(lambda request: "Hmm" if len(request.prompt) % 2 else "0") as server:
        study, _ = sample_study(llms=server.model(), annotator="zero_shot_digit", max_posts=25)
        found = annotation.annotate(study)
    assert found[0].row()["unusable"] == sum(len(prompt) % 2 for prompt in server.prompts) > 0
    assert annotation.train_on_annotations(study, found) == []
    assert "nothing can be trained" in repr(labelling_report.annotations(found))


@given(st.lists(st.tuples(st.booleans(), st.none() | st.floats(0, 1)), max_size=30), st.floats(0.01, 1))
def test_the_filters_threshold_is_the_highest_that_keeps_the_recall_on_development_posts(rows, recall):
    dev = [Post(str(n), str(n), "Yes" if yes else "No") for n, (yes, _) in enumerate(rows)]
    answers = {str(n): Prediction(str(n), score=score) for n, (_, score) in enumerate(rows)}
    passed = filtering.passing(Fold([], dev, []), answers, recall).dev
    scores = [1 if (score := answers[post.id].score) is None else score for post in passed if post.label == "Yes"]
    wanted = recall * sum(yes for yes, _ in rows)
    assert len(scores) >= wanted
    assert sum(score > min(scores) for score in scores) < wanted if wanted else passed == dev
    assert all(post in passed for post in dev if answers[post.id].score is None)


@pytest.mark.parametrize(("recall", "labels_with"), [(None, 6), (0.5, 7)])
def test_the_filter_counts_every_label_spent_and_says_no_to_what_it_stops(recall, labels_with):
    def part(name):
        kinds = [("pass", "Yes"), ("pass", "No"), ("unsure", "No"), ("stop", "Yes")]
        return [Post(f"{name}{n}", f"{kind}! {name}{n}", label) for n, (kind, label) in enumerate(kinds)]

    splits = {SAMPLE: Split("one", [Fold(part("train"), part("dev"), part("test"))])}
    with ScriptedServer(lambda r: "1" if "pass!" in r.prompt else "0" if "stop!" in r.prompt else "Hmm") as server:
        study, _ = sample_study(llms=server.model(), annotator="zero_shot_digit", filter_recall=recall)
        study.splits = splits
        filtered = filtering.filter_posts(study)
    (row,) = study.findings["filters"]
    assert (row["labels_without"], row["labels_with"], row["recall"]) == (8, labels_with, 0.5)
    study.design = replace(DESIGN, arms={"filter": Arm("", "", lambda params, dataset: SameLabel())})
    (run,) = filtering.train_behind(study, filtered)
    assert [each.label for each in run.predictions] == ["Yes", "Yes", "Yes", "No"]
    assert run.fits[0].details["share"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("methods", "llm_posts"),
    [("llm_labels", 4), ("filter", 4), ("llm_labels,filter,zero_shot_digit", 4), ("llm_labels,filter", None)],
)
def test_check_counts_a_reply_that_several_roles_share_once(methods, llm_posts):
    sizes = {"folds": 2, "max_posts": 40, "annotated_posts": 12, "llm_posts": llm_posts}
    with ScriptedServer(lambda request: "1") as server:
        study, _ = sample_study(llms=server.model(), annotator="zero_shot_digit", methods=methods, **sizes)
        (foretold,) = make_plan(DESIGN, study.params).usage.values()
        study.run("zero_shot_digit")
        annotation.annotate(study)
        filtering.filter_posts(study)
    assert foretold["requests"] == len(server.prompts)
