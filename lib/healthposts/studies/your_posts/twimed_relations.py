"""TwiMed's drugs, events and relations, which the catalogue's reader leaves out."""

import re
from dataclasses import dataclass, replace

from healthposts.data import CATALOGUE
from healthposts.data.corpus import find_files
from healthposts.methods.builtin.events import DRUG
from healthposts.posts import Post, Span

_ENTITY = re.compile(r"^(T\d+)\t(\S+) (\d+) [^\t]*\t(.*\S)", re.MULTILINE)
_RELATION = re.compile(r"^R\d+\s+(Outcome-negative|Benefit) Arg1:(T\d+) Arg2:(T\d+)", re.MULTILINE)
_NOT_ASSERTED = re.compile(r"^A\d+\s+(?:Polarity (T\d+)|Modality (T\d+) (?:Hedged|Hypothetical))", re.MULTILINE)


@dataclass(frozen=True)
class Relation:
    """`event` is None if its words are not in the tweet. It is `asserted` unless negated, hedged or hypothetical."""

    event: Span | None
    adverse: bool
    asserted: bool


@dataclass(frozen=True)
class Tweet:
    """A post with its DRUG and EVENT spans, and the relations between them."""

    post: Post
    relations: list[Relation]
    has_unasserted_event: bool

    @property
    def is_negated_or_speculative(self) -> bool:
        """Whether it denies or only supposes an event or its drug, and asserts no adverse reaction besides."""
        doubts = self.has_unasserted_event or not all(relation.asserted for relation in self.relations)
        return doubts and not any(relation.adverse and relation.asserted for relation in self.relations)


def read_tweets(posts: list[Post]) -> list[Tweet]:
    """The annotations of these posts of `twimed`."""
    files = find_files(CATALOGUE["twimed"].folder, "*.ann")
    paths = {path.stem: path for path in files if path.with_suffix(".txt").is_file()}
    paths |= {path.stem: path for path in files if path.parent.match("gold_conflated/twitter")}
    return [annotated(post, paths[post.id].read_text(encoding="utf-8", errors="replace")) for post in posts]


def annotated(post: Post, standoff: str) -> Tweet:
    unasserted = {negated or supposed for negated, supposed in _NOT_ASSERTED.findall(standoff)}
    spans, events = {}, set()
    for name, kind, offset, words in _ENTITY.findall(standoff):
        if kind != "Drug":
            events.add(name)
        # The offsets refer to preprocessed text, so the nearest occurrence of the words is taken.
        places = [hit.span() for hit in re.finditer(re.escape(words), post.text, re.IGNORECASE)]
        if places:
            _, place = min((abs(place[0] - int(offset)), place) for place in places)
            spans[name] = Span(DRUG if kind == "Drug" else "EVENT", (place,))
    relations = [
        Relation(spans.get(event), kind == "Outcome-negative", unasserted.isdisjoint(pair))
        for kind, *pair in _RELATION.findall(standoff)
        for event in events.intersection(pair)
    ]
    return Tweet(replace(post, spans=tuple(spans.values())), relations, bool(events & unasserted))
