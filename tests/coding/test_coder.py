import pandas as pd
import pytest

import healthposts as hp
from healthposts.coding import Terminology, lay_terms, open_coder
from healthposts.coding.vocabulary import read_vocabulary
from healthposts.posts import Reaction


def terms(phrases, vocabulary=None):
    return [coded and coded.term for coded in hp.code_reactions(phrases, vocabulary)]


def test_known_wordings_need_no_embedding(monkeypatch):
    monkeypatch.setattr("healthposts.coding.coder.embed", None)
    (coded,) = hp.code_reactions(["couldn’t sleep"])
    assert (coded.code, coded.term, coded.score) == ("HP:0100785", "Insomnia", 1)
    assert terms(["my knees ached terribly", "DIARHEA", "jointpain", "disoriented", "Macroglossia"]) == [
        "Knee pain", "Diarrhea", "Arthralgia", "Confusion", "Macroglossia",
    ]  # fmt: skip
    assert terms(["can't stop crying", "gained 35lbs in 2 months"]) == ["Tearfulness", "Increased body weight"]
    assert hp.code_reactions(["brain zaps"])[0].code == "HEALTHPOSTS:008"


def test_other_wordings_go_by_meaning_whatever_comes_with_them():
    expected = {
        "hair coming out in handfuls": "Alopecia",
        "my blood pressure shot up": "Hypertension",
        "blood pressure got too low": "Hypotension",
        "numbness around my shoulder": "Hypoesthesia",
        "blood calcium too high": "Hypercalcemia",
    }
    together = hp.code_reactions(expected)
    assert [coded.term for coded in together] == list(expected.values())
    assert all(0.6 <= coded.score < 1 for coded in together)
    open_coder()._known.clear()
    assert [terms([phrase])[0] for phrase in expected] == list(expected.values())


def test_what_is_no_reaction_gets_no_code():
    phrases = [
        "",
        " ",
        "42",
        "🙂",
        None,
        float("nan"),
        "banana",
        "side effects",
        "no more headaches",
        "severe",
        "Voltaren",
    ]
    assert terms([*phrases, "tired of waiting", "nausea " * 100, "half an emoji \ud83d"]) == [None] * 14


@pytest.mark.parametrize("phrases", ["headache", 3, [3]])
def test_what_is_no_list_of_phrases_is_refused(phrases):
    with pytest.raises(hp.InputError, match="phrase"):
        hp.code_reactions(phrases)


def test_our_table_points_to_hpo_as_it_is():
    coder = open_coder()
    assert "Human Phenotype Ontology (version 2025-01-16)" in coder.credit
    for row in lay_terms.lay_rows():
        if row.code.startswith("HP:"):
            assert coder.vocabulary.terms[row.code].name == row.name
        elif row.code:
            assert row.code.startswith(lay_terms.OWN_PREFIX)


@pytest.fixture
def meddra(tmp_path):
    """Made-up codes, in MedDRA's layout."""
    folder = tmp_path / "MedAscii"
    folder.mkdir()
    preferred = {1: "Insomnia", 2: "Dizziness", 3: "Vertigo", 4: "Ménière's disease"}
    lowest = [(11, "Sleeplessness", 1, "Y"), (12, "Giddiness", 2, "Y"), (13, "Old name", 3, "N")]
    (folder / "pt.asc").write_bytes("".join(f"{c}${n}$$9$$$$$$$$\r\n" for c, n in preferred.items()).encode("cp1252"))
    (folder / "llt.asc").write_text("".join(f"{c}${n}${pt}$$$$$$${now}$$\n" for c, n, pt, now in lowest), "utf-8")
    return folder


def test_meddra_gives_preferred_terms_and_gains_the_lay_phrases(meddra):
    phrases = ["giddiness", "up all night", "ménière's disease", "old name", "threw up", "lightheaded", "room spinning"]
    expected = ["Dizziness", "Insomnia", "Ménière's disease", None, None, "Dizziness", "Vertigo"]
    for named in (meddra, meddra.parent, meddra / "llt.asc"):
        assert terms(phrases, named) == expected
    (meddra / "pt.asc").write_text("code,name\n", "utf-8")
    with pytest.raises(hp.InputError, match=r"pt\.asc, line 1"):
        terms(phrases, meddra)
    (meddra / "pt.asc").unlink()
    with pytest.raises(hp.InputError, match=r"both llt\.asc and pt\.asc"):
        terms(phrases, meddra)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".obo"])
def test_a_table_or_an_obo_file(tmp_path, suffix):
    path = tmp_path / f"terms{suffix}"
    table = pd.DataFrame(
        {"Code": [7, 8], "Term": ["Head pain", "Moon toe"], "Synonyms": [None, "lunar digit; orb toe"]}
    )
    obo = '[Term]\nid: 7\nname: Head pain\n\n[Term]\nid: 8\nname: Moon toe\nsynonym: "orb toe" EXACT []\n\n'
    {
        ".csv": lambda: table.to_csv(path, sep=";", index=False, encoding="utf-16"),
        ".xlsx": lambda: table.to_excel(path, index=False),
        ".jsonl": lambda: table.to_json(path, orient="records", lines=True),
        ".obo": lambda: path.write_text(
            obo + "[Term]\nid: 9\nname: Rash\nis_obsolete: true\n", "utf-8", newline="\r\n"
        ),
    }[suffix]()
    found = hp.code_reactions(["pounding head", "Orb toes", "rash"], path)
    assert [coded and coded.code for coded in found] == ["7", "8", None]


@pytest.mark.parametrize(
    ("text", "cause"), [("", "holds no terms"), ("a,b\n1,2\n", "needs a `term`"), (None, "not exist")]
)
def test_an_unusable_vocabulary_is_explained(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "terms.csv").write_text(text, "utf-8")
    with pytest.raises(hp.InputError, match=cause):
        hp.code_reactions([], tmp_path / "terms.csv")


def test_synonyms_overrule_the_vocabulary_and_the_drug_names(tmp_path):
    table = tmp_path / "names.csv"
    table.write_text(
        "term,preferred\nthe wibbles,nausea\nmigraine,headache\nrash,dermal event\naddy,adderall\n", "utf-8"
    )
    found = [("the wibbles", "Addy"), ("the wibbles", "Adderall"), ("migraines", None), ("Rash", "Zoloft")]
    (coded,) = Terminology(synonyms=table).code([[Reaction(text, 0, 1, drug, "self") for text, drug in found]])
    assert [(each.drug, each.term, each.code) for each in coded] == [
        ("adderall", "Nausea", "HP:0002018"),
        (None, "Headache", "HP:0002315"),
        ("sertraline", "dermal event", None),
    ]


def test_a_table_that_pandas_or_a_mac_saved_keeps_its_codes_and_accents(tmp_path):
    (path := tmp_path / "terms.csv").write_text("code,term\n1002.0,Me\u0301nie\u0300re\nNA,Rash\nNA,Itch\n", "utf-8")
    terms = [term[:2] for term in read_vocabulary(path).terms.values()]
    assert terms == [("1002", "Ménière"), ("Rash", "Rash"), ("Itch", "Itch")]
