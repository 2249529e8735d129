"""Coding, scored against the SNOMED CT codes that CADEC's annotators gave its reactions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pandas import DataFrame

from healthposts.coding import Terminology, open_coder
from healthposts.coding.vocabulary import Vocabulary
from healthposts.data import load_corpus
from healthposts.data.corpora.cadec import read_coded_mentions
from healthposts.data.splits import make_split
from healthposts.methods import Method
from healthposts.posts import Post, plain_form
from healthposts.scores.score import Score, Tally
from healthposts.storage import data_folder
from healthposts.studies.your_posts.evaluation import Part, gold_posts
from healthposts.studies.your_posts.reading import whole_reviews

# Of the split whose first fold's development posts the coder's settings were chosen on.
SPLIT_SEED = 13
# About as many as a review has.
USUAL_TERMS = 5


class Mention(NamedTuple):
    """`codes` are the HPO terms that are right for it. With none, HPO does not cover it."""

    review: str
    text: str
    codes: frozenset[str]


def gold_mentions(part: Part) -> list[Mention]:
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


def score_coding(part: Part = "test") -> DataFrame:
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
        rows.append(_row("Coding", metric, score) | {"baseline": "exact look-up", "baseline_estimate": baseline.recall})
    return DataFrame(rows)


def score_end_to_end(model: Method, part: Part = "test") -> DataFrame:
    """Of the HPO terms that the annotators gave each review, the share that the model and the coder find in it."""
    # Held out from both: the model was developed on another split than the coder.
    reviews = whole_reviews(gold_posts("cadec", part))
    names, said = {review.id for review in reviews}, model.predict(reviews)
    coded = Terminology().code([prediction.reactions for prediction in said])
    found = {(review.id, each.code) for review, own in zip(reviews, coded, strict=True) for each in own}
    mentions = [mention for mention in gold_mentions(part) if mention.codes and mention.review in names]
    distinct = list({(mention.review, mention.codes): mention for mention in mentions}.values())
    usual = Counter(code for mention in gold_mentions("dev") for code in sorted(mention.codes)).most_common(USUAL_TERMS)
    score = _share(distinct, [(any((each.review, code) in found for code in each.codes), True) for each in distinct])
    baseline = _share(distinct, [(each.codes & dict(usual).keys(), True) for each in distinct])
    row = _row("From a review to its terms", "recall, where HPO covers the mention", score)
    return DataFrame([row | {"baseline": f"the {USUAL_TERMS} commonest terms", "baseline_estimate": baseline.recall}])


def _row(step: str, metric: str, score: Score) -> dict[str, object]:
    low, high = score.intervals()["recall"]
    measured = {"n": score.total.gold, "estimate": score.recall, "low": low, "high": high}
    return {"step": step, "corpus": "cadec", "metric": metric, **measured}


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
