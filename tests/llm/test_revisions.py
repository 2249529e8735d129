"""Cached replies follow the weights behind a server's model name."""

import shutil
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

import pytest
from scripted_server import Response, ScriptedServer, completion, fault, in_turn

from healthposts.errors import InputWarning
from healthposts.llm import LlmError, ModelSpec, llm_revision, open_llm
from healthposts.llm.server import revision
from healthposts.llm.server.connection import Connection
from healthposts.methods.prompted import PromptedClassifier
from healthposts.storage import cache_folder

pytestmark = pytest.mark.filterwarnings("ignore:.*other weights")


def ollama(name, weights, start=0):
    models = [{"name": "other:latest", "digest": f"{start}" * 64}, {"name": f"{name}:latest", "digest": weights * 64}]
    return {"/v1/models": {"data": [{"id": f"{name}:latest", "created": start}]}, "/api/tags": {"models": models}}


def llama_cpp(name, weights, start=0):
    entry = {"id": "alias", "created": start, "meta": {"n_params": 135, "size": 270, "n_ctx": 512 + start}}
    return {"/v1/models": {"data": [entry]}, "/props": {"model_path": f"/home/jo/{weights}/model.gguf"}}


def vllm(name, weights, start=0):
    return {"/v1/models": {"data": [{"id": name, "root": f"/home/jo/{weights}", "created": start}]}}


def vllm_adapter(name, weights, start=0):
    base = {"id": "base", "root": f"/home/jo/{weights}", "created": start}
    return {"/v1/models": {"data": [base, {"id": name, "root": "/home/jo/lora", "parent": "base"}]}}


def ask(llm, prompt="a"):
    return llm.generate([prompt])[0].text


@pytest.mark.parametrize(
    ("prefix", "kind"),
    [("ollama", ollama), ("openai", ollama), ("openai", llama_cpp), ("openai", vllm), ("openai", vllm_adapter)],
)
def test_other_weights_are_asked_again_and_a_restart_is_not(server, prefix, kind):
    llm, server.script = open_llm(server.model(prefix)), in_turn("old", "new", "third")
    for start, (weights, text) in enumerate([("a", "old"), ("a", "old"), ("b", "new"), ("a", "old"), ("b", "new")]):
        server.pages = kind(server.name, weights, start)
        assert ask(llm) == text
    assert "jo" not in llm_revision(llm.spec)


def test_a_fit_is_stored_under_the_weights_too(server):
    method, names = PromptedClassifier(llm=server.model("ollama")), []
    for weights in "aba":
        server.pages = ollama(server.name, weights)
        names.append(method.fit_name([], []))
    assert names[0] == names[2] != names[1]
    assert method.revisions() == {server.name: "a" * 12}


def test_a_server_that_is_down_has_the_weights_last_seen(no_settings):
    with ScriptedServer(in_turn("old", "new")) as server:
        server.pages = ollama(server.name, "a")
        ask(open_llm(server.model("ollama")))
        server.pages = ollama(server.name, "b")
        with pytest.warns(InputWarning, match="other weights"):
            ask(open_llm(server.model("ollama")))
    assert ask(open_llm(server.model("ollama"))) == "new"
    assert llm_revision(ModelSpec(**server.model("ollama"))) == "b" * 12


def test_a_server_that_is_loading_is_waited_for(server):
    llm, server.script, server.pages = open_llm(server.model()), in_turn("old", "new"), llama_cpp("", "a")
    ask(llm)
    server.pages = llama_cpp("", "b")
    answers = in_turn(*[fault(503, "Loading model")] * 3, Response(server.pages["/v1/models"]))
    server.pages["/v1/models"] = lambda: answers(None)
    assert ask(llm) == "new"


def test_replies_during_a_change_of_weights_are_not_kept(server):
    def swap(request):
        server.pages = vllm(server.name, "b")
        return "new"

    llm, server.script, server.pages = open_llm(server.model()), swap, vllm(server.name, "a")
    with pytest.raises(LlmError, match="changed while"):
        ask(llm)
    server.script, server.pages = in_turn("old"), vllm(server.name, "a")
    assert ask(llm) == "old"


@pytest.mark.parametrize("page", ["<html>", [], {"data": None}, {"data": [1, {"id": []}], "models": {"a": 1}}])
def test_a_server_that_reports_nothing_still_has_its_replies_stored(server, page):
    server.pages = dict.fromkeys(["/v1/models", "/api/tags"], page)
    assert [ask(open_llm(server.model())) for _ in range(2)] == ["Yes", "Yes"]
    assert server.prompts == ["a"]


def test_a_providers_snapshot_costs_a_process_one_request(server, monkeypatch):
    def run(answer):
        monkeypatch.setattr(revision, "_snapshots", {})
        server.script, server.requests = in_turn(answer), []
        return [ask(open_llm(server.model("azure"))) for _ in range(2)][-1], server.prompts

    def snapshot(name):
        return Response({**completion(name).body, "model": name})

    assert run(snapshot("may")) == ("may", ["Say OK.", "a"])
    assert run(snapshot("may")) == ("may", ["Say OK."])
    assert run(snapshot("june")) == ("june", ["Say OK.", "a"])
    assert run(fault(404, "It is retired")) == ("june", ["Say OK."])
    # A provider that answers again is asked for its snapshot before anything is stored.
    server.script = in_turn(snapshot("july"))
    assert [reply.text for reply in open_llm(server.model("azure")).generate(["a", "b"])] == ["july", "july"]


@pytest.fixture
def store_of_0_4_0(no_settings, monkeypatch):
    """Replies that release 0.4.0 stored for ollama:small. Gives that server's pages; nothing is sent to its address."""
    pages = {}
    monkeypatch.setattr(Connection, "get", lambda self, path: pages.get(path))
    monkeypatch.setattr(Connection, "send", lambda self, request: pytest.fail("A cached reply was asked for again."))
    return shutil.copy(Path(__file__).with_name("replies_0_4_0.sqlite"), cache_folder() / "replies.sqlite"), pages


@pytest.mark.parametrize("running", [False, True])
def test_replies_stored_by_0_4_0_give_the_same_answers(store_of_0_4_0, running):
    path, pages = store_of_0_4_0
    pages.update(ollama("small", "a") if running else {})
    llm = open_llm("ollama:small", base_url="http://127.0.0.1:11434")
    (reply,) = llm.generate(["list"], max_new_tokens=9, stop=["\n\n"])
    assert (reply.text, reply.prompt_tokens, reply.completion_tokens) == ('"rash"\n"Übelkeit"', 2, 2)
    assert ask(open_llm(llm.spec, temperature=0.5), "sample") == "sampled"
    assert llm.choose(["likely", "plain"], ["Yes", "No"]).round(6).tolist() == [[0.75, 0.25], [0, 1]]
    # That release took these two for No and for Yes.
    assert all(reply.error for reply in llm.choose_replies(["refused", "unsure"], ["Yes", "No"]))
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM replies").fetchone() == (6,)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
@pytest.mark.parametrize("existing", [False, True])
def test_the_store_is_its_owners_alone(server, existing):
    files = [cache_folder() / name for name in ("replies.sqlite", "replies.sqlite-journal")]
    for file in files * existing:
        file.touch()
        file.chmod(0o644)
    ask(open_llm(server.model()))
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600, 0o600]
