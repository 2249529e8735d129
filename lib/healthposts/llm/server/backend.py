"""`generate` and `choose` on a server."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from healthposts.llm.answers import NO_LABEL, declines, final_answer, opens_with_label, parse_label
from healthposts.llm.server.completion import Completion
from healthposts.llm.server.dialect import Question
from healthposts.llm.server.faults import Fault
from healthposts.llm.server.logprobs import label_probabilities, letters
from healthposts.llm.server.revision import served_revisions
from healthposts.llm.server.workers import run_jobs
from healthposts.llm.spec import ModelSpec
from healthposts.llm.types import Conversation, Keep, Reply

if TYPE_CHECKING:
    from healthposts.llm.server.session import Session

# Room for a lead-in such as "The answer is", besides the label.
LEAD_IN_TOKENS = 16


class ServerBackend:
    """Replies go to `keep` on the thread that received them, so Ctrl-C cannot come between a reply and its storing."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec

    def identity(self, *, sending: bool = False) -> dict[str, Any]:
        # Masking shows in the messages themselves.
        identity = {name: value for name, value in self._spec.identity().items() if name != "masked"}
        # The first revision goes unnamed, so replies that were stored before any was known count as its own.
        first, latest = served_revisions(self._spec, sending=sending)
        return identity if latest == first else identity | {"revision": latest}

    def generate(
        self,
        conversations: Sequence[Conversation],
        max_new_tokens: int,
        seeds: Sequence[int],
        stop: Sequence[str],
        keep: Keep,
    ) -> None:
        pairs = zip(conversations, seeds, strict=True)
        questions = [Question(conversation, max_new_tokens, seed, stop) for conversation, seed in pairs]
        self._ask(questions, lambda completion: final_answer(completion.reply(), stop), keep)

    def choose(self, conversations: Sequence[Conversation], labels: Sequence[str], keep: Keep) -> None:
        """One short reply serves both ways of choosing: by its logprobs, or else by its text."""
        cap = LEAD_IN_TOKENS + max(len(label.encode()) for label in labels) // 2
        questions = [Question(conversation, cap, seed=0, logprobs=True) for conversation in conversations]
        self._ask(questions, lambda completion: _choice(completion, labels), keep)

    @cached_property
    def _session(self) -> Session:
        """Made for the first request, so that cached replies need no key."""
        from healthposts.llm.server.session import Session

        return Session(self._spec)

    def _ask(self, questions: Sequence[Question], read: Callable[[Completion], Reply], keep: Keep) -> None:
        session = self._session

        def answer(position: int, halt: threading.Event) -> None:
            result = session.complete(questions[position], halt)
            keep(position, Reply(error=str(result)) if isinstance(result, Fault) else read(result))

        # A bad key or a refused field then costs one request, not one for each thread.
        concurrency = self._spec.concurrency or self._spec.provider.concurrency
        run_jobs(answer, len(questions), concurrency, first_alone=not session.answered)


def _choice(completion: Completion, labels: Sequence[str]) -> Reply:
    reply = final_answer(completion.reply())
    if reply.error:
        return reply
    label, said = parse_label(reply.text, labels), _names_label(reply.text, labels)
    # Logprobs speak of the reply's opening, which is no verdict if it is thinking or if the label comes later.
    opens_with_verdict = not completion.thought and letters(reply.text).startswith(letters(label or ""))
    usable = opens_with_verdict and (said or not declines(reply.text))
    probabilities = label_probabilities(completion.tokens, labels, said=said) if usable else None
    if probabilities is None and label is not None:
        probabilities = tuple(float(each == label) for each in labels)
    if probabilities is None:
        return replace(reply, error=NO_LABEL)
    # Text that names no label is not the answer, and is not kept as one.
    return replace(reply, probabilities=probabilities, text=reply.text if said else "")


def reread_choice(reply: Reply, labels: Sequence[str]) -> Reply:
    """A stored choice stands only if its text, where it has one, is an answer as replies are read today."""
    if not reply.text or _names_label(reply.text, labels):
        return reply
    return replace(reply, probabilities=None, error=NO_LABEL)


def _names_label(text: str, labels: Sequence[str]) -> bool:
    return parse_label(text, labels) is not None or opens_with_label(text, labels)
