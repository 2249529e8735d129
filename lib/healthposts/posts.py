"""The data model: a post, a span of its text, and what a method says about it."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from healthposts.errors import InputError

YES, NO = "Yes", "No"

# What taggers label and word-level scores count: a run of letters and digits with its accents, or one other mark.
WORD = re.compile(r"\w[\w\u0300-\u036f]*|\S")


@dataclass(frozen=True, slots=True)
class Span:
    """A labelled stretch of text. Offsets count code points and exclude the end.

    Several fragments make a discontinuous span, as "arm ... pain" in "arm and leg pain".
    `extra` holds notes that play no part in equality, such as who marked it or how it was matched.
    """

    label: str
    fragments: tuple[tuple[int, int], ...]
    extra: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        fragments = tuple(sorted((int(start), int(end)) for start, end in self.fragments))
        if not fragments or any(not 0 <= start < end for start, end in fragments):
            raise InputError(f"A span needs fragments with 0 <= start < end, not {self.fragments}.")
        object.__setattr__(self, "fragments", fragments)

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        return max(end for _, end in self.fragments)

    def text_in(self, text: str) -> str:
        """The words that the span covers, with a space between fragments."""
        return " ".join(text[start:end] for start, end in self.fragments)

    def shifted(self, by: int) -> Span:
        """The same span in a text that has `by` more characters before it."""
        return Span(self.label, tuple((start + by, end + by) for start, end in self.fragments), self.extra)

    def overlaps(self, other: Span) -> bool:
        """Whether the two share a character. The gap in a discontinuous span does not count."""
        return any(a < d and c < b for a, b in self.fragments for c, d in other.fragments)


@dataclass(frozen=True, slots=True)
class Post:
    """One text, with whatever is known about it.

    Posts that share a `group` (a source review, an article) or an `author` stay on one side of a split.
    `split` is the part that the corpus's makers put it in: "train", "dev" or "test".
    `drug` is what a review is about, where a column says so. A repost has its first author's text and name.
    Unless `spans_known`, an annotator rejected or skipped the post, and its lack of spans says nothing.
    """

    id: str
    text: str
    label: str | None = None
    spans: tuple[Span, ...] = ()
    group: str | None = None
    author: str | None = None
    date: datetime.date | None = None
    split: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)
    drug: str | None = None
    is_repost: bool = field(default=False, repr=False)
    spans_known: bool = field(default=True, repr=False)

    def __post_init__(self) -> None:
        if type(self.id) is not str or type(self.spans) is not tuple:
            object.__setattr__(self, "id", str(self.id))
            object.__setattr__(self, "spans", tuple(self.spans))
        for span in self.spans:
            if span.end > len(self.text):
                raise InputError(
                    f"Post {self.id}: its {span.label} span ends at {span.end}, past its {len(self.text)} characters."
                )


@dataclass(frozen=True, slots=True)
class Reaction:
    """An adverse reaction that a post reports as having happened, at `start` to `end` of its text.

    `drug` is the one that the writer blames, as the post or its drug column writes it, or None if neither names it.
    """

    text: str
    start: int
    end: int
    drug: str | None = None
    who: Literal["self", "other"] = "self"


@dataclass(frozen=True, slots=True)
class Prediction:
    """A method's answer for one post: a label or spans, or the error that stood in the way.

    With the labels Yes and No, `score` is the probability of Yes, so that posts can be ranked.
    With any others, it is the probability of `label`.
    `ungrounded` phrases were named by an LLM but are not in the post; `ungrounded_labels` has the type of each.
    `reactions` come from a method that links each reaction to its drug. One blamed on two drugs is listed for each.
    """

    id: str
    label: str | None = None
    score: float | None = None
    spans: tuple[Span, ...] = ()
    ungrounded: tuple[str, ...] = ()
    ungrounded_labels: tuple[str, ...] = ()
    reply: str | None = None
    error: str | None = None
    reactions: tuple[Reaction, ...] = ()


def plain_form(text: str) -> str:
    """The text without differences of case or spacing, for telling whether two strings are the same."""
    return " ".join(text.casefold().split())


def encodable(text: str) -> str:
    """Without any half of an emoji, as a cut-off export leaves it."""
    return text if text.isascii() else text.encode(errors="replace").decode()
