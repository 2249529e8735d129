"""Getting one completion from a server: passing faults are waited out, and lasting ones stop the run."""

import math
import random
import re
import threading
import time
import warnings
from dataclasses import replace
from typing import Any

from healthposts.errors import InputWarning
from healthposts.llm.answers import final_answer
from healthposts.llm.server.budget import spend_request
from healthposts.llm.server.completion import Completion
from healthposts.llm.server.connection import Connection
from healthposts.llm.server.dialect import Dialect, Question
from healthposts.llm.server.faults import BUSY_PATIENCE, Fault
from healthposts.llm.server.workers import HaltedError
from healthposts.llm.spec import ModelSpec
from healthposts.llm.types import LlmError, Reply

FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
# After this many rejections in a row, the fault may be the server's rather than the posts'.
SUSPECT_STREAK = 8
# The most that a chat template adds to a message.
MESSAGE_TOKENS = 32
HARMLESS = Question([{"role": "user", "content": "Say OK."}], max_new_tokens=16)


class Session:
    """What is learnt about one server as it answers. Several threads use it at once."""

    def __init__(self, spec: ModelSpec) -> None:
        self.answered = False
        self._spec = spec
        self._connection = Connection(spec)
        self._dialect = Dialect(spec, spec.provider.token_cap)
        self._rejections = 0
        self._context: float | None = None

    def complete(self, question: Question, halt: threading.Event) -> Completion | Fault:
        """The completion, or the fault that this question alone met."""
        dialect = self._dialect
        result = self._negotiate(question, dialect, halt)
        if isinstance(result, Completion) and result.thought and not dialect.thinks:
            self._dialect = replace(self._dialect, thinks=True)
            answer = final_answer(result.reply())
            if answer.cut_short or (question.stop and not answer.text):
                result = self._negotiate(question, replace(self._dialect, thinks=True), halt)
        if isinstance(result, Completion):
            self._check_nothing_was_cut(question, result, halt)
            return result
        self._rejections += 1
        if result.patience or self._rejections >= SUSPECT_STREAK:
            self.check_server_works(halt)
        return result

    def report(self, path: str) -> dict[str, Any]:
        """What the server says of itself at a path, or nothing. One that is still loading its model is waited for."""
        deadline = time.monotonic() + BUSY_PATIENCE
        while isinstance(body := self._connection.get(path), Fault) and body.status == 503:
            if "loading" not in body.message.lower() or time.monotonic() > deadline:
                break
            time.sleep(FIRST_WAIT)
        return body if isinstance(body, dict) else {}

    def listing(self, path: str, field: str) -> list[dict[str, Any]]:
        entries = self.report(path).get(field)
        return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []

    def ollama_entry(self, path: str) -> dict[str, Any]:
        """This model in one of Ollama's lists."""
        names = [name.lower() for name in (self._spec.model_id, f"{self._spec.model_id}:latest")]
        return next((entry for entry in self.listing(path, "models") if str(entry.get("name")).lower() in names), {})

    def _negotiate(self, question: Question, dialect: Dialect, halt: threading.Event) -> Completion | Fault:
        """Ask again without each field that is refused. What worked is remembered."""
        first = dialect
        spend_request(self._spec)
        while isinstance(result := self._persist(question, dialect, halt), Fault):
            corrected = dialect.corrected(result, question)
            if corrected is None:
                return result
            dialect = corrected
        if dialect is not first:
            sampling = {"temperature", "top_p"} if self._spec.top_p < 1 else {"temperature"}
            if refused := sampling & dialect.corrections.keys() - self._dialect.corrections.keys():
                message = f"{self._spec.model} refuses {' and '.join(sorted(refused))}, so it samples in its own way."
                warnings.warn(message, InputWarning, stacklevel=1)
            self._dialect = dialect
        self.answered, self._rejections = True, 0
        return result

    def _persist(self, question: Question, dialect: Dialect, halt: threading.Event) -> Completion | Fault:
        backoff, failing_since = FIRST_WAIT, None
        while isinstance(result := self._connection.send(dialect.request(question)), Fault):
            if reason := result.reason_to_stop(self._spec, answered_before=self.answered):
                raise LlmError(reason)
            failing_since = failing_since or time.monotonic()
            wait = max(backoff * random.uniform(0.75, 1), result.retry_after or 0)
            if time.monotonic() + wait - failing_since > result.patience:
                if result.status == 429 and result.patience:
                    raise LlmError(
                        f"{self._spec.model} is still at its rate limit ({result}). "
                        "Run again later, or with a lower concurrency; cached replies are not sent again."
                    )
                break
            if halt.wait(wait):
                raise HaltedError
            backoff = min(2 * backoff, LONGEST_WAIT)
        return result

    def check_server_works(self, halt: threading.Event) -> Completion:
        """A harmless prompt tells a post that cannot be answered from a server that answers nothing."""
        result = self._negotiate(HARMLESS, self._dialect, halt)
        if isinstance(result, Fault):
            raise LlmError(
                f"The server at {self._spec.address} fails on every prompt for {self._spec.model_id!r} ({result}). "
                "Run again when it works; cached replies are not sent again."
            )
        return result

    def _check_nothing_was_cut(self, question: Question, completion: Completion, halt: threading.Event) -> None:
        """A word is at least one token, so clearly fewer tokens than words means that the prompt was shortened."""
        reply = completion.reply()
        words = sum(len(re.findall(r"[^\W_]+(?:['’]\w+)?", each["content"])) for each in question.conversation)
        if 0 < reply.prompt_tokens < 0.9 * words - 50 or self._overflowed_ollama(question, reply, halt):
            raise LlmError(
                f"The server at {self._spec.address} cut a prompt of {words:,} words to fit its context. Raise the "
                "context and start it again: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, "
                "--max-model-len for vLLM. Or use fewer examples."
            )

    def _overflowed_ollama(self, question: Question, reply: Reply, halt: threading.Event) -> bool:
        """Ollama silently drops the earliest messages. If it did, a word added to the first adds no token."""
        if self._context is None:
            loaded = {} if self._spec.provider.hosted else self.ollama_entry("/api/ps")
            self._context = loaded.get("context_length") or math.inf
        if reply.prompt_tokens + reply.completion_tokens > self._context:
            return True
        messages = list(question.conversation)
        # A token is at least one byte. With room left for any one message, none was dropped.
        longest = max(len(each["content"].encode()) for each in messages) + MESSAGE_TOKENS
        if not reply.prompt_tokens or reply.prompt_tokens + longest <= self._context:
            return False
        first = next((at for at, each in enumerate(messages) if each["role"] != "system"), 0)
        messages[first] = {**messages[first], "content": messages[first]["content"] + " and so on"}
        longer = self._persist(Question(messages, max_new_tokens=1), replace(self._dialect, thinks=False), halt)
        return isinstance(longer, Completion) and longer.reply().prompt_tokens <= reply.prompt_tokens
