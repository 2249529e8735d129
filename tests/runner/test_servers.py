"""A study whose language model is behind a server that takes a key."""

import json

import pytest
from scripted_server import ScriptedServer

from healthposts.runner.cli import main

KEY = "sk-never-to-be-written-down"


@pytest.mark.study("adr_detection")
def test_a_budget_stops_a_study_which_resumes_pays_once_and_writes_no_key(tmp_path, monkeypatch, capsys):
    def run(**fields):
        llm = json.dumps(server.model(api_key_env="MY_KEY", input_price=1000, output_price=0, **fields))
        settings = ["-p", "llms", llm, "-p", "methods", "zero_shot", "-p", "calibration_posts", "0"]
        return main(["run", "adr_detection", *settings, "--out", str(tmp_path / "out")])

    with ScriptedServer() as server:
        assert run() == 2
        assert "MY_KEY" in capsys.readouterr().err
        monkeypatch.setenv("MY_KEY", KEY)
        assert run(max_requests=5) == 1
        assert "max_requests" in capsys.readouterr().err
        assert run(max_requests=50) == 0
        monkeypatch.delenv("MY_KEY")
        assert run() == 0

    assert len(server.prompts) == len(set(server.prompts)) == 12
    assert {request.headers["authorization"] for request in server.requests} == {f"Bearer {KEY}"}
    cost = json.loads((tmp_path / "out/adr_detection/result.json").read_text(encoding="utf-8"))["costs"][-1]
    assert (cost["requests"], cost["cost"]) == (12, cost["prompt_tokens"] / 1000)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
