"""What the models found in a file: gathered as it streams past, so that no post's text is kept without need."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from healthposts.coding import CodedReaction, Terminology
from healthposts.data import CATALOGUE
from healthposts.data.sentences import sentence_offsets
from healthposts.experiment import Study
from healthposts.experiment.progress import showing_progress
from healthposts.labelling.batches import Answer
from healthposts.labelling.chain import gives_labels
from healthposts.posts import Post, Reaction, Span, encodable, plain_form
from healthposts.report.quotes import FEWEST_UNQUOTED
from healthposts.scores.reporting import Signal, find_signals
from healthposts.studies.your_posts.models import DRUG, REACTION, Readers
from healthposts.studies.your_posts.params import YourPosts
from healthposts.studies.your_posts.reading import PostStream, labelled_batches
from healthposts.studies.your_posts.review import least_certain
from healthposts.studies.your_posts.tables import ReactionsFile, write_signals

QUOTES_PER_PAIR = 3
# A sentence can be a whole post without punctuation, so only this much on each side of a reaction is kept.
CONTEXT_CHARACTERS = 250
# Two people do not write the same text of this length. Sites list one review under a drug's brand and generic names.
COPIED_CHARACTERS = 60


class Quote(NamedTuple):
    """The sentence that reports a reaction, with the reaction and any drugs marked."""

    post: str
    sentence: str
    spans: tuple[Span, ...]


class Findings:
    """`posts` has each post's label, date and author, with a hash for its text. `unsure` are whole posts to review.

    `quotes` has the first few reporters' sentences for each drug and term, and `uncoded` counts phrases with no term.
    """

    def __init__(self, params: YourPosts, readers: Readers) -> None:
        self.params, self.readers = params, readers
        self.is_sample = params.file in CATALOGUE and CATALOGUE[params.file].sample
        self.may_quote = params.quote_posts or self.is_sample
        self.terminology = Terminology(params.vocabulary, params.synonyms)
        self.reactions_file = ReactionsFile(self.may_quote)
        self.posts: list[Post] = []
        self.unsure: list[Post] = []
        self.notes = list(readers.notes)
        self.codes: dict[str, str | None] = {}
        self.counts: Counter[str] = Counter()
        self.uncoded: Counter[str] = Counter()
        self.quotes: defaultdict[tuple[str, str], dict[str, Quote]] = defaultdict(dict)
        self._copyable: set[str] = set()
        self._reported: list[tuple[Post, str | None, str | None]] = []

    def add(self, batch: Sequence[tuple[Post, Answer]]) -> None:
        threshold = next(model.threshold for model in reversed(self.readers.chain) if gives_labels(model))
        posts = [_annotated(post, answer, threshold) for post, answer in batch]
        found = [
            pair_by_sentence(post) if answer.reactions is None else [Reaction(**each) for each in answer.reactions]
            for post, (_, answer) in zip(posts, batch, strict=True)
        ]
        columns = [None if answer.reactions is None else post.drug for post, answer in batch]
        for post, reactions in zip(posts, self.terminology.code(found, columns), strict=True):
            digest = hashlib.blake2b(encodable(plain_form(post.text)).encode(), digest_size=8).hexdigest()
            self.posts.append(kept := replace(post, text=digest, spans=(), extra={}))
            if post.is_repost or (reactions and len(post.text) >= COPIED_CHARACTERS):
                self._copyable.add(digest)
            for reaction, quote in zip(reactions, _quotes(post, reactions), strict=True):
                self._add_reaction(kept, reaction, quote)
        self.unsure = least_certain([*self.unsure, *posts], self.params.review_posts)

    def _add_reaction(self, post: Post, reaction: CodedReaction, quote: Quote) -> None:
        drug, term = reaction.drug, reaction.term
        self.reactions_file.add(post, reaction, quote.sentence)
        self._reported.append((post, drug, term))
        self.counts.update(reactions=1, coded=term is not None, linked=drug is not None)
        if term is None:
            self.uncoded[plain_form(reaction.text)] += 1
            return
        self.codes[term] = reaction.code
        if drug and self.may_quote and len(shown := self.quotes[drug, term]) < QUOTES_PER_PAIR:
            shown.setdefault(post.author or post.text, quote)

    def reports(self) -> Iterator[tuple[Hashable, str | None, str | None]]:
        """(reporter, drug, term). A post without an author is a reporter of its own, but its copies are not."""
        for post, drug, term in self._reported:
            # A row that is repeated, id and all, is read as id#2.
            anonymous = ("text", post.text) if post.text in self._copyable else (post.id.partition("#")[0], post.text)
            yield anonymous if post.author is None else ("author", post.author), drug, term

    def may_name(self, reporters: int) -> bool:
        """Without `quote_posts`, the page names only what many people report."""
        return self.may_quote or reporters >= FEWEST_UNQUOTED

    def unnamed_drugs(self) -> set[str]:
        """Without `quote_posts`, the rare names that no table knows. They may be a post's private words."""
        reporters = Counter(drug for _, drug in {(who, drug) for who, drug, _ in self.reports()} if drug)
        return {drug for drug, count in reporters.items() if not (self.may_name(count) or self.terminology.knows(drug))}

    @cached_property
    def signals(self) -> list[Signal]:
        return find_signals(((who, drug, term) for who, drug, term in self.reports() if drug), self.params.min_authors)


