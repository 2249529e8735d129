"""Why a labelled post has its label: in words made from its gold spans, or in a teacher model's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from healthposts.llm import Llm
from healthposts.posts import NO, YES, Post
from healthposts.prompting.classification import ClassificationTask
from healthposts.prompting.task import conclusion, reasoning_in

# Span types that name a complaint without blaming a drug for it.
OTHER_COMPLAINTS = ("SYMPTOM", "DISEASE", "FINDING")
# A small model that is taught long lists does not learn to end them.
MOST_QUOTES = 3
TEACHER_TOKENS = 256
TEACHER_CUE = (
    "The corpus labels this post {label}. Explain why in two or three sentences, and end with your own verdict."
)


def with_rationale(post: Post, rationale: str) -> Post:
    return replace(post, extra={**post.extra, "rationale": rationale})


# Model-written, as the bundled sample is.
TEACHER_EXAMPLES = (
    with_rationale(
        Post("1", "Week two on the new statin and my calves ache so much I take the lift.", YES),
        "The writer has aching calves. They began after starting a statin, which is not taken for that.",
    ),
    with_rationale(
        Post("2", "Migraine all afternoon, so I gave in and took a sumatriptan.", NO),
        "The only complaint is a migraine. It came first, and is the reason for taking the drug.",
    ),
    with_rationale(
        Post("3", "thanks prednisone, love being wide awake at 4am #blessed", YES),
        "The writer cannot sleep. The thanks are sarcastic, and put the blame on prednisone.",
    ),
    with_rationale(
        Post("4", "They warned me about nausea with metformin but so far nothing at all.", NO),
        "Nausea is named as a possible effect of metformin. The writer says that it has not happened.",
    ),
)


def from_spans(task: ClassificationTask, post: Post) -> Post:
    """The post with a rationale that first quotes its complaints, and then says whether a drug is blamed.

    A rationale that the post already has is kept. A Yes post without a marked reaction has nothing to quote.
    """
    if post.extra.get("rationale"):
        return post
    reactions = task.quotes(post, ["ADR"])[:MOST_QUOTES]
    if post.label == YES:
        found = f"It mentions {' and '.join(reactions)}." if reactions else "It mentions a complaint."
        return with_rationale(post, f"{found} The drug is blamed.")
    if complaints := task.quotes(post, OTHER_COMPLAINTS)[:MOST_QUOTES]:
        return with_rationale(post, f"It mentions {' and '.join(complaints)}. The drug is not blamed.")
    return with_rationale(post, "It mentions no side effect.")


def from_teacher(task: ClassificationTask, posts: Sequence[Post], teacher: Llm) -> tuple[list[Post], Counter[str]]:
    """The posts with the teacher's rationales, and how many were "kept", "contradicting" or "unusable".

    A post whose rationale is dropped stays, without one, so that every method still trains on the same posts.
    """
    replies = teacher.generate([teacher_prompt(task, post) for post in posts], TEACHER_TOKENS)
    explained, counts = [], Counter[str]()
    for post, reply in zip(posts, replies, strict=True):
        rationale, said = reasoning_in(reply.text), task.parse(post, reply).label
        usable = said and rationale and conclusion(reply.text)
        outcome = "unusable" if not usable else "kept" if said == post.label else "contradicting"
        counts[outcome] += 1
        explained.append(with_rationale(post, rationale) if outcome == "kept" else post)
    return explained, counts


def teacher_prompt(task: ClassificationTask, post: Post) -> list[dict[str, str]]:
    """The task's own reasoning prompt, with each post's label given away."""
    messages = task.prompt(post, TEACHER_EXAMPLES, reasoning=True)
    for message, shown in zip(messages[::2], [*TEACHER_EXAMPLES, post], strict=True):
        message["content"] += "\n" + TEACHER_CUE.format(label=shown.label)
    return messages
