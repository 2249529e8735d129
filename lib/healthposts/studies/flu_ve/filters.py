"""Keywords and patterns that pick out the posts worth a classifier's time."""

import re
from collections.abc import Sequence

from healthposts.posts import Post

VACCINATION, TEST = "flu_vaccine", "flu_test"
TASKS = (VACCINATION, TEST)

# Also inside #flushot and #FightFlu, but not in "fluid" or "influence".
_FLU = r"(?:flu(?=\b|_|shot|jab|vax|vacc|mist|test|swab|zone)|influenza)"
_WORDS = {
    VACCINATION: r"(?:shot|jab|vacc?in|vax|immuni[sz]|inoculat|inject|\bmist|flumist|fluzone|nasal spray)",
    TEST: r"(?:(?:\b|(?<=flu))(?:test|swab)|diagnos|positive|negative|\b(?:pos|neg|pcr)\b|confirm|detected|ruled out)",
}
NEAR = 80

KEYWORD = re.compile(_FLU, re.IGNORECASE)
PATTERNS = {
    task: re.compile(rf"(?={_FLU}).{{0,{NEAR}}}{words}|{words}.{{0,{NEAR}}}{_FLU}", re.IGNORECASE | re.DOTALL)
    for task, words in _WORDS.items()
}
_RETWEET = re.compile(r"\s*RT @\w")


def has_keyword(post: Post) -> bool:
    """Whether a post names flu in its author's own words, which a retweet does not."""
    return bool(KEYWORD.search(post.text)) and not _RETWEET.match(post.text)


def concerns(post: Post, task: str) -> bool:
    """Whether flu also stands near a word for a shot, or near one for a test."""
    return has_keyword(post) and bool(PATTERNS[task].search(post.text))


def pick_out(posts: Sequence[Post]) -> dict[str, list[Post]]:
    """The posts for each task's classifier. One post can go to both."""
    return {task: [post for post in posts if concerns(post, task)] for task in TASKS}
