"""Invented authors whose vaccine has a known effectiveness, and the posts that they would write."""

import csv
import datetime
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files

from healthposts.posts import Post
from healthposts.studies.flu_ve.cohort import CURRENT, Rules
from healthposts.studies.flu_ve.filters import TASKS, TEST, VACCINATION, pick_out
from healthposts.studies.flu_ve.post_table import PostTable

SEASON = 2023
OPENING, DAYS = datetime.date(SEASON, 9, 1), 240
# Each age group's share of authors, chance of a shot, and log odds of testing positive. Age and month both confound.
AGE_GROUPS = {"18-49": (0.55, 0.4, 0.0), "50-64": (0.25, 0.6, -0.3), "65+": (0.2, 0.8, -0.6)}
PEAK_DAY, PEAK_WIDTH = 140, 50
# The chances of each kind of post. None depends on the test's result, so selective posting biases nothing here.
POSTS_RESULT, POSTS_SHOT, POSTS_REFUSAL, POSTS_PLAN, POSTS_ASIDE, CONTRADICTS = 0.85, 0.8, 0.6, 0.15, 0.15, 0.02
ASIDES = {
    VACCINATION: ("Previously-Vaccinated", "Other"),
    TEST: ("Previously-Positive", "Previously-Negative", "Other"),
    "": ("",),
}


def wordings() -> dict[tuple[str, str], list[str]]:
    """Model-written posts by task and label, none of which is in a training corpus. Those off topic have neither."""
    table = files("healthposts.data").joinpath("sample", "flu_wordings.csv").read_text(encoding="utf-8")
    texts = defaultdict(list)
    for row in csv.DictReader(table.splitlines()):
        texts[row["task"], row["label"]].append(row["text"])
    return dict(texts)


def simulate_cohort(authors: int, effectiveness: float, seed: int) -> PostTable:
    """A season's posts, with the covariate `age_group`. Within a day and an age group, the odds ratio is as given."""
    rng, texts = random.Random(seed), wordings()
    posts: list[Post] = []
    labels = {}
    for number in range(1, authors + 1):
        (age,) = rng.choices(list(AGE_GROUPS), [share for share, _, _ in AGE_GROUPS.values()])
        for day, task, label in dict.fromkeys(_events(age, effectiveness, rng)):
            text, date = rng.choice(texts[task, label]), OPENING + datetime.timedelta(day)
            posts.append(Post(str(len(posts)), text, author=f"author{number}", date=date, extra={"age_group": age}))
            labels[posts[-1].id, task] = label
    picked = pick_out(posts)
    truth = {task: [replace(p, label=labels.get((p.id, task), "Other")) for p in picked[task]] for task in TASKS}
    return PostTable("Simulated cohort", SEASON, posts, truth=truth, true_effectiveness=effectiveness)


def _events(age: str, effectiveness: float, rng: random.Random) -> Iterator[tuple[int, str, str]]:
    """The day, task and label of each of one author's posts."""
    _, uptake, log_odds = AGE_GROUPS[age]
    (vaccinated, unvaccinated), (positive, negative) = CURRENT[VACCINATION], CURRENT[TEST]
    tested = int(rng.triangular(30, DAYS, PEAK_DAY))
    shot = int(rng.triangular(0, 130, 40)) if rng.random() < uptake else None
    odds = math.exp(log_odds - 1.5 + 1.8 * math.exp(-(((tested - PEAK_DAY) / PEAK_WIDTH) ** 2)))
    if shot is not None and tested - shot >= Rules.protection_days:
        odds *= 1 - effectiveness
    if rng.random() < POSTS_RESULT:
        yield tested, TEST, positive if rng.random() < odds / (1 + odds) else negative
    if shot is None:
        if rng.random() < POSTS_REFUSAL:
            yield rng.randrange(120), VACCINATION, unvaccinated
    elif rng.random() < POSTS_SHOT:
        yield shot, VACCINATION, vaccinated
        if rng.random() < CONTRADICTS:
            yield rng.randrange(shot + 1, DAYS), VACCINATION, unvaccinated
    if rng.random() < POSTS_PLAN:
        yield rng.randrange(1 + (90 if shot is None else shot)), VACCINATION, "Possibly-Vaccinated"
    for task, labels in ASIDES.items():
        if rng.random() < POSTS_ASIDE:
            yield rng.randrange(DAYS), task, rng.choice(labels)
