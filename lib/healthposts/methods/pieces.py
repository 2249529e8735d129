"""A post as an encoder's tokens, with the word that each belongs to."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from healthposts.methods.tags import Offsets, tags_of
from healthposts.posts import WORD, Post

UNSCORED = -100


class Pieces(NamedTuple):
    """A post's words, its token ids, and where among them each word begins."""

    words: list[Offsets]
    ids: list[int]
    first_token: list[int]

    def tags(self, post: Post, labels: Sequence[str]) -> list[int]:
        """For each token, its word's tag if it begins one, and otherwise `UNSCORED`."""
        of_token = dict(zip(self.first_token, tags_of(self.words, post.spans, labels), strict=True))
        return [of_token.get(token, UNSCORED) for token in range(len(self.ids))]


def pieces_of(posts: Sequence[Post], tokenize: Callable[[Sequence[str]], list[list[int]]]) -> list[Pieces]:
    # Words are tokenized one by one, so no tokenizer is trusted for offsets: some give none, some are off by one.
    found = [
        [(word.span(), _with_space(word.string, *word.span())) for word in WORD.finditer(post.text)] for post in posts
    ]
    spellings = list({spelling for words in found for _, spelling in words})
    ids_of = dict(zip(spellings, tokenize(spellings), strict=True))
    all_pieces = []
    for words in found:
        pieces = Pieces([], [], [])
        for offsets, spelling in words:
            # An invisible character can have no token, and so no tag.
            if ids_of[spelling]:
                pieces.words.append(offsets)
                pieces.first_token.append(len(pieces.ids))
                pieces.ids.extend(ids_of[spelling])
        all_pieces.append(pieces)
    return all_pieces


def _with_space(text: str, start: int, end: int) -> str:
    """The word, after a space if one precedes it: RoBERTa's tokens differ with and without."""
    return " " + text[start:end] if start == 0 or text[start - 1].isspace() else text[start:end]
