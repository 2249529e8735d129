"""Gope and Wang's matcher: the sub-phrase of a post that is nearest in spelling among those near in meaning."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from healthposts.posts import WORD, Post, Prediction, Span, plain_form
from healthposts.prompting.embeddings import Vectors
from healthposts.torch_support.hub import model_revision, quiet_transformers

MATCHER_MODEL = "distilbert/distilbert-base-uncased"
SIMILAR = "similar"
LONGEST_SUB_PHRASE = 12
# Sub-phrases are embedded nearest first, in these rounds, until one passes. The last round bounds the cost.
ROUNDS = (slice(0, 1), slice(1, 4), slice(4, 32))
BATCH, MOST_TOKENS = 64, 128

Offsets = tuple[int, int]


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

    def match(self, queries: Sequence[tuple[str, str]]) -> list[list[Offsets]]:
        """For each text and phrase, every place of the passing sub-phrase that is fewest edits away, if any."""
        phrases = [plain_form(phrase) for _, phrase in queries]
        waiting = {n: _nearest_spellings(text, phrases[n]) for n, (text, _) in enumerate(queries) if phrases[n]}
        found: dict[int, list[Offsets]] = {}
        vectors: dict[str, Vectors] = {}
        for ranks in ROUNDS:
            tried = [(n, *each) for n, nearest in waiting.items() if n not in found for each in nearest[ranks]]
            if new := sorted({words for n, spelling, _ in tried for words in (phrases[n], spelling)} - vectors.keys()):
                vectors.update(zip(new, self.embed(new), strict=True))
            for n, spelling, places in tried:
                if vectors[phrases[n]] @ vectors[spelling] > self.threshold:
                    found.setdefault(n, places)
        return [found.get(n, []) for n in range(len(queries))]

    def embed(self, phrases: Sequence[str]) -> Vectors:
        """A vector of length 1 for each phrase, read without its post."""
        import torch

        tokenizer, encoder = _load(self.model)
        order, means = np.argsort([len(phrase) for phrase in phrases]), []
        for start in range(0, len(order), BATCH):
            batch = [phrases[index] for index in order[start : start + BATCH].tolist()]
            options = {"truncation": True, "max_length": MOST_TOKENS, "return_special_tokens_mask": True}
            tokens = tokenizer(batch, padding=True, return_tensors="pt", **options).to(encoder.device)
            special = tokens.pop("special_tokens_mask")
            counted = tokens["attention_mask"] if self.special_tokens else 1 - special
            with torch.no_grad():
                sums = (encoder(**tokens).last_hidden_state * counted[..., None]).sum(dim=1)
            means.append(torch.nn.functional.normalize(sums).cpu().numpy())
        vectors: Vectors = np.concatenate(means)[np.argsort(order)]
        return vectors


@functools.lru_cache(maxsize=1)
def sub_phrases(text: str) -> dict[str, list[Offsets]]:
    """Each short run of words, without differences of case or spacing, and where it stands."""
    words = [word.span() for word in WORD.finditer(text) if any(map(str.isalnum, word[0]))]
    places = defaultdict(list)
    for index, (start, _) in enumerate(words):
        for _, end in words[index : index + LONGEST_SUB_PHRASE]:
            places[plain_form(text[start:end])].append((start, end))
    return dict(places)


def _nearest_spellings(text: str, phrase: str) -> list[tuple[str, list[Offsets]]]:
    """The sub-phrases that are fewest edits from the phrase, nearest first, and of equals the earliest."""
    places = sub_phrases(text)
    nearest = process.extract(phrase, list(places), scorer=Levenshtein.distance, limit=ROUNDS[-1].stop)
    return [(spelling, places[spelling]) for spelling, _, _ in nearest]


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
