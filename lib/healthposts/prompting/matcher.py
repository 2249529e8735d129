"""Gope and Wang's matcher: the sub-phrase of a post that is nearest in spelling among those near in meaning."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import batched
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from healthposts.posts import WORD, Post, Prediction, Span, plain_form
from healthposts.prompting.embeddings import Vectors
from healthposts.torch_support.hub import model_revision, quiet_transformers

MATCHER_MODEL = "distilbert/distilbert-base-uncased"
SIMILAR = "similar"
LONGEST_SUB_PHRASE, MOST_CANDIDATES = 12, 32
# To save time, candidates are embedded nearest first, in these rounds, until one passes.
ROUNDS = (slice(0, 1), slice(1, 4), slice(4, MOST_CANDIDATES))
BATCH, MOST_TOKENS = 64, 128

Offsets = tuple[int, int]


class Candidate(NamedTuple):
    """A sub-phrase of a post, its edit distance from the phrase that is looked for, and where it stands."""

    words: str
    edits: int
    places: list[Offsets]


class PhraseMatcher(BaseModel):
    """A sub-phrase passes if its cosine with the phrase is above `threshold`.

    A vector is the mean over tokens. `special_tokens` counts [CLS] and [SEP] in, as is usual; they are much the same
    in every phrase, so they raise every cosine.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = MATCHER_MODEL
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.8
    special_tokens: bool = True

    def ground(self, posts: Sequence[Post], predictions: Sequence[Prediction]) -> list[Prediction]:
        """The predictions, with each ungrounded phrase that matches turned into spans. Earlier spans never change."""
        pairs = list(zip(posts, predictions, strict=True))
        matches = iter(self.match([(post.text, phrase) for post, each in pairs for phrase in each.ungrounded]))
        return [_with_matches(each, [next(matches) for _ in each.ungrounded]) for _, each in pairs]

    def choose(self, phrase: str, nearest: Sequence[Candidate], vectors: Mapping[str, Vectors]) -> Candidate | None:
        """Of the candidates that are close enough in meaning, the one that is closest in spelling."""
        passing = [each for each in nearest if cosine(vectors[phrase], vectors[each.words]) > self.threshold]
        return min(passing, key=lambda each: each.edits, default=None)

    def match(self, queries: Sequence[tuple[str, str]]) -> list[list[Offsets]]:
        """For each text and phrase, every place of the sub-phrase that `choose` takes, if any."""
        phrases = [plain_form(phrase) for _, phrase in queries]
        waiting = {n: candidates(text, phrases[n]) for n, (text, _) in enumerate(queries) if phrases[n]}
        found: dict[int, list[Offsets]] = {}
        vectors: dict[str, Vectors] = {}
        for ranks in ROUNDS:
            tried = {n: nearest[ranks] for n, nearest in waiting.items() if n not in found}
            needed = {words for n in tried for each in tried[n] for words in (phrases[n], each.words)}
            if new := sorted(needed - vectors.keys()):
                vectors.update(zip(new, self.embed(new), strict=True))
            found |= {n: chosen.places for n in tried if (chosen := self.choose(phrases[n], tried[n], vectors))}
        return [found.get(n, []) for n in range(len(queries))]

    def embed(self, phrases: Sequence[str]) -> Vectors:
        """As `embed_batch`, for any number of phrases. Those of like length go together, which saves padding."""
        order = np.argsort([len(phrase) for phrase in phrases])
        batches = batched((phrases[index] for index in order.tolist()), BATCH, strict=False)
        vectors: Vectors = np.concatenate([self.embed_batch(list(batch)) for batch in batches])[np.argsort(order)]
        return vectors

    def embed_batch(self, phrases: list[str]) -> Vectors:
        """For each phrase, read without its post, the mean of its tokens' vectors, scaled to length 1."""
        import torch

        tokenizer, encoder = _load(self.model)
        options = {"padding": True, "truncation": True, "max_length": MOST_TOKENS, "return_tensors": "pt"}
        tokens = tokenizer(phrases, return_special_tokens_mask=True, **options).to(encoder.device)
        special = tokens.pop("special_tokens_mask")
        counted = tokens["attention_mask"] if self.special_tokens else 1 - special
        with torch.no_grad():
            states = encoder(**tokens).last_hidden_state  # phrases, tokens, dimensions
        return torch.nn.functional.normalize((states * counted[..., None]).sum(dim=1)).cpu().numpy()


def cosine(first: Vectors, second: Vectors) -> float:
    """The cosine similarity of two vectors of length 1 is their dot product."""
    return float(first @ second)


@functools.lru_cache(maxsize=1)
def sub_phrases(text: str) -> dict[str, list[Offsets]]:
    """Each short run of words, without differences of case or spacing, and where it stands."""
    words = [word.span() for word in WORD.finditer(text) if any(map(str.isalnum, word[0]))]
    places = defaultdict(list)
    for index, (start, _) in enumerate(words):
        for _, end in words[index : index + LONGEST_SUB_PHRASE]:
            places[plain_form(text[start:end])].append((start, end))
    return dict(places)


def candidates(text: str, phrase: str) -> list[Candidate]:
    """The sub-phrases that are fewest edits from the phrase: nearest first, and of equals the earliest."""
    places = sub_phrases(text)
    nearest = process.extract(phrase, list(places), scorer=Levenshtein.distance, limit=MOST_CANDIDATES)
    return [Candidate(words, int(edits), places[words]) for words, edits, _ in nearest]


def _with_matches(prediction: Prediction, matches: Sequence[Sequence[Offsets]]) -> Prediction:
    spans, left = list(prediction.spans), []
    for phrase, label, places in zip(prediction.ungrounded, prediction.ungrounded_labels, matches, strict=True):
        if not places:
            left.append((phrase, label))
        for span in (Span(label, (place,), {"match": SIMILAR}) for place in places):
            if not any(other.label == label and other.overlaps(span) for other in spans):
                spans.append(span)
    return replace(
        prediction,
        spans=tuple(sorted(spans, key=lambda span: span.fragments)),
        ungrounded=tuple(phrase for phrase, _ in left),
        ungrounded_labels=tuple(label for _, label in left),
    )


@functools.lru_cache(maxsize=1)
def _load(model: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    from healthposts.torch_support.device import best_device
    from healthposts.torch_support.linear import speed_up_linear_layers

    revision = model_revision(model)
    with quiet_transformers():
        tokenizer = AutoTokenizer.from_pretrained(model, revision=revision, split_special_tokens=True)
        encoder = AutoModel.from_pretrained(model, revision=revision, dtype=torch.float32).to(best_device()).eval()
    speed_up_linear_layers(encoder)
    return tokenizer, encoder
