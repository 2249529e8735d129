"""The model-written, model-labelled posts that the built-in model learns from."""

import zlib
from pathlib import Path
from typing import Literal

from healthposts.methods.builtin.markup import parse
from healthposts.posts import Post

FOLDER = Path(__file__).parent
Part = Literal["train", "dev", "test"]


def marked_lines(part: Part | None = None) -> dict[str, str]:
    """Each post in its markup, by its file and line number."""
    return {
        f"{path.stem}-{number}": line
        for path in sorted(FOLDER.glob("*.txt"))
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if line.strip() and part in (None, _part_of(line))
    }


def read_corpus(part: Part | None = None) -> list[Post]:
    """The posts of one part, or of all. The model never trains on "dev" or "test"."""
    return [parse(line, id) for id, line in marked_lines(part).items()]


def _part_of(line: str) -> Part:
    """By the line's own checksum, so that adding posts moves no other."""
    share = zlib.crc32(line.encode()) % 100
    return "test" if share < 6 else "dev" if share < 9 else "train"
