"""Grouped, stratified, seeded splits into training, development and test posts."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from healthposts.errors import InputError
from healthposts.posts import Post, plain_form

MIN_PARTS = 5


@dataclass(frozen=True)
class Fold:
    """Posts to learn from, posts to make choices on, and posts to be scored on."""

    train: Sequence[Post]
    dev: Sequence[Post]
    test: Sequence[Post]


@dataclass(frozen=True)
class Split:
    """The folds of one corpus. `name` says how they were made, and `subset` whether the test posts are only some.

    `pooled_with` names the other corpora that gave training posts. `notes` say what was left out.
    """

    name: str
    folds: Sequence[Fold]
    subset: str | None = None
    pooled_with: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def with_training(self, posts: Sequence[Post]) -> Split:
        """The same folds with more posts to train on, less any that is linked to a development or test post."""
        folds = []
        for fold in self.folds:
            added = unlinked(posts, [*fold.dev, *fold.test])
            folds.append(Fold([*_without_twins(fold.train, added), *added], fold.dev, fold.test))
        return replace(self, folds=folds)

    def with_test_sample(self, test_posts: int | None, seed: int) -> Split:
        """The first fold with at most this many test posts, for methods too slow or too dear for all of them."""
        first = self.folds[0]
        if test_posts is None or (len(self.folds) == 1 and len(first.test) <= test_posts):
            return self
        return Split(self.name, [Fold(first.train, first.dev, sample_posts(first.test, test_posts, seed))], "llm_posts")


Splits = Mapping[str, Split]
Change = Callable[[Sequence[Post]], Sequence[Post]]


def link_posts(posts: Sequence[Post]) -> list[int]:
    """For each post, the position of the first one tied to it by a group, an author or a text, even indirectly."""
    leader = list(range(len(posts)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    first_with: dict[tuple[str, str], int] = {}
    for index, post in enumerate(posts):
        for tie in _ties(post):
            if (first := first_with.setdefault(tie, index)) != index:
                earlier, later = sorted((find(first), find(index)))
                leader[later] = earlier
    return [find(index) for index in range(len(posts))]


def unlinked(posts: Sequence[Post], others: Sequence[Post]) -> list[Post]:
    """The posts that are not tied to any of the others."""
    links = link_posts([*others, *posts])[len(others) :]
    return [post for post, link in zip(posts, links, strict=True) if link >= len(others)]


def partition(posts: Sequence[Post], parts: int, seed: int) -> list[list[Post]]:
    """Deal the posts into parts of like size and label mix, keeping linked posts together."""
    links = link_posts(posts)
    groups: dict[int, Counter[str]] = defaultdict(Counter)
    for link, post in zip(links, posts, strict=True):
        groups[link][_stratum(post)] += 1
    if len(groups) < parts:
        raise InputError(
            f"{len(posts)} posts make only {len(groups)} independent groups, too few for {parts} parts. "
            "Posts that share a group, an author or a text count as one."
        )
    totals = Counter(map(_stratum, posts))
    filled: list[Counter[str]] = [Counter() for _ in range(parts)]
    order = random.Random(seed).sample(list(groups), len(groups))
    part_of: dict[int, int] = {}
    # Large groups go first, so that small ones can even out what they leave.
    for link in sorted(order, key=lambda link: -groups[link].total()):
        crowding = [
            (sum(count * part[kind] / totals[kind] for kind, count in groups[link].items()), part.total())
            for part in filled
        ]
        part_of[link] = crowding.index(min(crowding))
        filled[part_of[link]] += groups[link]
    return [[post for link, post in zip(links, posts, strict=True) if part_of[link] == part] for part in range(parts)]


def make_split(posts: Sequence[Post], folds: int = 1, seed: int = 0) -> Split:
    """Cut the posts into five parts (more for more folds) and rotate: one to test, one to develop, the rest to train.

    Fewer than five folds are the first few of those rotations. Posts that their makers split keep their parts, less
    those that would leak into a later part.
    """
    if any(post.split == "test" for post in posts) and any(post.split == "train" for post in posts):
        return _official_split(posts, seed)
    count = max(folds, MIN_PARTS)
    parts = partition(posts, count, seed)
    rotations = [parts[turn:] + parts[:turn] for turn in range(folds)]
    return Split(
        f"grouped {count}-fold" if folds == count else f"grouped, {folds} of {count} folds",
        [Fold([post for part in rest for post in part], dev, test) for test, dev, *rest in rotations],
    )


def sample_posts(posts: Sequence[Post], size: int | None, seed: int) -> list[Post]:
    """At most `size` posts with the label mix of the whole, in their order. A larger sample contains a smaller."""
    if size is None or size >= len(posts):
        return list(posts)
    totals = Counter(map(_stratum, posts))
    seen: Counter[str] = Counter()
    rank = {}
    for index in random.Random(seed).sample(range(len(posts)), len(posts)):
        kind = _stratum(posts[index])
        rank[index] = (seen[kind] + 0.5) / totals[kind]
        seen[kind] += 1
    return [posts[index] for index in sorted(sorted(rank, key=rank.__getitem__)[:size])]


def _stratum(post: Post) -> str:
    return post.label if post.label is not None else "+".join(sorted({span.label for span in post.spans}))


def _official_split(posts: Sequence[Post], seed: int) -> Split:
    if stray := next((post for post in posts if post.split not in ("train", "dev", "test")), None):
        raise InputError(f"Post {stray.id} has the split {stray.split!r}; every post needs train, dev or test.")
    train, dev, test = ([post for post in posts if post.split == name] for name in ("train", "dev", "test"))
    if not dev:
        dev, *rest = partition(train, MIN_PARTS, seed)
        train = [post for part in rest for post in part]
    # The test part stays whole, so that scores compare with published ones; what leaks into it leaves the others.
    dev = _sharing_nothing(dev, test)
    train = _sharing_nothing(train, [*dev, *test])
    if not (train and dev):
        raise InputError(
            f"Every {'development' if train else 'training'} post shares an author, a group or a text with a held-out "
            "one. To split by group instead, set read_options to {split_column: ''}."
        )
    left_out = len(posts) - len(train) - len(dev) - len(test)
    note = f"{left_out:,} posts share an author, a group or a text with a held-out post, and are left out."
    return Split("official", [Fold(train, dev, test)], notes=(note,) if left_out else ())


def _ties(post: Post) -> list[tuple[str, str]]:
    ties = {"group": post.group, "author": post.author, "text": plain_form(post.text)}
    return [(kind, value) for kind, value in ties.items() if value is not None]


def _sharing_nothing(posts: Sequence[Post], others: Sequence[Post]) -> list[Post]:
    """Unlike `unlinked`, this keeps the rest of a review that has only a stock sentence in common with another."""
    taken = {tie for post in others for tie in _ties(post)}
    return [post for post in posts if taken.isdisjoint(_ties(post))]


def _without_twins(posts: Sequence[Post], others: Sequence[Post]) -> list[Post]:
    taken = {plain_form(post.text) for post in others}
    return [post for post in posts if plain_form(post.text) not in taken]


def map_training(splits: Splits, train: Change, dev: Change = list) -> dict[str, Split]:
    """The same splits, with each fold's training and development posts put through a function. Tests stay."""
    return {
        name: replace(split, folds=[Fold(train(fold.train), dev(fold.dev), fold.test) for fold in split.folds])
        for name, split in splits.items()
    }
