"""Why a labelled post has its label: in words made from its gold spans, or in a teacher model's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from healthposts.llm import ModelSpec, Reply, open_llm
from healthposts.posts import NO, YES, Post, plain_form
from healthposts.prompting.classification import ClassificationTask
from healthposts.prompting.task import Task, conclusion, reasoning_in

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


def from_spans(task: Task, post: Post) -> Post:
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


class Explainer:
    """Gives posts their rationales: a person's from `written`, else the `teacher`'s, else one made from the spans.

    A teacher's rationale that ends on the other label, or on none, is dropped. Its post stays, so that every method
    still learns from the same posts.
    """

    def __init__(self, task: Task, teacher: ModelSpec | None = None, written: Sequence[Post] = ()) -> None:
        self._task = cast(ClassificationTask, task)
        self._teacher = teacher and open_llm(teacher)
        self._written = {plain_form(post.text): post for post in written}
        self._sources: dict[str, str] = {}
        self._posts: dict[str, Post] = {}

    @property
    def counts(self) -> dict[str, int]:
        """The distinct posts so far, by where the rationale came from."""
        return dict(Counter(self._sources.values()))

    @property
    def posts(self) -> list[Post]:
        """Those posts, each with the label that it was given."""
        return list(self._posts.values())

    def __call__(self, posts: Sequence[Post]) -> list[Post]:
        explained = list(map(self._as_written, posts))
        self._posts |= {post.text: post for post in explained}
        lacking = [at for at, post in enumerate(explained) if not post.extra.get("rationale")]
        self._sources |= {post.text: "written" if post.extra.get("rationale") else "spans" for post in explained}
        if self._teacher:
            prompts = [teacher_prompt(self._task, explained[at]) for at in lacking]
            for at, reply in zip(lacking, self._teacher.generate(prompts, TEACHER_TOKENS), strict=True):
                explained[at] = self._as_taught(explained[at], reply)
        return [from_spans(self._task, post) for post in explained]

    def _as_written(self, post: Post) -> Post:
        own = self._written.get(plain_form(post.text))
        if own is None:
            return post
        relabelled = replace(post, label=own.label or post.label)
        return with_rationale(relabelled, own.extra["rationale"]) if own.extra["rationale"] else relabelled

    def _as_taught(self, post: Post, reply: Reply) -> Post:
        rationale, said = reasoning_in(reply.text), self._task.parse(post, reply).label
        usable = said and rationale and conclusion(reply.text)
        source = "unusable" if not usable else "teacher" if said == post.label else "contradicting"
        self._sources[post.text] = source
        return with_rationale(post, rationale) if source == "teacher" else post


def teacher_prompt(task: Task, post: Post) -> list[dict[str, str]]:
    """The task's own reasoning prompt, with each post's label given away."""
    messages = task.prompt(post, TEACHER_EXAMPLES, reasoning=True)
    for message, shown in zip(messages[::2], [*TEACHER_EXAMPLES, post], strict=True):
        message["content"] += "\n" + TEACHER_CUE.format(label=shown.label)
    return messages
