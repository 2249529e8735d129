"""Where things are kept on disk, and how they are named and written."""

import hashlib
import json
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from healthposts.errors import InputError


def project_folder() -> Path:
    """The folder that holds notebooks/ and params/: the wheel's copy of them, or else the checkout."""
    packaged = Path(__file__).with_name("packaged")
    return packaged if packaged.is_dir() else Path(__file__).parents[2]


def data_folder() -> Path:
    """The folder of corpora, with a subfolder for each."""
    return Path(os.environ.get("HEALTHPOSTS_DATA") or user_cache_path("healthposts") / "data").expanduser()


def cache_path() -> Path:
    """Where the cache is, for those who only look."""
    return Path(os.environ.get("HEALTHPOSTS_CACHE") or user_cache_path("healthposts") / "cache").expanduser()


def cache_folder() -> Path:
    """The folder of cached replies and fits. They quote posts, so the folder is its owner's alone."""
    if is_shared(folder := cache_path()):
        raise InputError(
            f"The cache {folder} is shared between accounts. Set HEALTHPOSTS_CACHE to a folder of your own."
        )
    return make_private(folder, folder=True)


def make_private(path: Path, *, folder: bool = False) -> Path:
    """Close a file or folder to other accounts, first creating it empty if it is missing. Call it before writing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.mkdir(mode=0o700) if folder else path.touch(mode=0o600, exist_ok=False)
    mode = path.stat().st_mode
    if mode & 0o077:
        with suppress(PermissionError):  # A memory stick's file system has no permissions to set.
            path.chmod(mode & 0o700)
    return path


def is_shared(folder: Path) -> bool:
    """Whether a folder is another account's, or everybody's as /tmp is, and so not ours to close."""
    if os.name != "posix" or not folder.is_dir():
        return False
    status = folder.stat()
    return bool(status.st_mode & stat.S_ISVTX) or os.getuid() not in (0, status.st_uid)


@contextmanager
def locked(lock_file: Path, what: Path) -> Iterator[None]:
    """Be the only process that writes `what`. The system frees the lock of one that is killed."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock_file).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing {what}. Wait for it to end, or write somewhere else.") from None
    with held:
        yield


def fingerprint(value: Any) -> str:
    """The SHA-256 of a JSON-like value, the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private file to write, which takes the name `path` once it is whole: no reader, or kill, finds half of it."""
    # A fixed name would let two processes write one draft.
    draft = make_private(path.with_name(f".{path.name}.{uuid.uuid4().hex}"))
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_record(path: Path, format_number: int, record: dict[str, Any]) -> None:
    """Write a JSON object that opens with its format number."""
    numbered = {"format": format_number, **record}
    write_atomically(path, json.dumps(numbered, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_record(path: Path, format_number: int) -> dict[str, Any]:
    """Read what `write_record` wrote, unless a later release wrote it."""
    try:
        record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        found = int(record["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a healthposts file: {error}") from error
    if found > format_number:
        raise InputError(f"{path} has format {found}; this release reads up to {format_number}. Upgrade healthposts.")
    return record
