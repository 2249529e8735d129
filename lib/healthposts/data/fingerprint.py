"""Telling whether two lists of posts are the same."""

from collections.abc import Sequence
from typing import Any

from healthposts.posts import Post, Span
from healthposts.storage import fingerprint


def posts_fingerprint(posts: Sequence[Post]) -> str:
    """A hash of all that a method can see in these posts. A file's drug column counts, as part of `extra`."""
    return fingerprint(
        [
            (post.id, post.text, post.label, post.group, post.date, dict(post.extra), list(map(_place, post.spans)))
            for post in posts
        ]
    )


def _place(span: Span) -> tuple[Any, ...]:
    return span.label, span.fragments
