import datetime
import random
from dataclasses import replace

import pytest

from healthposts import Post
from healthposts.prompting import load_task
from healthposts.studies.flu_ve.cohort import Rules, place_authors
from healthposts.studies.flu_ve.simulated_cohort import simulate_cohort


@pytest.fixture(scope="session")
def cohort():
    return simulate_cohort(1_500, 0.5, seed=0)


@pytest.fixture(scope="session")
def misread():
    """Give a cohort's posts with a share of their labels replaced by another of the five."""
    labels = {task: load_task(task).labels for task in ("flu_vaccine", "flu_test")}

    def with_errors(table, share, seed=0):
        rng = random.Random(seed)

        def read(task, post):
            others = [label for label in labels[task] if label != post.label]
            return replace(post, label=rng.choice(others)) if rng.random() < share else post

        return {task: [read(task, post) for post in posts] for task, posts in table.truth.items()}

    return with_errors


@pytest.fixture(scope="session")
def authors_of():
    """Give authors from (month, covariate, vaccinated, positive) rows."""

    def placed(rows):
        labelled = {"flu_vaccine": [], "flu_test": []}
        for number, (month, group, vaccinated, positive) in enumerate(rows):
            post = Post(number, "x", author=str(number), date=datetime.date(2023, 9, 1), extra={"group": str(group)})
            shot = "Currently-Vaccinated" if vaccinated else "Currently-Unvaccinated"
            result = "Currently-Positive" if positive else "Currently-Negative"
            labelled["flu_vaccine"].append(replace(post, label=shot))
            labelled["flu_test"].append(replace(post, label=result, date=datetime.date(2024, month, 1)))
        return place_authors(labelled, Rules())

    return placed
