"""Each step of the built-in model, scored against gold beside a trivial baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Any, Literal

import pandas as pd

from healthposts.data import corpus_status, load_corpus
from healthposts.data.splits import make_split
from healthposts.methods import Lexicon, ReactionFinder
from healthposts.methods.builtin import Event
from healthposts.methods.builtin.corpus import read_corpus
from healthposts.methods.builtin.events import ADR, ADVERSE, DRUG, SPAN_LABELS, STATUSES
from healthposts.methods.builtin.markup import COLUMN_DRUG, drug_numbers
from healthposts.posts import NO, YES, Post, Prediction, Span, plain_form
from healthposts.scores import Match, Score, score_labels, score_spans
from healthposts.scores.score import Tally
from healthposts.studies.your_posts.twimed_relations import read_tweets

Part = Literal["dev", "test"]
Row = dict[str, Any]
OWN_POSTS = "model-written"
SPAN_TARGETS: dict[Match, float | None] = {"overlap": 0.80, "token": None}


def evaluate(model: ReactionFinder, part: Part = "test", corpora: Sequence[str] = ("cadec", "twimed")) -> pd.DataFrame:
    """A row for each step, with its 95% interval. Of `corpora`, those that are not at hand are left out.

    "dev" is the development posts of a corpus's first fold, and "test" is all the rest. The last rows are for held-out
    posts of the model's own corpus, which alone marks every status, who and link.
    """
    steps = {"cadec": cadec_steps, "twimed": twimed_steps}
    at_hand = [name for name in corpora if corpus_status(name) == "at hand"]
    rows = [row for name in at_hand for row in steps[name](model, gold_posts(name, part))]
    return pd.DataFrame([*rows, *own_steps(model, read_corpus(part))])


def gold_posts(corpus: str, part: Part) -> list[Post]:
    posts = load_corpus(corpus)
    dev = {post.id for post in make_split(posts).folds[0].dev}
    return [post for post in posts if (post.id in dev) == (part == "dev")]


def cadec_steps(model: ReactionFinder, posts: list[Post]) -> Iterator[Row]:
    trivial = {"whole post": [Prediction(post.id, spans=(Span(ADR, ((0, len(post.text)),)),)) for post in posts]}
    trivial["lexicon"] = _lexicon(posts)
    for how, said in (("", model.predict(posts)), (", in context", in_context(model, posts))):
        yield _row(f"Detection{how}", "cadec", "F1", score_labels(posts, said), _trivial_detectors(posts), 0.85)
        for match, target in SPAN_TARGETS.items():
            baselines = {name: score_spans(posts, guesses, match, ADR) for name, guesses in trivial.items()}
            score = score_spans(posts, said, match, ADR)
            yield _row(f"Reaction spans{how}", "cadec", f"{match} F1", score, baselines, target)


def twimed_steps(model: ReactionFinder, posts: list[Post]) -> Iterator[Row]:
    yield _row("Detection", "twimed", "F1", score_labels(posts, model.predict(posts)), _trivial_detectors(posts), 0.72)

    tweets = read_tweets(posts)
    truth = [[relation.adverse for relation in tweet.relations if relation.event] for tweet in tweets]
    said = [
        [_is_harm(_event_at(relation.event, events)) for relation in tweet.relations if relation.event]
        for tweet, events in zip(tweets, model.events([tweet.post for tweet in tweets], given_spans=True), strict=True)
    ]
    baseline = {"always adverse": _f1(posts, truth, [[True] * len(each) for each in truth])}
    step = "Adverse against beneficial links, given the spans"
    yield _row(step, "twimed", "F1", _f1(posts, truth, said), baseline, 0.80) | {"n": sum(map(len, truth))}

    doubtful = [tweet.post for tweet in tweets if tweet.is_negated_or_speculative]
    yield _flagged("Negated or speculative tweets", "twimed", model, doubtful, 0.20)
    if about_reactions := [post for post in doubtful if post.label == YES]:
        yield _flagged("Those of them about an adverse reaction", "twimed", model, about_reactions, None)


def own_steps(model: ReactionFinder, posts: list[Post]) -> Iterator[Row]:
    yield _row("Detection", OWN_POSTS, "F1", score_labels(posts, model.predict(posts)), _trivial_detectors(posts))
    unreal = [post for post in posts if post.label == NO and {"NEGATED", "FEARED"} & {s.label for s in post.spans}]
    yield _flagged("Negated or feared posts", OWN_POSTS, model, unreal, 0.20)

    found = [
        [(post, span, _event_at(span, events)) for span in post.spans if span.label != DRUG]
        for post, events in zip(posts, model.events(posts, given_spans=True), strict=True)
    ]

    def accuracy(is_right: Callable[[Post, Span, Event], bool], asked: Callable[[Post, Span], bool]) -> Score:
        return _share(posts, [[is_right(*case) for case in cases if asked(*case[:2])] for cases in found])

    status = accuracy(lambda _, span, event: SPAN_LABELS[STATUSES.index(event.status)] == span.label, lambda *_: True)
    baseline = {"always adverse": accuracy(lambda _, span, __: span.label == ADR, lambda *_: True)}
    yield _row("Status, given the spans", OWN_POSTS, "accuracy", status, baseline) | {"n": status.total.gold}

    others = [[span.extra["who"] == "other" for _, span, _ in cases] for cases in found]
    who = _f1(posts, others, [[event.who == "other" for *_, event in cases] for cases in found])
    baseline = {"always another": _f1(posts, others, [[True] * len(each) for each in others])}
    yield _row("Had by another person, given the spans", OWN_POSTS, "F1", who, baseline) | {"n": status.total.gold}

    link = accuracy(lambda post, span, event: _names_its_drugs(post, span, event.drugs), _has_a_choice)
    nearest = accuracy(lambda post, span, _: _names_its_drugs(post, span, [_nearest_drug(post, span)]), _has_a_choice)
    step = "A reaction's drug among several, given the spans"
    yield _row(step, OWN_POSTS, "accuracy", link, {"nearest drug": nearest}) | {"n": link.total.gold}


def in_context(model: ReactionFinder, sentences: Sequence[Post]) -> list[Prediction]:
    """Read each of CADEC's reviews whole, with its drug as the column, and answer for each of its sentences."""
    reviews: dict[str, list[Post]] = {}
    for sentence in sentences:
        reviews.setdefault(str(sentence.group), []).append(sentence)
    whole = [
        Post(name, " ".join(each.text for each in parts), drug=name.partition(".")[0])
        for name, parts in reviews.items()
    ]
    answers = {}
    for parts, said in zip(reviews.values(), model.predict(whole), strict=True):
        for part, start in zip(parts, accumulate((len(each.text) + 1 for each in parts), initial=0), strict=False):
            cut = [(max(0, each.start - start), min(len(part.text), each.end - start)) for each in said.reactions]
            spans = tuple(Span(ADR, (place,)) for place in cut if place[0] < place[1])
            answers[part.id] = Prediction(part.id, YES if spans else NO, spans=spans)
    return [answers[sentence.id] for sentence in sentences]


