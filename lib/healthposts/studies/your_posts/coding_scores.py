"""Coding, scored against the SNOMED CT codes that CADEC's annotators gave its reactions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from pandas import DataFrame

from healthposts.coding import open_coder
from healthposts.coding.vocabulary import Vocabulary
from healthposts.data import load_corpus
from healthposts.data.corpora.cadec import read_coded_mentions
from healthposts.data.splits import make_split
from healthposts.posts import Post, plain_form
from healthposts.scores.score import Score, Tally
from healthposts.storage import data_folder

# Of the split whose first fold's development posts the coder's settings were chosen on.
SPLIT_SEED = 13


class Mention(NamedTuple):
    """`codes` are the HPO terms that are right for it. With none, HPO does not cover it."""

    review: str
    text: str
    codes: frozenset[str]


def gold_mentions(part: Literal["dev", "test"]) -> list[Mention]:
    """The reactions of the development reviews, or of all the others."""
    developed_on = {post.group for post in make_split(load_corpus("cadec"), 1, SPLIT_SEED).folds[0].dev}
    index = _index(open_coder().vocabulary)
    return [
        Mention(
            review, text, frozenset().union(*(index[f"snomedct_us:{c}"] | index[plain_form(n)] for c, n in concepts))
        )
        for review, text, concepts in read_coded_mentions(data_folder() / "cadec")
        if (review in developed_on) == (part == "dev")
    ]


def score_coding(part: Literal["dev", "test"] = "test") -> DataFrame:
    """A row for each measure, beside an exact look-up of HPO's names and synonyms. A missing code counts as wrong."""
    mentions, coder = gold_mentions(part), open_coder()
    index = _index(coder.vocabulary)
    ours = [{coded.code} if coded else set() for coded in coder.code([mention.text for mention in mentions])]
    looked_up = [set(sorted(index[plain_form(mention.text)])[:1]) for mention in mentions]
    # Each gives, from the right codes and the given one, whether a mention is a success and whether it counts.
    measures: dict[str, Callable[[frozenset[str], set[str]], tuple[object, object]]] = {
        "accuracy, where HPO covers the mention": lambda gold, given: (gold & given, gold),
        "precision, where HPO covers the mention": lambda gold, given: (gold & given, gold and given),
        "share given a code, where HPO does not": lambda gold, given: (given and not gold, not gold),
    }
    rows = []
    for metric, judge in measures.items():
        score, baseline = (
            _share(mentions, [judge(mention.codes, codes) for mention, codes in zip(mentions, given, strict=True)])
            for given in (ours, looked_up)
        )
        low, high = score.intervals()["recall"]
        measured = {"n": score.total.gold, "estimate": score.recall, "low": low, "high": high}
        rows.append({"step": "Coding", "corpus": "cadec", "metric": metric, **measured})
        rows[-1] |= {"baseline": "exact look-up", "baseline_value": baseline.recall}
    return DataFrame(rows)


def _share(mentions: Sequence[Mention], outcomes: Sequence[tuple[object, object]]) -> Score:
    """As a Score's recall, whose interval resamples reviews."""
    posts = [Post(str(at), str(at), group=mention.review) for at, mention in enumerate(mentions)]
    return Score(posts, [Tally(*(bool(success), bool(counts)) * 2) for success, counts in outcomes])


def _index(hpo: Vocabulary) -> defaultdict[str, set[str]]:
    index = defaultdict(set)
    for term in hpo.terms.values():
        for key in (term.name, *term.synonyms, *term.xrefs):
            index[plain_form(key)].add(term.code)
    return index
