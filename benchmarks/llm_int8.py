"""Time `precision="int8"` beside a llama.cpp server, on the same prompts in one run.

    python benchmarks/llm_int8.py LLAMA_SERVER GGUF [--posts 48] [-- OPTIONS FOR THE SERVER]

LLAMA_SERVER is `llama-server` built for this processor, and GGUF is the model of `llm.py` in Q8_0. The server's slots
read the shared prefix before its clock starts. Ours reads it on the clock.
"""

import argparse
import http.client
import itertools
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import torch
from llm import MODEL, NEW_TOKENS, Peer, workloads, writing_in_full

import healthposts

HOST, SLOTS, SLOT_TOKENS = "127.0.0.1", 8, 1024


def post(port: int, tokens: int, prompt: list[int]) -> Any:
    body = {"prompt": prompt, "n_predict": tokens, "temperature": 0, "cache_prompt": True, "ignore_eos": True}
    with closing(http.client.HTTPConnection(HOST, port)) as connection:
        connection.request("POST", "/completion", json.dumps(body))
        return json.load(connection.getresponse())["content"]


@contextmanager
def serving(program: str, gguf: str, options: list[str]) -> Iterator[int]:
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    settings = f"--host {HOST} --port {port} -np {SLOTS} -c {SLOTS * SLOT_TOKENS} -t {torch.get_num_threads()}"
    with subprocess.Popen([program, "-m", gguf, *settings.split(), *options], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError, KeyError):
                    post(port, 1, [1])
                    break
                time.sleep(0.2)
            yield port
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("server")
    parser.add_argument("gguf")
    parser.add_argument("options", nargs="*")
    parser.add_argument("--posts", type=int, default=48)
    arguments = parser.parse_intermixed_args()
    tokens, llm = Peer(MODEL), healthposts.open_llm(f"hf:{MODEL}", precision="int8", cache=False)
    llm.generate(["Hello"], 2)
    print("| Prompts | Call | Posts | llama.cpp, posts a second | healthposts | Ratio |\n|---|---|--:|--:|--:|--:|")
    for workload, call in itertools.product(workloads(tokens, arguments.posts), ("choose", "generate")):
        usable = workload.chats if call == "choose" else writing_in_full(llm, workload.chats)
        chats = list(itertools.islice(usable, workload.posts))
        # A new server for each row, or its cache would hold whole prompts from the row before.
        with serving(arguments.server, arguments.gguf, arguments.options) as port, ThreadPoolExecutor(SLOTS) as pool:
            list(pool.map(partial(post, port, 4), map(tokens.ids, workload.chats[-SLOTS:])))
            started = time.perf_counter()
            list(pool.map(partial(post, port, 1 if call == "choose" else NEW_TOKENS), map(tokens.ids, chats)))
            theirs = len(chats) / (time.perf_counter() - started)
        started = time.perf_counter()
        llm.choose(chats, ["Yes", "No"]) if call == "choose" else llm.generate(chats, NEW_TOKENS)
        ours = len(chats) / (time.perf_counter() - started)
        print(
            f"| {workload.name} | `{call}` | {len(chats)} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
