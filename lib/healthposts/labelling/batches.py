"""A batch of rows is the unit of work: it is labelled whole, stored whole, and found again after a kill."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import date
from typing import Any, NamedTuple

from healthposts.data.span_cells import span_record
from healthposts.errors import InputError
from healthposts.labelling.chain import Labelled, finds_reactions, finds_spans, label_posts
from healthposts.methods import Method, Probe, ReactionFinder
from healthposts.methods.prompted import Prompted
from healthposts.posts import Post
from healthposts.storage import cache_folder, make_private

# Raise it when a batch's answers, or the way that they are stored, change.
WORK_FORMAT = 1


class Answer(NamedTuple):
    """A row's new cells. Its `reactions` are stored as the model found them, and coded when they are written."""

    label: str | None = None
    score: float | None = None
    sentence: str | None = None
    spans: list[dict[str, Any]] | None = None
    tidied_text: str | None = None
    error: str | None = None
    reactions: list[dict[str, Any]] | None = None
    reaction_terms: str | None = None
    drug_column: str | None = None


class Answers(NamedTuple):
    """A batch's results, with None for a row without text, and what each model spent on them."""

    rows: list[Answer | None]
    usage: list[dict[str, int]]


def batch_size(models: Sequence[Method]) -> int:
    """Large enough to be efficient, and small enough that a kill loses little. Both engines use the same."""
    if any(isinstance(model, Prompted | Probe) for model in models):
        return 128
    return 1_000 if any(model.pretrained for model in models) else 2_000


def encode_batch(posts: Sequence[Post | None], models: Sequence[Method]) -> str:
    """All that these models may see of the posts. Ids, authors and other columns stay behind."""
    seen = 3 if any(isinstance(model, ReactionFinder) for model in models) else 2
    return json.dumps([post and (post.text, post.date and post.date.isoformat(), post.drug)[:seen] for post in posts])


def label_batch(batch: str, models: Sequence[Method]) -> str:
    """From an encoded batch to its Answers as JSON."""
    rows = json.loads(batch)
    posts = [_decoded(str(number), *row) for number, row in enumerate(rows) if row]
    before = [Counter(model.usage()) for model in models]
    answers = (_answer(*pair, models) for pair in zip(posts, label_posts(posts, models), strict=True))
    usage = [dict(Counter(model.usage()) - spent) for model, spent in zip(models, before, strict=True)]
    return json.dumps(Answers([row and next(answers) for row in rows], usage))


def _decoded(name: str, text: str, day: str | None, drug: str | None = None) -> Post:
    return Post(name, text, date=date.fromisoformat(day) if day else None, drug=drug)


def _answer(post: Post, said: Labelled, models: Sequence[Method]) -> Answer:
    tagged = finds_spans(models)
    spans = [span_record(span) | {"text": span.text_in(post.text)} for span in said.spans] if tagged else None
    reactions = list(map(asdict, said.reactions)) if finds_reactions(models) else None
    text, column = post.text if tagged else None, post.drug if reactions else None
    return Answer(said.label, said.score, said.sentence, spans, text, said.error, reactions, drug_column=column)


class Work:
    """Finished batches, each under the hash of its posts, so that no answer can land beside another text."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def store(self, digest: str, answers: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO batches VALUES (?, ?)", (digest, answers))

    def find(self, digest: str) -> Answers | None:
        found = self._database.execute("SELECT answers FROM batches WHERE digest = ?", (digest,)).fetchone()
        if not found:
            return None
        rows, usage = json.loads(found[0])
        return Answers([row and Answer(*row) for row in rows], usage)

    def is_finished(self, digest: str) -> bool:
        """A post that failed may do better now. The replies that did arrive are in their own cache."""
        answers = self.find(digest)
        return answers is not None and not any(row and row.error for row in answers.rows)


@contextmanager
def stored_work(key: str, keep: bool = False) -> Iterator[Work]:
    """The work of one command, which no other process can open meanwhile. Unless kept, success deletes it."""
    path = make_private(cache_folder() / "labelling" / f"format{WORK_FORMAT}-{key}.sqlite")
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS batches (digest TEXT PRIMARY KEY, answers TEXT); COMMIT;"
            )
            yield Work(database)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", None) == "SQLITE_BUSY":
            raise InputError("Another process is labelling this file with these models. Wait for it.") from error
        raise InputError(f"The work in {path} cannot be used ({error}). Delete it to start afresh.") from error
    if not keep:
        path.unlink()