def describe(study: Study[YourPosts], readers: Readers) -> Findings:
    """Read the whole file. `study.finish` will then write reactions.csv and signals.csv."""
    findings, posts = Findings(study.params, readers), PostStream(study.params)
    batches = labelled_batches(posts, readers, study.params.file)
    while True:
        with showing_progress(f"reading: {len(findings.posts):,} posts so far"):
            if not (batch := next(batches, None)):
                break
            findings.add(batch)
    findings.notes += posts.notes
    unnamed = findings.unnamed_drugs()
    study.writers["reactions"] = lambda folder: findings.reactions_file.write(folder, unnamed)
    study.writers["signals"] = lambda folder: write_signals(folder, findings.signals, findings.codes, unnamed)
    return findings


def pair_by_sentence(post: Post) -> list[Reaction]:
    """A plain tagger links nothing, so a reaction goes to each drug in its sentence, or else to the drug column's."""
    reactions = []
    for start, end in sentence_offsets(post.text) if post.spans else ():
        inside = [span for span in post.spans if start <= span.start < end]
        drugs: list[str | None] = [span.text_in(post.text) for span in inside if span.label.upper() in DRUG]
        reactions += [
            Reaction(span.text_in(post.text), span.start, span.end, drug, "self")
            for span in inside
            if span.label.upper() in REACTION
            for drug in drugs or [post.drug]
        ]
    return reactions


def _annotated(post: Post, answer: Answer, threshold: float) -> Post:
    """With the models' label and spans. A post on which one failed has neither."""
    if answer.error:
        return replace(post, label=None, spans=(), extra={"score": None})
    spans = (
        Span(each["label"], each.get("fragments") or ((each["start"], each["end"]),)) for each in answer.spans or ()
    )
    return replace(post, label=answer.label, spans=tuple(spans), extra={"score": answer.score, "threshold": threshold})


def _quotes(post: Post, reactions: Sequence[CodedReaction]) -> Iterator[Quote]:
    sentences = sentence_offsets(post.text) if reactions else []
    for reaction in reactions:
        touched = [edge for pair in sentences if pair[0] < reaction.end and reaction.start < pair[1] for edge in pair]
        start = max(min([reaction.start, *touched]), reaction.start - CONTEXT_CHARACTERS)
        end = min(max([reaction.end, *touched]), reaction.end + CONTEXT_CHARACTERS)
        drugs = [span for span in post.spans if span.label.upper() in DRUG and start <= span.start < span.end <= end]
        marked = (*drugs, Span("ADR", ((reaction.start, reaction.end),)))
        yield Quote(post.id, post.text[start:end], tuple(span.shifted(-start) for span in marked))
