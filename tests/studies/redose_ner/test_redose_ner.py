"""Study 3: its demo, its paper file at a tiny size, and its analyses on runs whose answers are known."""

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
from healthposts.studies.redose_ner import entities
from healthposts.studies.redose_ner import report as show
from healthposts.studies.redose_ner.params import RedoseNer
from healthposts.torch_support.hub import model_revision

STUDY = "redose_ner"
METHODS = {"lexicon", *RedoseNer.trained_methods, *RedoseNer.prompted_methods}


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
    assert make_plan(RedoseNer()).fits == len(RedoseNer.trained_methods)


def test_every_tagger_beats_the_word_list_and_finds_strings_that_it_cannot(result):
    f1 = {row["method"]: row["value"] for row in f1_rows(result, label=None, subset=None)}
    unseen = {row["method"]: row["value"] for row in result["findings"]["novelty"] if row["strings"] == "unseen"}
    assert unseen["lexicon"] == 0
    assert all(f1[name] > f1["lexicon"] and unseen[name] > 0 for name in RedoseNer.trained_methods)
    dropping = result["findings"]["dropping"][-1]
    assert (dropping["kept"], dropping["dropped"]) == (f1["sentence_tagger"], f1["switch_flipped"])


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
    params = RedoseNer(corpora=[str(tmp_path / "copy")], out_dir=str(tmp_path))
    with pytest.raises(InputError, match="masked by underscores"):
        Study(params).load()
    path = tmp_path / "copy/test set_notext.xml"
    path.write_bytes(path.read_bytes().replace(b"<text>__", b"<text>A "))
    study = Study(params)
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
    runs = [run_of("lexicon", Lexicon(), 2, 0), run_of("ours", SentenceTagger(), drugs, effects)]
    assert [claim.verdict for claim in entities.hardest_type("", runs, "ours", "EFFECT")] == [verdict]


def test_each_general_encoder_meets_each_biomedical_one():
    found = {"bert": 30, "weak": 10, "strong": 40}
    runs = [run_of(f"ours@{model}", SentenceTagger(model=model), n, n) for model, n in found.items()]
    for biomedical, verdicts in ((["weak", "strong"], ["supported", "contradicted"]), ([], ["not tested"])):
        assert [each.verdict for each in entities.general_beats_biomedical("", runs, "ours", biomedical)] == verdicts


def test_best_is_chosen_in_each_fold_on_its_development_posts():
    runs = [run_of("all", SentenceTagger(), 40, 40, (0.6, 0.1)), run_of("none", SentenceTagger(), 0, 0, (0.5, 0.2))]
    assert [run.score().recall for run in best_on_development(runs)] == [0.5]


def test_leaving_a_type_out_and_dividing_by_each_folds_own_training_posts():
    run = run_of("ours", SentenceTagger(), 40, 10)
    assert [(each.subset, each.score().f1) for each in entities.without("EFFECT", [run])] == [("without EFFECT", 1)]
    assert entities.without("DOSE", [run]) == []
    only_drugs = [replace(POSTS[0], spans=POSTS[0].spans[:1])]
    split = Split("two", [Fold(only_drugs, [], POSTS[:20]), Fold(POSTS[:1], [], POSTS[20:])])
    rows = entities.recall_by_novelty([run], {"mine": split})
    assert [(row["spans"], row["value"]) for row in rows] == [(60, pytest.approx(40 / 60)), (20, 0.5)]


def test_a_rerun_keeps_corrections_and_says_that_they_differ(tmp_path):
    paths = entities.write_annotations(POSTS, tmp_path, "mine")
    (paths[1] / "0.ann").write_text("", encoding="utf-8")
    assert entities.write_annotations(POSTS, tmp_path, "mine") == paths
    assert "40 40 brat" in (shown := repr(show.read_back(POSTS, paths))) and shown.endswith("40 39")


def test_larger_tagger_takes_one_mapping_or_several_with_different_models():
    def taggers(value):
        return [(each.pretrained, each.epochs) for each in RedoseNer.checked({"larger_tagger": value}).larger_taggers]

    assert taggers("{model: a/base, refit: true}") == [("base", 4), ("base+dev", 4)]
    assert taggers("[{model: a/base}, {model: a/large, epochs: 2}]") == [("base", 4), ("large", 2)]
    assert taggers("null") == taggers("[]") == []
    with pytest.raises(InputError, match="only once"):
        taggers("[{model: a/base}, {model: b/base}]")
