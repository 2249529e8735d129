import re
import runpy
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scripted_server import ScriptedServer

import healthposts as hp
from healthposts.llm.providers import PROVIDERS
from healthposts.methods import Svm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# What an example would download, and the smaller thing that it gets.
STAND_INS = {"flan-t5-base": "flan-t5-small", "flan-t5-large": "flan-t5-small", '"ade"': '"sample_adr"'}


def test_the_parameters_page_is_what_the_definitions_say():
    written = runpy.run_path(str(ROOT / "docs/write_parameters.py"))["page"]()
    assert (ROOT / "docs/parameters.md").read_text(encoding="utf-8") == written, "run python docs/write_parameters.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in readme] == []


def examples(page):
    """Its blocks of Python. Blank lines before each keep a traceback's line numbers those of the page."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [
        "\n" * (each.map[0] + 1) + each.content for each in tokens if each.type == "fence" and each.info == "python"
    ]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """The names, files and server that the examples take for granted. No key is set, so nothing can be billed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEALTHPOSTS_DATA", str(tmp_path / "corpora"))
    for provider in PROVIDERS.values():
        monkeypatch.delenv(provider.key_variable or "", raising=False)
    corpus = sorted(hp.load_corpus("sample_adr"), key=lambda post: len(post.text))
    yes, no = ([post for post in corpus if post.label == label] for label in ("Yes", "No"))
    train, dev, test = (yes[part] + no[part] for part in (slice(4), slice(4, 6), slice(6, 7)))
    texts = [post.text for post in train]
    columns = dict.fromkeys(("body", "benefits", "side_effects"), texts) | {"drug": "sertraline"}
    pd.DataFrame(columns).to_csv("export.csv", index=False)
    pd.DataFrame({"Narrative": texts, "Outcome": ["harm"] * 4 + ["none"] * 4}).to_excel("coded.xlsx", index=False)
    Svm().fit(train, dev).save("runs/cpu/adr_detection/models/best")
    prompts = [[{"role": "user", "content": "Is a rash a symptom? Answer Yes or No."}]]
    with ScriptedServer(lambda request: "None") as server:
        monkeypatch.setitem(PROVIDERS, "ollama", replace(PROVIDERS["ollama"], address=server.url))
        yield {"hp": hp, "train": train, "dev": dev, "test": test, "posts": train, "prompts": prompts}


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_python_examples_run(page, reader):
    for example in examples(page):
        for name, stand_in in STAND_INS.items():
            example = example.replace(name, stand_in)
        exec(compile(example, page, "exec"), reader)
