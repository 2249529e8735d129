"""From a phrase to a term: by its words if they are a known name's, or else by the nearest name in meaning."""

import functools
import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from healthposts.coding import lay_terms
from healthposts.coding.drugs import is_drug_name
from healthposts.coding.spelling import Speller
from healthposts.coding.vectors import stored_vectors
from healthposts.coding.vocabulary import Term, Vocabulary, files_of, hpo_path, read_vocabulary
from healthposts.coding.wording import PLAIN_WORDS, SENSATIONS, after_denial, are_opposite, complaint_in, gist, words_of
from healthposts.errors import InputError
from healthposts.posts import encodable
from healthposts.prompting.embeddings import Vectors, embed

# A code needs this much cosine similarity, and this much once it is adjusted as below.
MIN_SIMILARITY, MIN_MERIT = 0.6, 0.65
# Most of a large vocabulary is rare diseases, so a name outside the common ones must be nearer by this much.
RARE_PENALTY = 0.12
# For a term that is never described by the sensation that the phrase names.
SENSATION_PENALTY = 0.15
# For a common name whose every word is in the phrase.
CONTAINED_BONUS = 0.08
NEAREST, SHORTLIST = 30, 5
# A vocabulary with no more names than this is embedded whole.
SMALL_VOCABULARY = 3_000
# Longer than this is a passage, and no one term describes it.
LONGEST_PHRASE = 200
PHRASES_AT_A_TIME = 1_000


@dataclass(frozen=True, slots=True)
class Coded:
    """`score` is 1 for a known wording, and otherwise the cosine similarity to the nearest one."""

    code: str
    term: str
    score: float


Entry = tuple[str, Term | None]


class Coder:
    """A phrase's code depends on that phrase alone, and never on those that come with it.

    Embedding every name of a large vocabulary would take minutes. Only the names of common reactions are embedded,
    once; of the rest, a phrase is compared with the few that share its rarest words.
    """

    def __init__(self, vocabulary: Vocabulary, hpo: Vocabulary) -> None:
        self.vocabulary = vocabulary
        offered = [term for term in vocabulary.terms.values() if term.offered]
        names: list[Entry] = [(term.name, term) for term in offered]
        synonyms: list[Entry] = [(synonym, term) for term in offered for synonym in term.synonyms]
        self._entries = [*names, *synonyms]
        if vocabulary is hpo:
            common = list(lay_terms.for_hpo(hpo))
            # Our phrases come before HPO's synonyms, which send "disoriented" to a sleep disorder.
            literal, loose = [*names, *common, *synonyms], [*common, *self._entries]
            self.credit = f"{hpo.credit} {lay_terms.OWN_CREDIT}"
        else:
            common = list(lay_terms.for_other(hpo, _by_gist(self._entries)))
            literal = loose = [*self._entries, *common]
            common = [*self._entries, *common] if len(self._entries) <= SMALL_VOCABULARY else common
            self.credit = vocabulary.credit
        self._by_words = {" ".join(words_of(name)): term for name, term in reversed(literal)}
        self._by_gist = _by_gist(loose)
        self._common = {name.casefold(): self._by_words[" ".join(words_of(name))] for name, _ in common}
        self._known: dict[str, Coded | None] = {}

    def code(self, phrases: Sequence[str]) -> list[Coded | None]:
        if len(self._known) > 200_000:
            self._known.clear()
        unmatched = {}
        for phrase in dict.fromkeys(phrase for phrase in phrases if phrase not in self._known):
            if len(phrase) > LONGEST_PHRASE or not any(map(str.isalpha, phrase)):
                self._known[phrase] = None
            elif match := self._by_wording(phrase) or self._by_wording(self._tidied(phrase)):
                self._known[phrase] = match[1] and Coded(match[1].code, match[1].name, 1.0)
            else:
                unmatched[phrase] = self._tidied(phrase)
        waiting = list(unmatched)
        for start in range(0, len(waiting), PHRASES_AT_A_TIME):
            some = waiting[start : start + PHRASES_AT_A_TIME]
            self._known.update(zip(some, self._by_meaning([unmatched[phrase] for phrase in some]), strict=True))
        return [self._known[phrase] for phrase in phrases]

    def _tidied(self, phrase: str) -> str:
        return complaint_in(self._speller.respelt(encodable(phrase)))

    def _by_wording(self, phrase: str) -> Entry | None:
        if (literal := " ".join(words_of(phrase))) in self._by_words:
            return phrase, self._by_words[literal]
        meaning = gist(phrase)
        if not meaning or is_drug_name(phrase) or self._by_gist.get(gist(after_denial(phrase))):
            return phrase, None
        # "Loss of appetite" is "no appetite".
        readings = (meaning, meaning - {"loss"} | {"not"}) if "loss" in meaning else (meaning,)
        return next(((phrase, self._by_gist[each]) for each in readings if each in self._by_gist), None)

    def _by_meaning(self, phrases: Sequence[str]) -> list[Coded | None]:
        shortlists = [self._shortlist(phrase) for phrase in phrases]
        texts = list(dict.fromkeys([*phrases, *(name for shortlist in shortlists for name, _ in shortlist)]))
        vectors = dict(zip(texts, embed(texts), strict=True))
        common, coded = list(self._common.items()), []
        for phrase, shortlist in zip(phrases, shortlists, strict=True):
            similarity = self._vectors @ vectors[phrase]
            nearest = np.argsort(-similarity)[:NEAREST].tolist()
            candidates = [(float(similarity[at]), common[at][0], common[at][1]) for at in nearest]
            candidates += [(float(vectors[name] @ vectors[phrase]), name, term) for name, term in shortlist]
            merits = [score + self._adjustment(phrase, name, term) for score, name, term in candidates]
            score, _, term = candidates[int(np.argmax(merits))]
            enough = score >= MIN_SIMILARITY and max(merits) >= MIN_MERIT
            coded.append(Coded(term.code, term.name, round(min(score, 1.0), 3)) if term and enough else None)
        return coded

    def _adjustment(self, phrase: str, name: str, term: Term | None) -> float:
        """What the words say that the embedding overlooks."""
        if are_opposite(phrase, name):
            return -1.0
        said, named = gist(phrase), gist(name)
        felt = said & SENSATIONS
        penalty = SENSATION_PENALTY if term and felt and not felt & (named | self._sensations[term.code]) else 0.0
        if name.casefold() not in self._common:
            return -RARE_PENALTY - penalty
        return CONTAINED_BONUS * bool(term and named <= said) - penalty

    def _shortlist(self, phrase: str) -> list[Entry]:
        """The uncommon names that share most with the phrase, a rare word counting for more than a frequent one."""
        stems, shared = _stems(phrase), defaultdict[int, float](float)
        for stem in sorted(stems):
            for at in (holders := self._holders.get(stem, [])):
                shared[at] += math.log(1 + len(self._entries) / len(holders))
        best = heapq.nlargest(SHORTLIST, shared, key=lambda at: shared[at] / (len(stems) + self._lengths[at]))
        return [self._entries[at] for at in best]

    @functools.cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for at, (name, _) in enumerate(self._entries):
            for stem in () if name.casefold() in self._common else _stems(name):
                holders[stem].append(at)
        return holders

    @functools.cached_property
    def _lengths(self) -> list[int]:
        return [name.count(" ") + 1 for name, _ in self._entries]

    @functools.cached_property
    def _speller(self) -> Speller:
        targets = PLAIN_WORDS.union(*map(words_of, self._common))
        return Speller(targets, known=(word for name in self._by_words for word in name.split()))

    @functools.cached_property
    def _sensations(self) -> dict[str, set[str]]:
        felt = defaultdict[str, set[str]](set)
        for name, term in self._common.items():
            felt[term.code if term else ""] |= gist(name) & SENSATIONS
        return felt

    @functools.cached_property
    def _vectors(self) -> Vectors:
        return stored_vectors(list(self._common))


