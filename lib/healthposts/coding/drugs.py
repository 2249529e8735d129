"""Generic names for brands, slang and misspellings. A wrong merge hides a signal, so a doubtful name stays as it is."""

import csv
import functools
import re
from collections.abc import Mapping
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA

from healthposts.data.synonyms import term_form

DRUG_NAMES = Path(__file__).with_name("drug_names.tsv")
# Shorter names lie too near each other and ordinary words: addy and Addyi, Xanax and Tenex.
SHORTEST_CORRECTED = 7

_DOSE = re.compile(r"(?<![a-z\d#-])\d[\d.,/]*\s*(?:mg|mcg|µg|ug|g|ml|iu|units?|%)(?![a-z])|(?<=[a-z]{4})\d+\s*mg\b")
# What may follow a name without changing the ingredient. "PM", "D" and "HCT" do change it.
_FORM = re.compile(
    r"[\s-]+(?:xr|xl|er|sr|cr|ir|la|dr|ec|odt|hcl|hydrochloride|sodium|potassium|calcium|sulfate|succinate|tartrate"
    r"|besylate|oral|tablets?|tabs?|pills?|capsules?|gel|cream|patch(?:es)?|injections?|shots?|pen|inhaler|iud"
    r"|extended[ -]release|[\d.]+)$"
)
_BETWEEN_DRUGS = re.compile(r"\s*(?:[;|+&\n]|,(?!\d{3})|\band\b)\s*(?![^()]*\))")
# What a drug column holds where nobody knew the drug.
_NO_DRUG = {"unknown", "none", "other", "not specified", "not stated", "unspecified", "na", "n/a", "null"}


def generic_names(listed: str, synonyms: Mapping[str, str] | None = None) -> list[str]:
    """The generic name of each drug in a cell such as "Zoloft, Xanax 1 mg".

    A name can hold a comma or an "and" too, so a cell is a list only if some drug in it is known, and the whole is not.
    """
    whole, synonyms = term_form(listed), synonyms or {}

    def is_known(name: str) -> bool:
        return name in synonyms or _look_up(_readings(name)) is not None

    parts = [term_form(part) for part in _BETWEEN_DRUGS.split(listed.casefold())]
    if is_known(whole) or not any(map(is_known, parts)):
        parts = [whole]
    return list({generic_name(part, synonyms): None for part in parts if _names_a_drug(part)})


def _names_a_drug(written: str) -> bool:
    """It is more than a dose or a form, as the end of "Zoloft, 50 mg tablets" is not."""
    rest = _FORM.sub("", " " + _DOSE.sub("", written).strip())
    return written not in _NO_DRUG and any(map(str.isalpha, rest))


def generic_name(name: str, synonyms: Mapping[str, str] | None = None) -> str:
    """The generic name if it is known, or else the name in lower case. The user's `synonyms` have the last word."""
    written, synonyms = term_form(name), synonyms or {}
    if written in synonyms:
        return synonyms[written]
    readings = _readings(written)
    if own := next((synonyms[reading] for reading in readings if reading in synonyms), None):
        return own
    generic = _look_up(readings) or readings[0]
    return synonyms.get(generic, generic)


def is_drug_name(name: str) -> bool:
    return any(_key(reading) in _generics() for reading in _readings(term_form(name)))


def _readings(written: str) -> tuple[str, ...]:
    """The name without its dose, and then with one word of its form after another taken off the end."""
    bare = " ".join(re.sub("[®™]", " ", _DOSE.sub(" ", written)).split()).strip("#@.,;:!?'\"* ").removesuffix("'s")
    readings = [bare.removeprefix("generic ") or written]
    while (shorter := _FORM.sub("", readings[-1])) != readings[-1] and len(readings) < 5:
        readings.append(shorter)
    return tuple(readings)


@functools.lru_cache(maxsize=50_000)
def _look_up(readings: tuple[str, ...]) -> str | None:
    known = _generics()
    for reading in readings:
        if generic := known.get(_key(reading)):
            return generic
    if both := re.fullmatch(r"([^()]+) \(([^()]+)\)", readings[-1]):  # Zoloft (sertraline)
        brand, ingredient = map(generic_name, both.groups())
        return brand if brand == ingredient else None
    return _corrected(readings[-1])


def _corrected(word: str) -> str | None:
    """The one drug that is a slip of the finger away, or that sounds the same. Near two drugs, a word is neither."""
    if len(word) < SHORTEST_CORRECTED or not word.isalpha():
        return None
    known = _generics()
    near = process.extract(word, list(known), scorer=OSA.distance, score_cutoff=2, limit=None)
    if not near:
        return None
    name, edits, _ = near[0]
    rivals = (other for other, far, _ in near if known[other] != known[name] and (far == edits or other[0] == word[0]))
    is_slip = name[0] == word[0] and (edits == 1 or _sound(name) == _sound(word))
    return known[name] if is_slip and not any(rivals) else None


def _sound(word: str) -> str:
    """The spelling, without the differences that people cannot hear: doubled letters, y for i, a silent e."""
    return re.sub(r"(.)\1", r"\1", word.replace("ph", "f").replace("y", "i").replace("z", "s")).removesuffix("e")


def _key(name: str) -> str:
    """A combination is the same drug in any order of its ingredients."""
    return " ".join(sorted(word for word in re.split(r"[\s/+-]+", name) if word not in ("and", "with")))


@functools.cache
def _generics() -> dict[str, str]:
    with DRUG_NAMES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {_key(name): row["generic"] for row in rows for name in (row["generic"], *row["names"].split("|")) if name}
