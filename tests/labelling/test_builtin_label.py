"""`healthposts label` with no model named."""

import json

import pandas as pd
import pytest

import healthposts as hp
from healthposts.labelling import Labelled, files, label_posts
from healthposts.methods import ReactionFinder, builtin_model

REVIEWS = [
    ["product", "good", "bad"],
    ["Zoloft 50mg", "It works.", "It gave me terrible nausea."],
    ["Lipitor", "Picked up my refill today.", ""],
    ["Lipitor", "", ""],
    ["", "", "=1 Ambien gave me a headache."],
]
OPTIONS = {"text_column": ["good", "bad"], "drug_column": "product"}
NAUSEA = {"drug": "sertraline", "who": "self", "term": "Nausea", "code": "HP:0002018"}


def test_reviews_are_read_with_their_drug(table):
    with pytest.warns(hp.InputWarning):
        first, *_ = hp.read_posts(table(*REVIEWS), **OPTIONS)
    assert (first.text, first.drug) == ("It works.\n\nIt gave me terrible nausea.", "Zoloft 50mg")


@pytest.mark.filterwarnings("ignore::healthposts.InputWarning")
@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_every_format_holds_the_coded_reactions(table, tmp_path, suffix):
    summary = hp.label_file(table(*REVIEWS), out=(out := tmp_path / f"out.{suffix}"), **OPTIONS)
    read = {
        "csv": pd.read_csv,
        "tsv": lambda path: pd.read_csv(path, sep="\t"),
        "xlsx": pd.read_excel,
        "jsonl": lambda path: pd.read_json(path, lines=True),
        "parquet": pd.read_parquet,
    }
    first, second, empty, last = read[suffix](out).to_dict("records")
    (reaction,) = json.loads(cell) if isinstance(cell := first["reactions"], str) else cell
    assert reaction.items() >= NAUSEA.items() and len(reaction) == 7
    assert first["tidied_text"][reaction["start"] : reaction["end"]] == reaction["text"]
    assert (first["label"], second["label"]) == ("Yes", "No") and first["score"] > second["score"]
    assert (first["reaction_terms"], last["reaction_terms"]) == ("sertraline: Nausea", "zolpidem: Headache")
    assert "no text" in empty["error"]
    assert "Reactions: 2, of which 2 have a term" in str(summary) and "Human Phenotype Ontology" in str(summary)
    assert {span.label for span in hp.read_posts(out, **OPTIONS)[-1].spans} == {"ADR", "DRUG"}


def test_the_command_takes_a_vocabulary_and_synonyms(table, tmp_path, command, rows_of):
    terms = table(["code", "term"], ["R11", "Nausea"], name="terms.csv")
    names = table(["term", "preferred"], ["sertraline", "an ssri"], name="names.csv")
    reading = ["--text-column", "good", "--text-column", "bad", "--drug-column", "product"]
    out = tmp_path / "out.csv"
    status, printed = command(table(*REVIEWS[:2]), "--out", out, "--vocabulary", terms, "--synonyms", names, *reading)
    assert status == 0 and "coded with terms.csv" in printed
    (reaction,) = json.loads(rows_of(out)[0]["reactions"])
    assert (reaction["drug"], reaction["code"]) == ("an ssri", "R11")


def test_a_vocabulary_that_would_do_nothing_is_refused(table, tmp_path, command, models):
    posts, out = table(["text"], ["hives"]), tmp_path / "out.csv"
    status, printed = command(posts, "--out", out, "--model", models["svm"], "--vocabulary", posts)
    assert status == 2 and "--vocabulary and --synonyms are for the built-in model" in printed
    with pytest.raises(hp.InputError, match="Name the file to write"):
        hp.label_file(posts, out)


def test_a_stopped_run_resumes_and_the_drug_is_part_of_what_is_stored(table, tmp_path, monkeypatch, rows_of):
    posts = table(["drug", "text"], *([drug, "It gave me nausea."] for drug in ("Zoloft", "Paxil", "Prozac")))
    predict, calls = ReactionFinder.predict, []

    def stopping(model, some):
        calls.append(some[0].drug)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return predict(model, some)

    monkeypatch.setattr(files, "batch_size", lambda models: 1)
    monkeypatch.setattr(ReactionFinder, "predict", stopping)
    with pytest.raises(KeyboardInterrupt):
        hp.label_file(posts, out=tmp_path / "out.csv")
    assert hp.label_file(posts, out=tmp_path / "out.csv").resumed == 2
    drugs = [row["reaction_terms"].partition(":")[0] for row in rows_of(tmp_path / "out.csv")]
    assert drugs == ["sertraline", "paroxetine", "fluoxetine"]


def test_before_a_tagger_it_is_only_a_detector(models):
    posts = [hp.Post("1", "Zoloft gave me nausea."), hp.Post("2", "Picked up my sertraline today.")]
    tagger = hp.load_model(models["lexicon"])
    yes, no = label_posts(posts, [builtin_model(), tagger])
    assert (yes.label, yes.spans, yes.reactions) == ("Yes", tagger.predict(posts)[0].spans, ())
    assert no == Labelled("2", "No", no.score)


def test_a_huge_post_keeps_its_offsets_and_its_drug(monkeypatch):
    monkeypatch.setattr("healthposts.labelling.chain.stretches", lambda text, start, end: [(0, 10), (10, end)])
    post = hp.Post("1", "It works. It gave me nausea.", drug="Zoloft")
    ((reaction,),) = (said.reactions for said in label_posts([post], [builtin_model()]))
    assert (post.text[reaction.start : reaction.end], reaction.drug) == ("nausea", "Zoloft")


def test_this_statin_is_the_drug_under_review(table, tmp_path, rows_of):
    texts = ["This statin gave me joint pain.", "This Crestor gave me joint pain."]
    hp.label_file(table(["drug", "text"], *(["Lipitor", text] for text in texts)), out=tmp_path / "out.csv")
    terms = [row["reaction_terms"] for row in rows_of(tmp_path / "out.csv")]
    assert terms == ["atorvastatin: Arthralgia", "rosuvastatin: Arthralgia"]
