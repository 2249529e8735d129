"""Several taggers that vote on each word."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, PrivateAttr, model_validator

from healthposts.errors import InputError
from healthposts.methods.base import Method, require_dev
from healthposts.methods.integrity import read_saved, verify_saved
from healthposts.methods.labelling import softmax
from healthposts.methods.positives import PositivesTagger
from healthposts.methods.tagger import EncoderTagger, SentenceTagger
from healthposts.methods.tags import OUTSIDE, Offsets, best_tags, spans_of
from healthposts.posts import Post, Prediction
from healthposts.scores import Match, score_spans

# A CRF's scores for a word mean little without its transitions, and a refitted tagger has seen the development posts.
VOTERS: dict[str, type[EncoderTagger]] = {each.kind: each for each in (EncoderTagger, SentenceTagger, PositivesTagger)}
# Factors on the probability that a word lies outside every span. Of those that tie, the earliest is kept.
OUTSIDE_WEIGHTS = (1.0, 0.5, 2.0, 0.25, 4.0)

# For each post, the probability of each tag on each word.
Votes = list[dict[Offsets, NDArray[np.float64]]]


class Candidate(BaseModel):
    """A tagger's kind and settings. Give the tagger itself."""

    kind: str
    settings: dict[str, Any]

    @model_validator(mode="before")
    @classmethod
    def _from_tagger(cls, value: Any) -> Any:
        record = {"kind": value.kind, "settings": value.model_dump(mode="json")} if isinstance(value, Method) else value
        if isinstance(record, dict) and record.get("kind") not in VOTERS:
            raise ValueError(f"a committee takes {', '.join(each.__name__ for each in VOTERS.values())}")
        return record

    def tagger(self) -> EncoderTagger:
        return VOTERS[self.kind].model_validate(self.settings)


class Committee(Method):
    """Averages its members' probabilities. It takes them from `candidates`, best first, while development F1 rises.

    That F1 is by the rule `match`, and with `positives` on just the posts that hold a span. A candidate that a study
    has already fitted on the same posts is not trained again.
    """

    kind, version, finds_spans, has_int8 = "committee", 1, True, True

    candidates: dict[str, Candidate] = Field(min_length=1)
    match: Match = "exact"
    positives: bool = False

    _members: list[EncoderTagger] = PrivateAttr(default_factory=list)

    @property
    def pretrained(self) -> str:
        return " + ".join(dict.fromkeys(each.tagger().pretrained for each in self.candidates.values()))

    def use_int8(self) -> None:
        for member in self._members:
            member.use_int8()

    @property
    def base_models(self) -> list[str]:
        return [name for each in self.candidates.values() for name in each.tagger().base_models]

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"versions": [VOTERS[each.kind].version for each in self.candidates.values()]}

    def fit(self, train: Sequence[Post], dev: Sequence[Post]) -> Self:
        require_dev(dev)
        taggers = {name: _fitted(each.tagger(), train, dev) for name, each in self.candidates.items()}
        labels = next(iter(taggers.values())).details["labels"]
        if any(tagger.details["labels"] != labels for tagger in taggers.values()):
            raise InputError("The taggers of a committee must have learnt the same span types.")
        judged = [post for post in dev if post.spans or not self.positives] or dev
        votes = {name: _votes(tagger, judged) for name, tagger in taggers.items()}

        def f1(names: Sequence[str], outside: float = 1.0) -> float:
            return score_spans(judged, tally(judged, [votes[name] for name in names], labels, outside), self.match).f1

        chosen: list[str] = []
        steps: list[dict[str, Any]] = []
        while left := [name for name in votes if name not in chosen]:
            score, name = max(((f1([*chosen, name]), name) for name in left), key=lambda trial: trial[0])
            if steps and score <= steps[-1]["f1"]:
                break
            chosen.append(name)
            steps.append({"member": name, "f1": score})
        score, outside = max(((f1(chosen, weight), weight) for weight in OUTSIDE_WEIGHTS), key=lambda trial: trial[0])
        self._members = [taggers[name] for name in chosen]
        self._details = {
            "labels": labels,
            "sentences": any(member.details["sentences"] for member in self._members),
            "members": steps,
            "outside_weight": outside,
            # Only the exact F1 on all development posts can be set against other taggers'.
            "dev_f1" if self.match == "exact" and not self.positives else "chosen_f1": score,
        }
        return self

    def predict(self, posts: Sequence[Post]) -> list[Prediction]:
        labels, outside = self.details["labels"], self.details["outside_weight"]
        return tally(posts, [_votes(member, posts) for member in self._members], labels, outside) if posts else []

    def _save_state(self, folder: Path) -> None:
        for number, member in enumerate(self._members, 1):
            member.save(folder / f"member-{number}")

    def _load_state(self, folder: Path) -> None:
        self._members = [
            _restored(VOTERS[self.candidates[step["member"]].kind], folder / f"member-{number}")
            for number, step in enumerate(self.details["members"], 1)
        ]


def tally(posts: Sequence[Post], votes: Sequence[Votes], labels: Sequence[str], outside: float) -> list[Prediction]:
    """The spans that the summed votes make likeliest. A word that one tokenizer drops is decided by the others."""
    predictions = []
    for post, *ballots in zip(posts, *votes, strict=True):
        words = _words(ballots)
        sums = np.array([sum(each[word] for each in ballots if word in each) for word in words])
        sums = sums.reshape(len(words), 2 * len(labels) + 1)
        sums[:, OUTSIDE] *= outside
        predictions.append(Prediction(post.id, spans=spans_of(words, best_tags(np.log(sums + 1e-12)), labels)))
    return predictions


def _words(ballots: Sequence[Mapping[Offsets, object]]) -> list[Offsets]:
    """In order. Where the end of a sentence cuts a word in two, the whole word stands."""
    words: list[Offsets] = []
    for word in sorted({word for each in ballots for word in each}, key=lambda word: (word[0], -word[1])):
        if not words or word[0] >= words[-1][1]:
            words.append(word)
    return words


def _votes(tagger: EncoderTagger, posts: Sequence[Post]) -> Votes:
    return [dict(zip(words, softmax(logits), strict=True)) for words, logits in tagger.word_logits(posts)]


def _fitted(tagger: EncoderTagger, train: Sequence[Post], dev: Sequence[Post]) -> EncoderTagger:
    stored = tagger.fit_folder(train, dev) / "model"
    with suppress(InputError):  # It was never stored, or has been damaged since.
        verify_saved(stored)
        return _restored(type(tagger), stored)
    return tagger.fit(train, dev)


def _restored(kind: type[EncoderTagger], folder: Path) -> EncoderTagger:
    return kind.restore(folder, read_saved(folder))