def _by_gist(entries: Sequence[Entry]) -> dict[frozenset[str], Term | None]:
    return {meaning: term for name, term in reversed(entries) if (meaning := gist(name))}


def _stems(phrase: str) -> set[str]:
    return {word[:6] for word in gist(phrase)}


def open_coder(vocabulary: str | PathLike[str] | None = None) -> Coder:
    """The coder for a vocabulary's file, or for HPO. It is kept for the next call, until the file changes."""
    if vocabulary is None:
        return _coder(None, ())
    path = Path(vocabulary).expanduser().resolve()
    return _coder(path, tuple((file.stat().st_size, file.stat().st_mtime_ns) for file in files_of(path)))


@functools.lru_cache(maxsize=3)
def _coder(path: Path | None, _state: tuple[tuple[int, int], ...]) -> Coder:
    return Coder(read_vocabulary(path) if path else _hpo(), _hpo())


@functools.cache
def _hpo() -> Vocabulary:
    return read_vocabulary(hpo_path())


def code_reactions(phrases: Iterable[str], vocabulary: str | PathLike[str] | None = None) -> list[Coded | None]:
    """For each phrase, such as "couldn't sleep", its `code`, `term` and `score`, or None if no term is near enough.

    `vocabulary` is MedDRA's folder, an OBO file, or a table with a `term` column and perhaps `code` and `synonyms`.
    The default is the Human Phenotype Ontology, with a few terms of our own.
    """
    if isinstance(phrases, str | bytes) or not isinstance(phrases, Iterable):
        raise InputError('Give a list of phrases, such as ["headache"].')
    # A table's empty cell is None or NaN.
    listed = ["" if phrase is None or phrase != phrase else phrase for phrase in phrases]
    if strays := [phrase for phrase in listed if not isinstance(phrase, str)]:
        raise InputError(f"Each phrase must be text, not {type(strays[0]).__name__}.")
    return open_coder(vocabulary).code(listed)
