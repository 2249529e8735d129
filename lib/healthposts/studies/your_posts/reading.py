"""The file as a stream of posts, and the models' answers for them, a cached batch at a time."""

import hashlib
import random
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import cast

from healthposts.data import CATALOGUE, ReadOptions, load_corpus
from healthposts.data.formats import reader_for
from healthposts.data.post_builder import PostBuilder
from healthposts.data.reading import open_source
from healthposts.errors import InputError, InputWarning
from healthposts.experiment.notes import ReaderWarning, for_page
from healthposts.labelling.batches import Answer, batch_size, encode_batch, label_batch, stored_work
from healthposts.labelling.batching import batched
from healthposts.posts import Post
from healthposts.storage import fingerprint
from healthposts.studies.your_posts.models import Readers
from healthposts.studies.your_posts.params import YourPosts

_UNREAD = {"label_column": "", "spans_column": "", "split_column": "", "positive": None}


class PostStream:
    """The posts of `file`, whose own labels and spans play no part. After a pass, `notes` say what was read."""

    def __init__(self, params: YourPosts) -> None:
        if params.file in CATALOGUE and CATALOGUE[params.file].masked:
            raise InputError(f"The text of {params.file} is masked, so there is nothing to describe.")
        self._params = params
        self.notes: list[str] = []

    def __iter__(self) -> Iterator[Post]:
        most = self._params.max_posts
        if most is None or (total := sum(1 for _ in self._all())) <= most:
            yield from self._all()
            return
        chosen = set(random.Random(self._params.seed).sample(range(total), most))
        yield from (post for number, post in enumerate(self._all()) if number in chosen)
        self.notes.append(f"A random {most:,} of {total:,} posts are used.")

    def check(self) -> list[str]:
        """Read the file through, so that a fault in it stops the run before any model loads."""
        for _ in self:
            pass
        return self.notes

    def _all(self) -> Iterator[Post]:
        file, self.notes = self._params.file, []
        if file in CATALOGUE:
            yield from whole_reviews(load_corpus(file)) if file.startswith("cadec") else load_corpus(file)
            return
        source = open_source(file, cast(ReadOptions, {**self._params.read_options, **_UNREAD}))
        yield from (post for _, post in PostBuilder(source, reader_for(source.path)) if post)
        if not source.account.posts:
            raise source.error("none of its rows has any text. Check text_column=.")
        with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
            source.warn()
        warned = [ReaderWarning(warning.message) for warning in caught]
        self.notes = for_page([*source.account.lines(), *warned], self._params.quote_posts)


def whole_reviews(sentences: Sequence[Post]) -> list[Post]:
    """CADEC comes as sentences. A review's name, such as LIPITOR.12, gives its drug."""
    return [
        Post(review, " ".join(post.text for post in posts), drug=review.partition(".")[0])
        for review, posts in groupby(sentences, lambda post: str(post.group))
    ]


def labelled_batches(posts: PostStream, readers: Readers, file: str) -> Iterator[list[tuple[Post, Answer]]]:
    """Each finished batch stays in the cache, so a stopped run resumes and a new vocabulary labels nothing again."""
    with stored_work(fingerprint(["your_posts", file, readers.key])[:32], keep=True) as work:
        for some in batched(posts, lambda post: len(post.text), batch_size(readers.chain)):
            batch = encode_batch(some, readers.chain)
            if not work.is_finished(digest := hashlib.sha256(batch.encode()).hexdigest()):
                work.store(digest, label_batch(batch, readers.chain))
            answers = work.find(digest)
            assert answers
            yield list(zip(some, filter(None, answers.rows), strict=True))
