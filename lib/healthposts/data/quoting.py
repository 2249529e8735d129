"""Whether some text repeats a post's own words."""

import re
from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup

from healthposts.posts import Post

# So many words in a row are a quotation. A shorter post is quoted if it stands whole, unless it is a stock phrase.
QUOTATION, STOCK_PHRASE = 8, 4
# A highlighted span is followed by the name of its type.
_SPAN_TYPE = re.compile(r"<small[^>]*><b>\w+( \w+)*</b></small>")

Words = tuple[str, ...]


def first_quoted(posts: Sequence[Post], texts: Iterable[str], ours: Iterable[str] = ()) -> Post | None:
    """The first post that the texts, plain or HTML, quote. Wording that is also in `ours` is no quotation."""
    readings = (form for text in texts for form in (text, Markup(_SPAN_TYPE.sub("", text)).striptags()))
    shown = _phrases(readings) - _phrases(ours)
    for post in posts:
        words = _words(post.text)
        if not shown.isdisjoint(_runs(words, min(len(words), QUOTATION))):
            return post
    return None


def _phrases(texts: Iterable[str]) -> set[Words]:
    lengths = range(STOCK_PHRASE + 1, QUOTATION + 1)
    return {run for words in map(_words, texts) for length in lengths for run in _runs(words, length)}


def _words(text: str) -> Words:
    """Numbers are left out, since a table of scores has any run of them."""
    return tuple(re.findall(r"[^\W\d_]+", text.casefold()))


def _runs(words: Words, length: int) -> Iterator[Words]:
    return (words[start : start + length] for start in range(len(words) - length + 1))
