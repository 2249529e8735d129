"""Study 3: its demo, its paper file at a tiny size, and its analyses on runs whose answers are known."""

import json
import os
import zipfile
from collections import Counter
from dataclasses import replace

import pytest
from running import f1_rows, result_of, run_all

from healthposts import InputError, Post, Prediction, Span, load_corpus, load_model, read_posts, score_spans
from healthposts.data.splits import Fold, Split
from healthposts.data.writing import write_bioc
from healthposts.experiment import Dataset, Run, Study
from healthposts.experiment.best import best_on_development
from healthposts.experiment.fits import Fit
from healthposts.methods import Lexicon
from healthposts.methods.encoder import DEFAULT_ENCODER
from healthposts.methods.tagger import SentenceTagger
from healthposts.runner.plan import make_plan
from healthposts.studies.redose_ner import analysis, claims, steps
from healthposts.studies.redose_ner import report as show
from healthposts.studies.redose_ner.design import DESIGN
from healthposts.torch_support.hub import model_revision

STUDY = "redose_ner"
METHODS = set(DESIGN.arms)
TRAINED = METHODS - {"lexicon", *show.PROMPTS}


@pytest.fixture(scope="module")
def result(demo):
    return result_of(demo(STUDY), STUDY)


def test_every_method_has_both_scores_for_each_type_and_without_dose(result):
    rows = {(row["method"], row["metric"], row.get("label"), row.get("subset")) for row in result["scores"]}
    scopes = [
        *((label, "llm_posts") for label in (None, "DRUG", "DOSE", "EFFECT")),
        (None, "without DOSE of llm_posts"),
    ]
    assert rows >= {(name, f"{match}_f1", *s) for name in METHODS for match in ("exact", "document") for s in scopes}
    assert len({claim["claim"] for claim in result["claims"]}) == 5
    assert make_plan(DESIGN, DESIGN.parameters()).fits == len(TRAINED)


def test_every_tagger_beats_the_word_list_and_finds_strings_that_it_cannot(result):
    f1 = {row["method"]: row["value"] for row in f1_rows(result, label=None, subset=None)}
    unseen = {row["method"]: row["value"] for row in result["findings"]["novelty"] if row["strings"] == "unseen"}
    assert unseen["lexicon"] == 0
    assert all(f1[name] > f1["lexicon"] and unseen[name] > 0 for name in TRAINED)
    dropping = result["findings"]["dropping"][-1]
    assert (dropping["kept"], dropping["dropped"]) == (f1["sentence_tagger"], f1["entity_free_ablation"])


def test_the_saved_best_model_the_bioc_file_and_the_brat_folder_give_the_reported_score(demo, result):
    folder = demo(STUDY) / "runs/demo" / STUDY
    brat, bioc = (read_posts(path) for path in sorted((folder / "annotations").iterdir()))
    assert set(brat) == set(bioc)
    gold = [post for post in load_corpus("sample_drugs") if post.id in {each.id for each in bioc}]
    (reported,) = f1_rows(result, method="best", label=None, subset=None)
    assert score_spans(gold, bioc).f1 == reported["value"]
    assert score_spans(gold, load_model(folder / "models/best").predict(gold)).f1 == reported["value"]


