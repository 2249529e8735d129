"""From a file to reactions.csv, signals.csv and the page's tables."""

import csv
import re
from pathlib import Path

import pytest
from scripted_server import ScriptedServer

from healthposts import InputError, Post, Span, load_corpus, load_model
from healthposts.experiment import Study, load_dataset
from healthposts.methods import Lexicon, ReactionFinder, Svm
from healthposts.runner.plan import make_plan
from healthposts.studies.your_posts import figures, reading, report
from healthposts.studies.your_posts.design import DESIGN
from healthposts.studies.your_posts.findings import describe, pair_by_sentence
from healthposts.studies.your_posts.models import open_readers
from healthposts.studies.your_posts.review import write_review

RELEASED = Path(__file__).parents[2] / "methods" / "saved_by_0_4_0"


@pytest.fixture
def run(tmp_path):
    def run(rows, **values):
        with (tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        study = Study(DESIGN, {"file": tmp_path / "export.csv", "out_dir": tmp_path / "out", **values})
        return study, describe(study, open_readers(study))

    return run


def written(study, findings, name):
    study.finish(figures.share_over_time(findings))
    with (study.folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def reviews(planted):
    """Each of three drugs has the same headaches and nausea. `planted` more people have a rash on the first."""
    said = [(drug, what) for drug in ("Zoloft", "Lipitor", "Ambien") for what in ("a headache", "nausea") * 15]
    said += [("sertraline 50 mg", "a rash")] * planted
    rows = (
        [f"u{n}", drug, f"Week {n}. =It gave me {what} <script>secret{n}</script>"]
        for n, (drug, what) in enumerate(said)
    )
    return [["user", "drug", "text"], *rows]


@pytest.mark.parametrize(("planted", "expected"), [(9, [("sertraline", "Skin rash", "9")]), (0, [])])
def test_a_planted_signal_is_found_and_a_file_without_gives_none(run, planted, expected):
    study, findings = run(reviews(planted))
    signals = written(study, findings, "signals.csv")
    assert [(row["drug"], row["term"], row["reporters"]) for row in signals if row["signal"] == "True"] == expected
    reactions = written(study, findings, "reactions.csv")
    assert len({row["id"] for row in reactions if row["term"]}) == 90 + planted
    first = reactions[0]
    assert (first["author"], first["drug"], first["code"]) == ("u0", "sertraline", "HP:0002315")
    assert first["text"] in first["sentence"] and not any(row["sentence"].startswith("=") for row in reactions)


@pytest.mark.parametrize("quote_posts", [True, False])
def test_sentences_are_shown_as_text_and_only_with_quote_posts(run, quote_posts):
    rows = [[*row, "2026-01-05" if n else "date"] for n, row in enumerate(reviews(9))]
    study, findings = run([*rows, ["kit", "Lundyzol", "It gave me nausea.", "at Lundy"]], quote_posts=quote_posts)
    shown = [report.summary(study, findings), report.drug_tables(findings), report.uncoded(findings)]
    page = "".join(each.markup for each in shown) + figures.forest_plot(findings).alt + figures.commonest(findings).alt
    assert "<script" not in page and "Skin rash</b> (signal)" in page
    assert [word in page for word in ("&lt;script&gt;secret", "lundyzol", "at Lundy")] == [quote_posts] * 3
    assert max(map(len, findings.quotes.values()), default=0) == 3 * quote_posts
    reactions, signals = (str(written(study, findings, name)) for name in ("reactions.csv", "signals.csv"))
    assert ["secret" in reactions, "'kit'" in reactions, "lundy" in reactions, "lundy" in signals] == [quote_posts] * 4
    assert "sertraline" in reactions and "sertraline" in signals


def test_one_author_or_one_reposted_text_is_one_reporter(run):
    text = "Zoloft gave me nausea."
    _, findings = run([["user", "text"], *(["ann", f"Day {n}. {text}"] for n in range(9)), ["bo", text]])
    assert [each[:3] for each in findings.signals] == [("sertraline", "Nausea", 2)]
    assert "No pair" in repr(figures.forest_plot(findings)) and "No pair" in repr(report.two_by_two(findings))
    assert run([["text"], [text], [text]])[1].signals[0].a == 2
    assert run([["text"], [text], [f"RT @kit: {text}"], [f"RT @kit: {text}"]])[1].signals[0].a == 1


def test_a_review_that_is_listed_twice_is_one_reporter(run):
    review, short = "I took it for three weeks in the spring, and it gave me nausea every day.", "It gave me nausea."
    assert run([["drug", "text"], ["Zoloft", review], ["Sertraline", review]])[1].signals[0].a == 1
    assert run([["id", "drug", "text"], *([name, "Zoloft", short] for name in "778")])[1].signals[0].a == 2


def test_a_stopped_run_resumes_and_a_finished_one_labels_nothing_again(run, monkeypatch):
    predict, sizes = ReactionFinder.predict, []

    def stopping(model, posts):
        sizes.append(len(posts))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return predict(model, posts)

    monkeypatch.setattr(reading, "batch_size", lambda models: 4)
    monkeypatch.setattr(ReactionFinder, "predict", stopping)
    with pytest.raises(KeyboardInterrupt):
        run(reviews(0)[:7])
    assert [len(run(reviews(0)[:7])[1].posts) for _ in range(2)] == [6, 6] and sizes == [4, 2, 2]
    assert "A random 3 of 6 posts are used." in run(reviews(0)[:7], max_posts=3)[1].notes


def test_reviewed_rows_change_the_model_which_is_saved(run):
    rows = [["text"], *([f"Zoloft gave me the {word} today."] for word in ("munchies", "sniffles", "giggles", "yawns"))]
    study, before = run(rows)
    review = write_review(before.unsure, study.folder)
    review.write_text(re.sub(r"(?m)^(\d+),,", r"\1,no,", review.read_text(encoding="utf-8")), encoding="utf-8")
    study, after = run(rows, extra_training=review, epochs=8)
    scores = [sum(post.extra["score"] for post in each.unsure) for each in (before, after)]
    assert scores[1] < scores[0] - 1 and "fine-tuned on 4 reviewed posts" in after.notes[0]
    written(study, after, "signals.csv")
    assert load_model(study.folder / "models/builtin").details["reviewed_posts"] == 4
    assert len(run(rows, models=study.folder / "models/builtin")[1].readers.chain) == 1


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, sample = tmp_path_factory.mktemp("models"), load_corpus("sample_adr")
    Svm(costs=[2]).fit(sample[:400], sample[400:]).save(folder / "svm")
    for name, task in (("adr_only", "adr_spans"), ("both", "drug_reactions")):
        Lexicon().fit(load_dataset("sample_adr", [task]).posts, []).save(folder / name)
    return folder


@pytest.mark.parametrize(
    ("names", "kinds"),
    [(["both", "svm"], [Svm, Lexicon]), (["svm"], [Svm, ReactionFinder]), (["both"], [ReactionFinder, Lexicon])],
)
def test_the_built_in_model_does_what_saved_models_do_not(run, saved, names, kinds):
    _, findings = run([["text"], ["Sertraline gave me nausea."]], models=[saved / name for name in names])
    assert list(map(type, findings.readers.chain)) == kinds
    assert [each[:3] for each in findings.signals] == [("sertraline", "Nausea", 1)]


def test_a_plain_taggers_reaction_pairs_within_its_sentence_or_with_the_column():
    spans = [Span("DRUG", [(0, 6)]), Span("ADR", [(12, 17)]), Span("ADR", [(23, 29)])]
    found = pair_by_sentence(Post("1", "Zorvex left hives. Now nausea.", spans=spans, drug="Calmira"))
    assert [(each.drug, each.text) for each in found] == [("Zorvex", "hives"), ("Calmira", "nausea")]


def test_the_check_counts_fits_and_names_what_is_wrong(saved):
    def plan(**values):
        return make_plan(DESIGN, DESIGN.parameters(values))

    assert [plan(**values).fits for values in ({}, {"corpora": "sample_adr"})] == [0, 2]
    assert plan(corpora="sample_adr", models=saved / "both").fits == 1 and not plan().problems
    assert "must know DRUG" in plan(models=saved / "adr_only").problems[0]
    assert "not a saved model" in plan(models=saved).problems[0]
    assert "`file` names the posts" in plan(corpora="sample_self_report").problems[0]
    assert "take its place" in plan(corpora="sample_adr", extra_training="sample_adr").problems[0]


def test_a_saved_prompted_model_needs_its_server_named():
    with pytest.raises(InputError, match="only you can choose its server"):
        open_readers(Study(DESIGN, {"models": [RELEASED / "prompted"]}))
    with ScriptedServer() as server:
        values = {"models": [RELEASED / "prompted"], "llm": {"model": "openai:tiny", "base_url": server.url}}
        assert open_readers(Study(DESIGN, values)).chain[0].llm.address == server.url
