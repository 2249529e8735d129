import csv
from collections import Counter

import pytest

from healthposts import Reaction
from healthposts.coding import Terminology, drugs, generic_name


@pytest.mark.parametrize(
    ("generic", "names"),
    [
        ("sertraline", ["Zoloft", "ZOLOFT®", "zoloft 50mg", "50 mg Zoloft", "sertaline", "Zoloft (sertraline)"]),
        ("bupropion", ["Wellbutrin XL 300 mg", "welbutrin", "#wellbutrin", "bupropion HCl", "wellbutrin150mg"]),
        ("amphetamine/dextroamphetamine", ["addy", "adderal", "Adderall XR"]),
        ("diclofenac", ["VOLTAREN-XR", "diclofenac-sodium", "Voltaren gel 1%"]),
        ("amoxicillin", ["amoxicilin", "amoxycilin"]),
        ("codeine/acetaminophen", ["Tylenol #3", "tylenol 3"]),
        ("hydrocodone/acetaminophen", ["Norco", "Acetaminophen / hydrocodone", "acetaminophen-hydrocodone"]),
        ("influenza vaccine", ["flu shot", "Flu jab"]),
    ],
)
def test_brands_slang_and_misspellings(generic, names):
    assert {generic_name(name) for name in names} == {generic}


@pytest.mark.parametrize(
    "name", ["tylenol pm", "claritin-d", "benadryl", "pfizer", "my meds", "zolof", "lanolin", "prednisolne", ""]
)
def test_a_doubtful_name_stays_as_it_is(name):
    assert generic_name(name.upper()) == name


def test_no_drug_would_be_taken_for_a_look_alike_if_the_table_lacked_it(monkeypatch):
    known = drugs._generics()
    merged = {}
    for name, generic in known.items():
        without = {other: its for other, its in known.items() if its != generic}
        monkeypatch.setattr(drugs, "_generics", lambda without=without: without)
        if found := drugs._corrected(name):
            merged[name] = found
    # Some names are in the table only because they lie one letter from another.
    near = "adrenaline adrenalone coumadin coumarin dilantin dolantin estrogel estrogen lanolin lanoxin panadol panasol"
    assert sorted(merged) == near.split()


def test_each_name_has_one_generic():
    with drugs.DRUG_NAMES.open(encoding="utf-8") as file:
        names = Counter(name for row in csv.reader(file, delimiter="\t") for name in "|".join(row).split("|") if name)
    assert names.most_common(1)[0][1] == 1


def test_the_users_synonyms_have_the_last_word():
    synonyms = {"acetaminophen": "paracetamol", "ozempic": "ozempic", "vitamin z": "sertraline"}
    names = ["Tylenol", "Ozempic 1mg", "Wegovy", "Vitamin Z"]
    assert [generic_name(name, synonyms) for name in names] == ["paracetamol", "ozempic", "semaglutide", "sertraline"]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Zoloft, Lexapro 10mg", ["sertraline", "escitalopram"]),
        ("Lipitor and Zetia; Zorvex", ["atorvastatin", "ezetimibe", "zorvex"]),
        ("Zoloft\nsertraline", ["sertraline"]),
        ("Metformin, 1,000 mg tablets", ["metformin"]),
        ("Trimethoprim and sulfamethoxazole", ["sulfamethoxazole/trimethoprim"]),
        ("Zorvex Cold and Flu", ["zorvex cold and flu"]),
        ("Unknown", []),
        ("-", []),
    ],
)
def test_a_cell_may_list_several_drugs_or_none(cell, names):
    assert drugs.generic_names(cell) == names


def test_a_list_of_drugs_is_blamed_whole_unless_the_text_blames_one():
    posts = [["Zoloft; Xanax"], ["Zoloft; Xanax", "xanax"], ["unknown"], ["unknown", "Xanax"]]
    coded = Terminology().code([[Reaction("nausea", 0, 6, drug) for drug in named] for named in posts])
    blamed = [[reaction.drug for reaction in reactions] for reactions in coded]
    assert blamed == [["sertraline", "alprazolam"], ["alprazolam"], [None], ["alprazolam"]]


def test_the_drug_column_stands_in_for_a_name_that_is_no_known_drug():
    named = [
        ("statin", "Lipitor"),
        ("Zetia", "Lipitor"),
        ("zorvex", "Zorvex, Lipitor"),
        ("statin", None),
        (None, "Yaz"),
    ]
    coded = Terminology().code([[Reaction("nausea", 0, 6, drug)] for drug, _ in named], [each for _, each in named])
    assert [reaction.drug for (reaction,) in coded] == ["atorvastatin", "ezetimibe", "zorvex", "statin", None]
