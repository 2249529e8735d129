"""The training posts from which a flu prompt draws its examples, each with its reasoning."""

from collections.abc import Sequence
from dataclasses import replace

import yaml

from healthposts.data.splits import Split
from healthposts.posts import Post
from healthposts.prompting.definition import DEFINITIONS

FLU_DEFINITIONS = DEFINITIONS / "flu"


def with_rationales(split: Split, shots: int) -> Split:
    """The same folds, with only those training posts that are to serve as examples.

    Where `shots` posts of a label bring a rationale, they are its examples. Otherwise all of its posts are, and
    those without a rationale get the stock one for their label.
    """
    stock = yaml.safe_load((FLU_DEFINITIONS / "rationales.yaml").read_bytes())
    first = split.folds[0]
    is_test = any(str(post.label).endswith(("Positive", "Negative")) for post in (*first.train, *first.dev))
    columns = ("outcome_rationale", "season_rationale") if is_test else ("rationale",)

    def explained(post: Post) -> Post:
        parts = {column: _written(post, column) or stock[column][post.label] for column in columns}
        return replace(post, extra=parts | {"rationale": _written(post, "rationale") or " ".join(parts.values())})

    folds = [
        replace(fold, train=list(map(explained, _best_explained(fold.train, columns, shots)))) for fold in split.folds
    ]
    return replace(split, folds=folds)


def _best_explained(posts: Sequence[Post], columns: Sequence[str], shots: int) -> list[Post]:
    worked = {post.id: post.label for post in posts if any(_written(post, c) for c in ("rationale", *columns))}
    labels = list(worked.values())
    covered = {label for label in set(labels) if labels.count(label) >= shots}
    return [post for post in posts if post.id in worked or post.label not in covered]


def _written(post: Post, column: str) -> str:
    cell = post.extra.get(column)
    return cell.strip() if isinstance(cell, str) else ""
