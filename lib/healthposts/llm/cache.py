"""Replies on disk, each under the hash of its request. Threads and processes can share the file."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import NamedTuple

from healthposts.llm.types import LlmError, Reply
from healthposts.storage import cache_folder, make_private

FORMAT = 1
LOCK_WAIT_SECONDS = 120
KEYS_PER_QUERY = 500

# SQLite polls for a lock, which is slow and unfair; threads of one process queue here instead.
_turn = threading.Lock()


class Revisions(NamedTuple):
    """The first and the latest weights that a server was seen to have behind one name."""

    first: str | None = None
    latest: str | None = None


class ReplyCache:
    """Uses a rollback journal, since a write-ahead log is unsafe in the network folders of a cluster."""

    def __init__(self) -> None:
        self.path = cache_folder() / "replies.sqlite"

    def find(self, keys: Iterable[str]) -> dict[str, Reply]:
        """The cached replies among `keys`. It also proves that the file can be written, before anything is paid for."""
        wanted = list(keys)
        rows: list[tuple[str, str]] = []
        with self._transaction() as database:
            for start in range(0, len(wanted), KEYS_PER_QUERY):
                some = wanted[start : start + KEYS_PER_QUERY]
                rows += database.execute(f"SELECT * FROM replies WHERE request IN ({','.join('?' * len(some))})", some)
        return {key: _decode(record) for key, record in rows}

    def store(self, key: str, reply: Reply) -> None:
        with self._transaction() as database:
            database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", (key, json.dumps(asdict(reply))))

    def forget(self, keys: Iterable[str]) -> None:
        with self._transaction() as database:
            database.executemany("DELETE FROM replies WHERE request = ?", ((key,) for key in keys))

    def revisions(self, model: str, seen: str | None = None) -> Revisions:
        """What is on record for a model, once the revision just `seen` is added."""
        with self._transaction() as database:
            database.execute("CREATE TABLE IF NOT EXISTS revisions (model TEXT PRIMARY KEY, first TEXT, latest TEXT)")
            if seen:
                database.execute("INSERT OR IGNORE INTO revisions VALUES (?, ?, ?)", (model, seen, seen))
                database.execute("UPDATE revisions SET latest = ? WHERE model = ?", (seen, model))
            found = database.execute("SELECT first, latest FROM revisions WHERE model = ?", (model,)).fetchone()
        return Revisions(*found or ())

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            # SQLite gives a new journal the permissions of its database.
            for file in (self.path, *self.path.parent.glob(f"{self.path.name}-journal")):
                make_private(file)
            with _turn, closing(sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS)) as database, database:
                # Making and deleting the journal would be most of the cost of storing a reply.
                database.execute("PRAGMA journal_mode = PERSIST")
                database.execute("BEGIN IMMEDIATE")
                self._check_format(database)
                yield database
        except (OSError, sqlite3.Error) as error:
            raise LlmError(
                f"The cached replies in {self.path} cannot be used ({error}). "
                "Free some space or move that file away, or set HEALTHPOSTS_CACHE to another folder."
            ) from error

    def _check_format(self, database: sqlite3.Connection) -> None:
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found == 0:
            database.execute("CREATE TABLE replies (request TEXT PRIMARY KEY, reply TEXT NOT NULL)")
            database.execute(f"PRAGMA user_version = {FORMAT}")
        elif found > FORMAT:
            raise LlmError(f"{self.path} has format {found}; this release reads up to {FORMAT}. Upgrade healthposts.")


def _decode(record: str) -> Reply:
    fields = json.loads(record)
    probabilities = fields.pop("probabilities")
    return Reply(**fields, probabilities=probabilities and tuple(probabilities))
