from collections import Counter
from itertools import combinations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from healthposts import InputError, Post
from healthposts.data.splits import link_posts, make_split, sample_posts


def numbered(count, **fields):
    return [Post(str(n), f"text {n}", "Yes" if n % 5 == 0 else "No", **fields) for n in range(count)]


@st.composite
def tangled_posts(draw):
    """Posts that share groups, authors and texts (up to case and spacing) at random."""
    some = st.none() | st.integers(0, 150).map(str)
    rows = draw(st.lists(st.tuples(st.integers(0, 200), st.booleans(), some, some), min_size=15, max_size=50))
    return [
        Post(str(n), f"TEXT  {text}" if n % 2 else f"text {text}", "Yes" if yes else "No", group=group, author=author)
        for n, (text, yes, group, author) in enumerate(rows)
    ]


@given(tangled_posts(), st.integers(0, 99))
def test_no_group_author_or_text_is_on_two_sides(posts, seed):
    assume(len(set(link_posts(posts))) >= 5)
    folds = make_split(posts, 5, seed).folds
    assert sorted(post.id for fold in folds for post in fold.test) == sorted(post.id for post in posts)
    for fold in folds:
        assert fold.train and fold.dev and fold.test
        assert len(fold.train) + len(fold.dev) + len(fold.test) == len(posts)
        for one, other in combinations((fold.train, fold.dev, fold.test), 2):
            for key in (lambda post: post.group, lambda post: post.author, lambda post: post.text.split()[1]):
                assert set(map(key, one)) & set(map(key, other)) <= {None}


def test_folds_are_three_one_one_and_stratified():
    for fold in make_split(numbered(500), 5).folds:
        assert [len(part) for part in (fold.train, fold.dev, fold.test)] == [300, 100, 100]
        assert Counter(post.label for post in fold.test) == {"Yes": 20, "No": 80}


def test_the_seed_decides_the_split():
    posts = numbered(100)
    assert make_split(posts, 5, seed=1) == make_split(posts, 5, seed=1) != make_split(posts, 5, seed=2)


def test_fewer_folds_are_the_first_of_five_so_their_fits_are_reused():
    posts = numbered(100)
    two = make_split(posts, 2)
    assert two.folds == make_split(posts, 5).folds[:2]
    assert (two.name, make_split(posts, 10).name) == ("grouped, 2 of 5 folds", "grouped 10-fold")


def test_posts_made_from_a_source_stay_with_it():
    sources = [Post(str(n), f"source {n}", "No", group=str(n)) for n in range(10)]
    copies = [Post(f"{n}+", f"paraphrase {n}", "No", group=str(n)) for n in range(10)]
    for fold in make_split(sources + copies, 2).folds:
        assert not {post.group for post in fold.train} & {post.group for post in fold.test}


def test_an_official_test_part_stays_whole_and_its_twins_leave_training():
    test = [Post("t1", "TEXT 3", "No", split="test"), Post("t2", "unseen", "Yes", split="test")]
    split = make_split(numbered(50, split="train") + test, folds=5)
    (fold,) = split.folds
    assert (split.name, fold.test) == ("official", test)
    assert fold.dev and {post.id for post in [*fold.train, *fold.dev]} == {str(n) for n in range(50)} - {"3"}


def test_a_post_outside_the_official_parts_is_named():
    with pytest.raises(InputError, match="Post stray"):
        make_split([*numbered(9, split="train"), Post("t", "t", split="test"), Post("stray", "s")])


def test_too_few_independent_groups_are_refused():
    with pytest.raises(InputError, match="only 1 independent groups"):
        make_split(numbered(50, author="one"))


@given(st.integers(1, 99), st.integers(0, 99))
def test_a_sample_keeps_the_label_mix_and_grows_by_adding(size, seed):
    posts = numbered(100)
    sample = sample_posts(posts, size, seed)
    assert len(sample) == size
    assert abs(sum(post.label == "Yes" for post in sample) - size / 5) <= 1
    assert set(sample) <= set(sample_posts(posts, size + 1, seed))


def test_narrowing_keeps_the_training_posts_and_says_that_it_is_a_subset():
    split = make_split(numbered(100), 5)
    narrow = split.with_test_sample(8, seed=0)
    (fold,) = narrow.folds
    assert (fold.train, len(fold.test), narrow.subset) == (split.folds[0].train, 8, "llm_posts")
    assert set(fold.test) <= set(split.folds[0].test)
    assert split.with_test_sample(None, seed=0) is split


def test_added_training_posts_never_leak_and_replace_their_twins():
    split = make_split(numbered(100), 5)
    added = [Post("new", "fresh text", "Yes"), Post("again", "TEXT 3", "Yes")]
    for before, after in zip(split.folds, split.with_training(added).folds, strict=True):
        held_out = "3" in {post.id for post in [*before.dev, *before.test]}
        assert (after.dev, after.test) == (before.dev, before.test)
        assert {post.id for post in after.train} & {"new", "again", "3"} == ({"new"} if held_out else {"new", "again"})


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from(["train", "dev", "test"])), max_size=40))
def test_an_official_split_leaves_no_author_on_two_sides_and_counts_what_it_drops(rows):
    posts = [Post(str(n), f"text {n}", "No", author=str(author), split=part) for n, (author, part) in enumerate(rows)]
    posts += [Post(part, part, "No", author=part, split=part) for part in ("train", "dev", "test")]
    split = make_split(posts)
    (fold,) = split.folds
    train, dev, test = ({post.author for post in part} for part in (fold.train, fold.dev, fold.test))
    assert not (train & dev or train & test or dev & test)
    assert fold.test == [post for post in posts if post.split == "test"]
    dropped = len(posts) - len(fold.train) - len(fold.dev) - len(fold.test)
    assert [note.split()[0] for note in split.notes] == [str(dropped)] * bool(dropped)


def test_an_official_split_of_one_author_is_refused():
    with pytest.raises(InputError, match="split_column"):
        make_split([Post(part, part, "No", author="ann", split=part) for part in ("train", "dev", "test")])


def test_an_official_split_keeps_the_rest_of_a_review_that_shares_a_stock_sentence():
    rows = [("None.", "a", "train"), ("rash", "a", "train"), ("itch", "b", "dev"), ("None.", "c", "test")]
    posts = [Post(str(n), text, "No", group=group, split=part) for n, (text, group, part) in enumerate(rows)]
    assert [post.text for post in make_split(posts).folds[0].train] == ["rash"]