def test_the_paper_file_at_a_tiny_size_on_a_users_two_bioc_files_with_types_of_their_own(tmp_path):
    from huggingface_hub import try_to_load_from_cache

    own = {"DRUG": "Substance", "DOSE": "Amount", "EFFECT": "Felt effect"}
    posts = [
        replace(post, spans=[replace(span, label=own[span.label]) for span in post.spans])
        for post in load_corpus("sample_drugs")[:16]
    ]
    write_bioc(posts[:10], tmp_path / "mine/training set.xml")
    write_bioc(posts[10:], tmp_path / "mine/test set.xml")
    # The same weights under another name stand for a biomedical encoder.
    config = try_to_load_from_cache(DEFAULT_ENCODER, "config.json", revision=model_revision(DEFAULT_ENCODER))
    models = {"encoders": DEFAULT_ENCODER, "biomedical_encoders": config.removesuffix("config.json")}
    sizes = {"epochs": "1", "llm_posts": "1", "max_new_tokens": "8", "quote_posts": "false"}
    values = {"corpora": "mine", "llms": "hf:HuggingFaceTB/SmolLM2-135M-Instruct", **models, **sizes}
    run_all(
        tmp_path,
        STUDY,
        "--profile",
        "paper",
        "--out",
        "runs/paper",
        *(word for pair in values.items() for word in ("-p", *pair)),
    )
    result = result_of(tmp_path, STUDY, "runs/paper")
    ran = Counter(row["method"].partition("@")[0] for row in result["costs"])
    assert ran == dict.fromkeys(METHODS, 1) | {"sentence_tagger": 2, "crf_tagger": 2}
    assert {(row["split"], row["n"]) for row in f1_rows(result, subset=None)} == {("official", 6)}
    folder = tmp_path / "runs/paper" / STUDY
    assert {row.get("label") for row in result["scores"] if row["method"] == "one_shot"} == {None, *own.values()}
    assert set(load_model(folder / "models/one_shot").details["labels"]) == set(own.values())
    assert not (folder / "annotations").exists()
    assert not any(post.text[:30] in (folder / "notebook.html").read_text(encoding="utf-8") for post in posts[10:])


def test_redose_is_refused_while_masked_and_recognised_with_a_text(tmp_path, outside_data):
    with zipfile.ZipFile(outside_data("redose/data.zip")) as archive:
        archive.extractall(tmp_path / "copy")
    values = {"corpora": [str(tmp_path / "copy")]}
    with pytest.raises(InputError, match="masked by underscores"):
        Study(DESIGN, values).load()
    path = tmp_path / "copy/test set_notext.xml"
    path.write_bytes(path.read_bytes().replace(b"<text>__", b"<text>A "))
    study = Study(DESIGN, values)
    assert list(study.load()) == ["redose_full"]
    counts = repr(show.redose_counts(study))
    assert "4,837 (paper: 4,784)" in counts and counts.count("paper:") == 3


POSTS = [Post(str(n), f"zorvex rash {n}", spans=[Span("DRUG", [(0, 6)]), Span("EFFECT", [(7, 11)])]) for n in range(40)]


def run_of(name, method, drugs, effects, dev_f1=(0.5, 0.5)):
    """A run over two folds that finds the drug in the first `drugs` posts, and the effect in the first `effects`."""
    said = [Prediction(p.id, spans=p.spans[n >= drugs : 1 + (n < effects)]) for n, p in enumerate(POSTS)]
    halves = (said[:20], said[20:])
    fits = [Fit(None, {"dev_f1": f1}, half, 0, 0, Counter(), "", 20) for f1, half in zip(dev_f1, halves, strict=True)]
    return Run(name, method, Dataset("mine", POSTS, "drugs", ("DRUG", "EFFECT"), True, None), "two", fits, POSTS, said)


@pytest.mark.parametrize(
    ("drugs", "effects", "verdict"),
    [(40, 20, "supported"), (20, 40, "contradicted"), (30, 29, "inconclusive"), (2, 0, "not tested")],
)
def test_the_hardest_type(drugs, effects, verdict):
    runs = [run_of("lexicon", Lexicon(), 2, 0), run_of("sentence_tagger", SentenceTagger(), drugs, effects)]
    assert [claim.verdict for claim in claims.hardest_type("", runs, "EFFECT")] == [verdict]


def test_each_general_encoder_meets_each_biomedical_one():
    found = {"bert": 30, "weak": 10, "strong": 40}
    runs = [run_of(f"sentence_tagger@{model}", SentenceTagger(model=model), n, n) for model, n in found.items()]
    for biomedical, verdicts in ((["weak", "strong"], ["supported", "contradicted"]), ([], ["not tested"])):
        assert [each.verdict for each in claims.general_beats_biomedical("", runs, biomedical)] == verdicts


def test_best_is_chosen_in_each_fold_on_its_development_posts():
    runs = [run_of("all", SentenceTagger(), 40, 40, (0.6, 0.1)), run_of("none", SentenceTagger(), 0, 0, (0.5, 0.2))]
    assert [run.score().recall for run in best_on_development(runs)] == [0.5]