def _lexicon(posts: Sequence[Post]) -> list[Prediction]:
    return [replace(said, label=YES if said.spans else NO) for said in _event_phrases().predict(posts)]


@cache
def _event_phrases() -> Lexicon:
    """Every phrase that the model's own corpus mostly marks as an event is taken for a reaction."""
    marked = [
        replace(post, spans=tuple(replace(span, label=ADR) for span in post.spans if span.label != DRUG))
        for post in read_corpus("train")
    ]
    return Lexicon().fit(marked, [])


def _trivial_detectors(posts: Sequence[Post]) -> dict[str, Score]:
    guesses = {"always Yes": [Prediction(post.id, YES) for post in posts], "lexicon": _lexicon(posts)}
    return {name: score_labels(posts, said) for name, said in guesses.items()}


def _flagged(step: str, corpus: str, model: ReactionFinder, posts: list[Post], target: float | None) -> Row:
    ours, lexicon = (_share(posts, [[each.label == YES] for each in said(posts)]) for said in (model.predict, _lexicon))
    return _row(step, corpus, "share flagged", ours, {"lexicon": lexicon}, target)


def _event_at(span: Span, events: Sequence[Event]) -> Event:
    return min(events, key=lambda event: abs(event.start - span.start) + abs(event.end - span.end))


def _is_harm(event: Event) -> bool:
    """TwiMed's relations say which way a drug acts, whether or not that happened."""
    chance = event.probabilities
    return chance[ADVERSE] + chance["negated"] + chance["feared"] + chance["general"] > 0.5


def _drug_names(post: Post) -> dict[str, str]:
    """The number of the drug that each name stands for."""
    names = {plain_form(span.text_in(post.text)): span.extra["drugs"] for span in post.spans if span.label == DRUG}
    return names | ({plain_form(post.drug): COLUMN_DRUG} if post.drug else {})


def _has_a_choice(post: Post, span: Span) -> bool:
    return span.label == ADR and len(set(_drug_names(post).values())) > 1


def _names_its_drugs(post: Post, span: Span, names: Sequence[str]) -> bool:
    return {_drug_names(post).get(plain_form(name)) for name in names} == set(drug_numbers(span))


def _nearest_drug(post: Post, span: Span) -> str:
    drugs = (each for each in post.spans if each.label == DRUG)
    return min(drugs, key=lambda drug: max(drug.start - span.end, span.start - drug.end)).text_in(post.text)


def _f1(posts: Sequence[Post], truth: Sequence[Sequence[bool]], said: Sequence[Sequence[bool]]) -> Score:
    """For several questions about each post."""
    tallies = []
    for gold, answers in zip(truth, said, strict=True):
        hits = sum(first and second for first, second in zip(gold, answers, strict=True))
        tallies.append(Tally(hits, sum(answers), hits, sum(gold)))
    return Score(posts, tallies)


def _share(posts: Sequence[Post], cases: Sequence[Sequence[bool]]) -> Score:
    """The share of cases that hold, which is here the precision, the recall and the F1 alike."""
    return Score(posts, [Tally(sum(each), len(each), sum(each), len(each)) for each in cases])


def _row(
    step: str, corpus: str, metric: str, score: Score, baselines: dict[str, Score], target: float | None = None
) -> Row:
    low, high = score.intervals()["f1" if "F1" in metric else "precision"]
    strongest = max(baselines, key=lambda name: baselines[name].f1)
    return {
        **{"step": step, "corpus": corpus, "metric": metric, "n": score.n},
        **{"estimate": score.f1, "low": low, "high": high},
        **{"baseline": strongest, "baseline_estimate": baselines[strongest].f1, "target": target},
    }
