import shutil
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from toy_studies import opened

from healthposts import InputWarning, load_model
from healthposts.experiment.cards import model_card, write_card
from healthposts.methods import PromptedClassifier


@pytest.fixture
def run(tmp_path):
    return opened(out_dir=tmp_path / "out", max_posts=100).run("svm")[0]


def test_the_notice_of_the_sample_travels_with_the_model(run, tmp_path):
    write_card(shutil.copytree(run.fits[0].model_folder, tmp_path / "best"), run, None)
    with pytest.warns(InputWarning, match="model-written sample"):
        load_model(tmp_path / "best").save(tmp_path / "without_card")
    with pytest.warns(InputWarning, match="model-written sample"):
        load_model(tmp_path / "without_card")


def test_words_of_a_users_file_stay_text(run):
    words = "`<img src=x> ![a](b)\n# *c* _d_ \x1b[2J"
    card = model_card(replace(run, name=words, dataset=replace(run.dataset, name=words, labels=(words,))), words)
    page = MarkdownIt().render(card)
    assert page.count("`&lt;img src=x&gt; ![a](b) # *c* _d_  [2J") == 6
    assert "<img" not in card + page and "\x1b" not in card


@pytest.mark.parametrize(("examples", "held"), [("random", "some"), ("nearest", "every one of the")])
def test_a_prompted_models_card_says_that_it_holds_posts(examples, held, run):
    method = PromptedClassifier(llm="hf:google/flan-t5-small", shots=2, examples=examples)
    assert f"`examples.json` holds {held} training posts" in model_card(replace(run, method=method), None)
    assert "examples.json" not in model_card(run, None)
