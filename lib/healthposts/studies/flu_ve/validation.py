"""A sample of authors, stratified by predicted label, and what a person's labels for it say about the classifiers."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from healthposts.posts import Post
from healthposts.prompting import load_task
from healthposts.scores.effectiveness import NOT_ESTIMABLE, Effectiveness
from healthposts.studies.flu_ve.adjusted import mantel_haenszel, place
from healthposts.studies.flu_ve.cohort import Author, ByTask, Rules, day_of, result_of, status_on
from healthposts.studies.flu_ve.correction import Errors, corrected_effectiveness
from healthposts.studies.flu_ve.filters import TASKS, TEST, VACCINATION


class Entry(NamedTuple):
    """A post to validate. Its author was drawn from a `stratum` of `stratum_size` authors. `label` is the person's."""

    task: str
    post: Post
    stratum: str
    stratum_size: int
    label: str | None = None


class Validated(NamedTuple):
    """One task's sample. `authors` had all their posts labelled, and `unfinished` ones did not.

    `wrong` is the share of all posts whose label is wrong, weighted for the strata. It and `errors` are None
    until every stratum has a finished author.
    """

    authors: int
    unfinished: int
    wrong: float | None
    errors: Errors | None


def draw_sample(authors: Sequence[Author], size: int, seed: int) -> list[Entry]:
    """For each task, `size` of the authors who have posts for both, in equal numbers for each predicted label.

    An author's stratum is the first of the task's labels that any of their posts got. All their posts for the task
    are listed, since together they decide the author's cell. The order is random, so the top part is a sample too.
    """
    rng, entries = random.Random(seed), []
    for task in TASKS:
        order = [*load_task(task).labels, None]
        strata = defaultdict(list)
        for author in (author for author in authors if author.posts[VACCINATION]):
            strata[min(order.index(post.label) for post in author.posts[task])].append(author)
        # Numbered at random, so that the number does not tell the person what was predicted.
        numbers = rng.sample(range(1, len(strata) + 1), len(strata))
        drawn: list[tuple[Author, str, int]] = []
        smallest_first = sorted(strata.values(), key=len)
        shares = equal_shares(list(map(len, smallest_first)), size)
        for number, members, share in zip(numbers, smallest_first, shares, strict=True):
            drawn += [(each, f"{number} of {len(strata)}", len(members)) for each in rng.sample(members, share)]
        for author, stratum, total in rng.sample(drawn, len(drawn)):
            entries += [Entry(task, post, stratum, total) for post in sorted(author.posts[task], key=day_of)]
    return entries


def equal_shares(sizes: Sequence[int], total: int) -> list[int]:
    """How many of `total` to draw from each stratum. What a small one cannot give goes to the others."""
    shares = [0] * len(sizes)
    for done, at in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[at] = min(sizes[at], (total - sum(shares)) // (len(sizes) - done))
    return shares


def validation_only(truth: Sequence[Author], size: int, seed: int) -> Effectiveness:
    """The same labelling without a classifier: both true facts of `size` random authors who have posts for both."""
    eligible = [author for author in truth if author.posts[VACCINATION]]
    return mantel_haenszel(random.Random(seed).sample(eligible, min(size, len(eligible))))


def filled_from(entries: Sequence[Entry], truth: ByTask) -> list[Entry]:
    """The sample with the known labels of a simulation, in place of a person's."""
    labels = {(task, post.id): post.label for task, posts in truth.items() for post in posts}
    return [entry._replace(label=labels[entry.task, entry.post.id]) for entry in entries]


def validate(entries: Sequence[Entry], authors: Sequence[Author], rules: Rules) -> dict[str, Validated]:
    """Place each sampled author twice: by the classifier's labels for the listed posts, and by the person's."""
    by_name = {author.name: author for author in authors}
    rules = replace(rules, unknown="leave_out")
    return {task: _validated([each for each in entries if each.task == task], by_name, rules) for task in TASKS}


def corrected(authors: Sequence[Author], validated: dict[str, Validated], rules: Rules, seed: int) -> Effectiveness:
    """Effectiveness corrected for both classifiers' errors. Unknown vaccination is left out, whatever the rules."""
    vaccination, test = (validated[task].errors for task in TASKS)
    if vaccination is None or test is None:
        return NOT_ESTIMABLE
    rules = replace(rules, unknown="leave_out")
    placed = [author._replace(status=status_on(author.tested, author.posts[VACCINATION], rules)) for author in authors]
    return corrected_effectiveness(placed, vaccination, test, seed)


def _validated(entries: Sequence[Entry], authors: dict[str, Author], rules: Rules) -> Validated:
    listed = defaultdict(list)
    for entry in entries:
        if entry.post.author in authors:
            listed[entry.post.author].append(entry)
    finished = {name: own for name, own in listed.items() if all(entry.label for entry in own)}
    sizes = {entry.stratum: entry.stratum_size for entry in entries}
    checked = Counter(own[0].stratum for own in finished.values())
    if not sizes or len(checked) < len(sizes):
        return Validated(len(finished), len(listed) - len(finished), None, None)
    counts, strata, wrong, posts = np.zeros((len(sizes), 3, 3)), sorted(sizes), 0.0, 0.0
    for name, own in finished.items():
        author, task, stratum = authors[name], own[0].task, own[0].stratum
        predicted = {post.id: post for post in author.posts[task]}
        read = [predicted[entry.post.id] for entry in own]
        true = [replace(entry.post, label=entry.label) for entry in own]
        states = (
            result_of(each)[0] if task == TEST else status_on(author.tested, each, rules) for each in (read, true)
        )
        counts[strata.index(stratum), *map(place, states)] += 1
        weight = sizes[stratum] / checked[stratum]
        wrong += weight * sum(a.label != b.label for a, b in zip(read, true, strict=True))
        posts += weight * len(own)
    errors = Errors(counts, np.array([sizes[stratum] for stratum in strata], dtype=float))
    return Validated(len(finished), len(listed) - len(finished), wrong / posts, errors)
