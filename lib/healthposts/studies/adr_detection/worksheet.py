"""The few posts that a chain-of-thought prompt shows, written out for a person to explain, and read back."""

from collections.abc import Iterable
from pathlib import Path

from healthposts.errors import InputError
from healthposts.experiment.datasets import read_with_notes
from healthposts.labelling.sheets import write_sheet
from healthposts.posts import NO, YES, Post
from healthposts.prompting.rationales import with_rationale
from healthposts.storage import fingerprint


def write_worksheet(folder: Path, chosen: Iterable[Post]) -> Path | None:
    """Write these posts, each once, with an empty `rationale` column."""
    posts = {post.text: post for post in chosen}
    rows = [(post.id, post.text, post.label or "", "") for post in posts.values()]
    path = folder / f"worksheet-{fingerprint(sorted(posts))[:8]}.csv"
    return write_sheet(path, ("id", "text", "label", "rationale"), rows) if rows else None


def read_worksheet(path: str | None) -> list[Post]:
    """Its posts, each with the label and rationale that it was given. Either may be blank."""
    if not path:
        return []
    posts, _ = read_with_notes(path, {})
    filled = []
    for post in posts:
        cells = {name.strip().casefold(): cell for name, cell in post.extra.items()}
        if post.label not in (YES, NO, None):
            raise InputError(f"{path}: post {post.id} has the label {post.label!r}. Write Yes or No.")
        filled.append(with_rationale(post, str(cells.get("rationale") or "").strip()))
    if not any(post.extra["rationale"] for post in filled):
        raise InputError(f"{path} has nothing in a column called rationale. Fill that in, and save the file.")
    return filled
