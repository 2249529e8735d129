import os
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock, Timeout
from hypothesis import settings
from running import demo_cache, run_all
from toy_studies import LABELS

from healthposts.llm.server import revision
from healthposts.runner.pages import write_site
from healthposts.studies import STUDIES

settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# Tolerances are those of fp32 on a CPU. The tests of a card ask for it by `real_card` or `pretend_card`.
os.environ["HEALTHPOSTS_DEVICE"] = "cpu"
# Small models gain more from a process on each core than from sharing cores.
if WORKERS := int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 0)):
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, os.process_cpu_count() // WORKERS)))


def pytest_runtest_setup(item):
    if missing := [name for mark in item.iter_markers("study") for name in mark.args if name not in STUDIES]:
        pytest.skip(f"needs the study {missing[0]}")


@pytest.fixture
def toy_studies(monkeypatch):
    """The runner knows these studies too."""
    for name in ("raises", "dies", "exits", "labels"):
        design = replace(LABELS, notebook=f"07_{name}")
        monkeypatch.setitem(STUDIES, name, design.notebook)
        monkeypatch.setitem(sys.modules, f"healthposts.studies.{name}.design", SimpleNamespace(DESIGN=design))


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """No test reads or fills the user's own cache."""
    monkeypatch.setenv("HEALTHPOSTS_CACHE", str(tmp_path / "healthposts-cache"))


@pytest.fixture(autouse=True)
def own_ollama_unasked(monkeypatch):
    """A test may name an Ollama model without an address. The developer's own server is not asked about it."""
    ask = revision._listed_weights
    monkeypatch.setattr(revision, "_listed_weights", lambda spec: spec.base_url and ask(spec))


@pytest.fixture(scope="session")
def outside_data():
    """Give the path of a file or folder under HEALTHPOSTS_DATA, or skip the test if it is not there."""
    root = os.environ.get("HEALTHPOSTS_DATA")

    def find(name):
        if not root or not (Path(root) / name).exists():
            pytest.skip(f"needs {name} under HEALTHPOSTS_DATA")
        return Path(root) / name

    return find


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """Give the folder in which these studies' demo has run. Each runs once, in whichever worker is free first."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if WORKERS else base) / "demo"
    (out := folder / "runs/demo").mkdir(parents=True, exist_ok=True)

    def run(study, wait):
        with suppress(Timeout), FileLock(folder / f"{study}.lock", timeout=wait):
            if not (out / study).exists():
                # Two runs may not share an output folder.
                (own := folder / study).mkdir(exist_ok=True)
                run_all(own, study, cache=demo_cache(folder))
                (own / "runs/demo" / study).rename(out / study)
                with FileLock(folder / "index.lock"):
                    write_site(out, {})

    def having_run(*studies):
        for wait, study in product((0, -1), studies):
            run(study, wait)
        return folder

    return having_run
