"""The reactions that a model found, with their terms and their drugs' generic names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from healthposts.coding.coder import open_coder
from healthposts.coding.drugs import generic_names, is_drug_name
from healthposts.data.synonyms import read_synonyms, term_form
from healthposts.posts import Reaction


class CodedReaction(NamedTuple):
    """`term` and `code` are None if no term is near enough. A name from the user's synonyms may have no code."""

    text: str
    start: int
    end: int
    drug: str | None
    who: str
    term: str | None
    code: str | None


class Terminology:
    """A vocabulary, the table of drug names, and the user's synonyms, which overrule both."""

    def __init__(self, vocabulary: str | PathLike[str] | None = None, synonyms: str | Path | None = None) -> None:
        self._coder = open_coder(vocabulary)
        self.credit = self._coder.credit
        table = read_synonyms(synonyms)
        self._synonyms = {preferred: preferred for preferred in table.values()} | table

    def knows(self, drug: str) -> bool:
        return drug in self._synonyms or is_drug_name(drug)

    def code(
        self, posts: Sequence[Sequence[Reaction]], columns: Sequence[str | None] = ()
    ) -> list[list[CodedReaction]]:
        """For each post, its reactions. One that is blamed on two names of one drug is listed once.

        `columns` has each post's drug column, which then stands in for any name that is no known drug.
        """
        terms = self._terms(list({reaction.text: None for reactions in posts for reaction in reactions}))
        return [
            [CodedReaction(r.text, r.start, r.end, r.drug, r.who, *terms[r.text]) for r in self._by_generic(*post)]
            for post in zip_longest(posts, columns)
        ]

    def _by_generic(self, reactions: Sequence[Reaction], column: str | None) -> Iterator[Reaction]:
        """A drug column that lists several drugs blames them all, unless the text blames one of them."""
        reviewed = generic_names(column, self._synonyms) if column and reactions else []
        blamed = defaultdict[Reaction, list[list[str]]](list)
        for reaction in reactions:
            names = generic_names(reaction.drug or "", self._synonyms)
            # In a review, an unknown name is mostly "this statin", a misspelling, or no drug at all.
            if reviewed and names and not any(name in reviewed or self.knows(name) for name in names):
                names = reviewed
            blamed[replace(reaction, drug=None)].append(names)
        for reaction, lists in blamed.items():
            singled_out = {names[0] for names in lists if len(names) == 1}
            kept = (names for names in lists if len(names) == 1 or singled_out.isdisjoint(names))
            drugs: list[str | None] = list(dict.fromkeys(chain(*kept)))
            yield from (replace(reaction, drug=drug) for drug in drugs or [None])

    def _terms(self, phrases: Sequence[str]) -> dict[str, tuple[str | None, str | None]]:
        terms: dict[str, tuple[str | None, str | None]] = {}
        for phrase, coded in zip(phrases, self._coder.code(phrases), strict=True):
            own = self._synonyms.get(term_form(phrase)) or (coded and self._synonyms.get(term_form(coded.term)))
            if own:
                (coded,) = self._coder.code([own])
            # The user's name keeps a code only if it is a known wording of that term.
            terms[phrase] = (coded.term, coded.code) if coded and (not own or coded.score == 1) else (own or None, None)
        return terms