def test_leaving_a_type_out_and_dividing_by_each_folds_own_training_posts():
    run = run_of("ours", SentenceTagger(), 40, 10)
    assert [(each.subset, each.score().f1) for each in analysis.without("EFFECT", [run])] == [("without EFFECT", 1)]
    assert analysis.without("DOSE", [run]) == []
    only_drugs = [replace(POSTS[0], spans=POSTS[0].spans[:1])]
    split = Split("two", [Fold(only_drugs, [], POSTS[:20]), Fold(POSTS[:1], [], POSTS[20:])])
    rows = analysis.recall_by_novelty([run], {"mine": split})
    assert [(row["spans"], row["value"]) for row in rows] == [(60, pytest.approx(40 / 60)), (20, 0.5)]


def test_a_rerun_keeps_corrections_and_says_that_they_differ(tmp_path):
    paths = analysis.write_annotations(POSTS, tmp_path, "mine")
    (paths[1] / "0.ann").write_text("", encoding="utf-8")
    assert analysis.write_annotations(POSTS, tmp_path, "mine") == paths
    assert "40 40 brat" in (shown := repr(show.read_back(POSTS, paths))) and shown.endswith("40 39")


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
def test_no_other_account_can_read_the_annotations(tmp_path):
    analysis.write_annotations(POSTS, tmp_path / "annotations", "mine")
    assert not (tmp_path / "annotations").stat().st_mode & 0o077


def test_a_type_of_two_words_is_handed_on_as_bioc_alone(tmp_path):
    posts = [Post("1", "hives", spans=[Span("Skin sign", [(0, 5)])])]
    assert [path.suffix for path in analysis.write_annotations(posts, tmp_path, "mine")] == [".xml"]


def test_an_example_of_an_error_shows_the_spans_around_it_and_how_common_its_kind_is():
    run = run_of("best", SentenceTagger(), 40, 10)
    shown = " ".join(repr(show.error_examples(Study(DESIGN), [run])).split())
    assert shown.count("1 of 30 “rash” (EFFECT) ; Marked: zorvex DRUG rash EFFECT") == 2
    assert shown.count("Predicted: zorvex DRUG rash") == 2
    assert "zorvex" not in repr(show.error_examples(Study(DESIGN, {"quote_posts": False}), [run]))


def test_a_string_that_is_found_in_only_some_posts_is_listed_once():
    study = Study(DESIGN)
    study.splits = {"mine": Split("one", [Fold([], [], POSTS)])}
    shown = repr(show.new_strings(study, [run_of("best", SentenceTagger(), 20, 0)]))
    assert shown.endswith("always none sometimes zorvex never none")


def test_the_ablation_is_read_the_same_way_whichever_choice_the_study_made():
    kept, dropped = run_of("a", SentenceTagger(), 40, 40), run_of("b", SentenceTagger(drop_entity_free=True), 40, 0)
    rows = analysis.dropping_effect([kept], [dropped])
    assert rows == analysis.dropping_effect([dropped], [kept])
    assert (rows[1]["rate"], rows[1]["kept"], rows[1]["dropped"]) == ("recall", 1, 0.5)


def test_the_page_shows_the_steps_and_the_headline_the_papers_methods(demo, result):
    notebook = json.loads((demo(STUDY) / "runs/demo" / STUDY / "notebook.ipynb").read_bytes())
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", ())]
    text = " ".join("".join(output["data"]["text/plain"]) for output in outputs)
    assert "heat map of the CRF's transition scores" in text and "Cosine Training sentence" in text
    assert all(f"the paper's: {DESIGN.titles[name]}" in result["headline"] for name in show.PAPERS)


def test_the_forward_pass_counts_the_well_formed_paths(demo, result):
    folder = demo(STUDY) / "runs/demo" / STUDY / "models/crf_tagger"
    run = run_of("crf_tagger", SentenceTagger(), 0, 0)
    run = replace(run, fits=[replace(run.fits[0], model_folder=folder)])
    shown = repr(steps.forward_pass([run], [Post("1", "took zorvex")]))
    words = shown.split()
    # O or one of three Bs; then any of those four, or the I that goes with a B.
    assert (words[words.index("Best") + 3], words[words.index("Best") + 7]) == ("4", str(4 * 4 + 3))
    assert 1 / 19 <= float(words[words.index("probability") + 1].rstrip(".")) <= 1
