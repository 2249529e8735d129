"""Which weights stand behind a server's model name, by the server's own account."""

import threading
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from healthposts.errors import InputWarning
from healthposts.llm.cache import ReplyCache, Revisions
from healthposts.llm.spec import ModelSpec
from healthposts.llm.types import LlmError
from healthposts.storage import fingerprint

if TYPE_CHECKING:
    from healthposts.llm.server.session import Session

# A provider names its snapshot only in a reply, which is paid for, so a process asks once.
_snapshots: dict[tuple[str | None, str], str | None] = {}


def served_revisions(spec: ModelSpec, *, sending: bool = False) -> Revisions:
    """Ask the server, and record what it says. Unless about to send, the record stands in for a silent server."""
    cache, name, reported = ReplyCache(), fingerprint([spec.address, spec.model]), None
    known = cache.revisions(name)
    with suppress(*() if sending else (LlmError,)):
        reported = _snapshot(spec, sending) if spec.provider.hosted else _listed_weights(spec)
    if reported in (None, known.latest):
        return known
    if known.latest:
        warnings.warn(
            f"{spec.model} now has other weights ({reported}, not {known.latest}), so earlier replies are not used.",
            InputWarning,
            stacklevel=1,
        )
    return cache.revisions(name, reported)


def _snapshot(spec: ModelSpec, sending: bool) -> str | None:
    model = (spec.address, spec.model_id)
    if model not in _snapshots or (sending and _snapshots[model] is None):
        session = _session(spec)
        # If this fails, cached replies do not wait for the provider again.
        _snapshots[model] = None
        _snapshots[model] = session.check_server_works(threading.Event()).model or spec.model_id
    return _snapshots[model]


def _listed_weights(spec: ModelSpec) -> str | None:
    """A hash, since vLLM and llama.cpp report paths. Dates and context sizes are no part of the weights."""
    session = _session(spec)
    listed = {str(entry.get("id")): entry for entry in session.listing("/v1/models", "data")}
    entry: dict[str, Any] = listed.get(spec.model_id, {})
    if len(listed) == 1 and "meta" in (only := next(iter(listed.values()))):
        # llama.cpp answers to any name.
        entry = only
    if isinstance(meta := entry.get("meta"), dict):
        return fingerprint([session.report("/props").get("model_path"), meta.get("n_params"), meta.get("size")])[:12]
    if entry.get("root"):
        # In vLLM, a LoRA adapter's parent is its base model.
        return fingerprint([entry["root"], listed.get(str(entry.get("parent")), {}).get("root")])[:12]
    return str(session.ollama_entry("/api/tags").get("digest") or "")[:12] or None


def _session(spec: ModelSpec) -> Session:
    from healthposts.llm.server.session import Session

    return Session(spec)
