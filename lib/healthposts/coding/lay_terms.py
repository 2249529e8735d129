"""Our model-written lay phrases, attached to the terms of whichever vocabulary is in use."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path

from healthposts.coding.vocabulary import Term, Vocabulary
from healthposts.coding.wording import gist

LAY_TERMS = Path(__file__).with_name("lay_terms.tsv")
OWN_PREFIX = "HEALTHPOSTS:"
OWN_CREDIT = f"Terms whose code starts with {OWN_PREFIX} are our own additions, and the lay phrases are model-written."


def lay_rows() -> list[Term]:
    """Each term with our phrases as its synonyms. The one without a code has phrases that are no reaction."""
    with LAY_TERMS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [Term(row["code"], row["term"], tuple(row["phrases"].split("|"))) for row in rows]


def for_hpo(hpo: Vocabulary) -> Iterator[tuple[str, Term | None]]:
    """Each phrase with its term: HPO's, one of our own, or None."""
    for row in lay_rows():
        term = row._replace(synonyms=()) if row.code.startswith(OWN_PREFIX) else hpo.terms.get(row.code)
        yield from ((phrase, term) for phrase in (*((term.name, *term.synonyms) if term else ()), *row.synonyms))


def for_other(hpo: Vocabulary, by_gist: Mapping[frozenset[str], Term | None]) -> Iterator[tuple[str, Term | None]]:
    """A row goes to the term that has its first phrase, its name, or failing those any other of its wordings.

    A row that the vocabulary has no term for stays, with None: a phrase nearest to it then gets no code.
    """
    for row in lay_rows():
        in_hpo = hpo.terms[row.code].synonyms if row.code in hpo.terms else ()
        names = (row.synonyms[0], row.name, *in_hpo, *row.synonyms[1:]) if row.code else ()
        term = next(filter(None, (by_gist.get(gist(name)) for name in names)), None)
        # The vocabulary may tell apart what HPO does not, as MedDRA does dizziness and vertigo.
        yield from ((phrase, by_gist.get(gist(phrase)) or term) for phrase in names or row.synonyms)
