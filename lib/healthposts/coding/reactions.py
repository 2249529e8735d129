"""The reactions that a model found, with their terms and their drugs' generic names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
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

    def code(self, posts: Sequence[Sequence[Reaction]]) -> list[list[CodedReaction]]:
        """For each post, its reactions. One that is blamed on two names of one drug is listed once."""
        terms = self._terms(list({reaction.text: None for reactions in posts for reaction in reactions}))
        return [
            [CodedReaction(r.text, r.start, r.end, r.drug, r.who, *terms[r.text]) for r in self._by_generic(found)]
            for found in posts
        ]

    def _by_generic(self, reactions: Sequence[Reaction]) -> Iterator[Reaction]:
        """A drug column that lists several drugs blames them all, unless the text blames one of them."""
        blamed = defaultdict[Reaction, list[list[str]]](list)
        for reaction in reactions:
            blamed[replace(reaction, drug=None)].append(generic_names(reaction.drug or "", self._synonyms))
        for reaction, lists in blamed.items():
            singled_out = {names[0] for names in lists if len(names) == 1}
            drugs = {
                name: None for names in lists if len(names) == 1 or singled_out.isdisjoint(names) for name in names
            }
            yield from (replace(reaction, drug=drug) for drug in [*drugs] or [None])

    def _terms(self, phrases: Sequence[str]) -> dict[str, tuple[str | None, str | None]]:
        terms: dict[str, tuple[str | None, str | None]] = {}
        for phrase, coded in zip(phrases, self._coder.code(phrases), strict=True):
            own = self._synonyms.get(term_form(phrase)) or (coded and self._synonyms.get(term_form(coded.term)))
            if own:
                (coded,) = self._coder.code([own])
            # The user's name keeps a code only if it is a known wording of that term.
            terms[phrase] = (coded.term, coded.code) if coded and (not own or coded.score == 1) else (own or None, None)
        return terms
