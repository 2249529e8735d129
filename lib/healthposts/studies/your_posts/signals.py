"""Drugs, reactions and their pairs, counted by author so that one prolific writer is one report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from healthposts.data.sentences import sentence_offsets
from healthposts.data.synonyms import term_form
from healthposts.posts import NO, Post, Span
from healthposts.scores.odds import OddsRatio, odds_ratio

DRUG = ("DRUG",)
REACTION = ("ADR", "EFFECT")

Author = tuple[str, str]
Pair = tuple[str, str]


class Signal(NamedTuple):
    """`authors` name the pair, of the `drug_authors` who name any reaction with the drug. `odds` needs enough."""

    drug: str
    reaction: str
    authors: int
    drug_authors: int
    odds: OddsRatio | None


def count_terms(posts: Sequence[Post], types: Sequence[str], synonyms: Mapping[str, str]) -> Counter[str]:
    """How many authors use each term of these span types."""
    used = {(who, _term(post, span, synonyms)) for who, post in _by_author(posts) for span in _of_type(post, types)}
    if set(DRUG) & set(types):
        flagged = ((who, post) for who, post in _by_author(posts) if post.label != NO)
        used |= {(who, drug) for who, post in flagged for drug in _reviewed(post, synonyms)}
    return Counter(sorted(term for _, term in used))


def pairs_by_author(posts: Sequence[Post], synonyms: Mapping[str, str]) -> dict[Author, set[Pair]]:
    """Each author's drugs and reactions that stand in one sentence. Where it names no drug, a review's own is meant."""
    pairs: dict[Author, set[Pair]] = defaultdict(set)
    for author, post in _by_author(posts):
        for start, end in sentence_offsets(post.text) if post.spans else ():
            drugs, reactions = (
                [_term(post, span, synonyms) for span in _of_type(post, types) if start <= span.start < end]
                for types in (DRUG, REACTION)
            )
            for pair in product(drugs or _reviewed(post, synonyms), reactions):
                pairs[author].add(pair)
    return dict(pairs)


def reporting_odds(pairs: Mapping[Author, set[Pair]], min_authors: int = 3) -> list[Signal]:
    """Each pair's odds among its drug's authors, against the reaction's odds among all other authors with a pair.

    Every author falls in one cell of a pair's table. The pairs that most authors name come first.
    """
    with_pair: dict[Pair, set[Author]] = defaultdict(set)
    with_drug: dict[str, set[Author]] = defaultdict(set)
    with_reaction: dict[str, set[Author]] = defaultdict(set)
    for author, named in pairs.items():
        for drug, reaction in named:
            for authors in (with_pair[drug, reaction], with_drug[drug], with_reaction[reaction]):
                authors.add(author)
    signals = []
    for (drug, reaction), authors in with_pair.items():
        exposed, odds = len(with_drug[drug]), None
        if min(len(authors), len(pairs) - exposed) >= min_authors:
            others = len(with_reaction[reaction] - with_drug[drug])
            odds = odds_ratio(len(authors), exposed - len(authors), others, len(pairs) - exposed - others)
        signals.append(Signal(drug, reaction, len(authors), exposed, odds))
    return sorted(signals, key=lambda signal: (-signal.authors, signal.drug, signal.reaction))


def _by_author(posts: Sequence[Post]) -> Iterator[tuple[Author, Post]]:
    """A post without an author is a reporter of its own, but its reposts are not."""
    reposted = {post.text for post in posts if post.is_repost}
    for post in posts:
        if post.author is not None:
            yield ("author", post.author), post
        else:
            yield ("text", post.text) if post.text in reposted else ("post", post.id), post


def _of_type(post: Post, types: Sequence[str]) -> list[Span]:
    return [span for span in post.spans if span.label.upper() in types]


def _term(post: Post, span: Span, synonyms: Mapping[str, str]) -> str:
    return _preferred(span.text_in(post.text), synonyms)


def _reviewed(post: Post, synonyms: Mapping[str, str]) -> list[str]:
    return [_preferred(post.drug, synonyms)] if post.drug else []


def _preferred(words: str, synonyms: Mapping[str, str]) -> str:
    term = term_form(words)
    return synonyms.get(term, term)
