import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from healthposts import Post, load_corpus, load_model, score_spans
from healthposts.data.splits import make_split
from healthposts.experiment.fits import fit_fold
from healthposts.methods import Committee, CrfTagger, EncoderTagger, SentenceTagger
from healthposts.methods.committee import tally
from healthposts.posts import WORD

QUICK = {"epochs": 2, "learning_rate": 5e-4, "batch_size": 8}
AWKWARD = [Post("a", ""), Post("b", " \n\u200b"), Post("c", "Took 20mg oxy.Then slept. 😴\n\nFelt sick!")]


def test_a_committee_reuses_stored_taggers_beats_them_on_development_and_is_saved_whole(tmp_path, monkeypatch):
    fold = make_split(load_corpus("sample_drugs")[:120]).folds[0]
    taggers = {"posts": EncoderTagger(**QUICK), "sentences": SentenceTagger(**QUICK, seed=1)}
    fits = [fit_fold(tagger, fold) for tagger in taggers.values()]
    monkeypatch.setattr(EncoderTagger, "fit", lambda *_: pytest.fail("a stored tagger was trained again"))

    committee = Committee(candidates=taggers).fit(fold.train, fold.dev)
    assert committee.details["dev_f1"] >= max(fit.details["dev_f1"] for fit in fits) > 0
    assert committee.details["dev_f1"] == score_spans(fold.dev, committee.predict(fold.dev)).f1
    committee.save(tmp_path / "saved")
    posts = [*fold.test, *AWKWARD]
    assert load_model(tmp_path / "saved").predict(posts) == committee.predict(posts)

    # Alone and unweighted, a member's votes are its own answers.
    for name, fit in zip(taggers, fits, strict=True):
        alone = Committee(candidates={name: taggers[name]}, positives=True).fit(fold.train, fold.dev)
        alone.details["outside_weight"] = 1
        assert alone.predict(posts) == load_model(fit.model_folder).predict(posts)
        assert "dev_f1" not in alone.details


def test_a_tagger_whose_scores_are_no_probabilities_cannot_join():
    with pytest.raises(ValidationError, match="a committee takes"):
        Committee(candidates={"crf": CrfTagger()})


def test_votes_are_summed_and_the_weight_on_outside_tips_them():
    post = Post("1", "bad rash")
    unsure = [{(0, 3): np.array([0.6, 0.4, 0]), (4, 8): np.array([0.6, 0.1, 0.3])}]
    sure = [{(4, 8): np.array([0.1, 0.5, 0.4])}]
    found = [tally([post], [unsure, sure], ["ADR"], weight)[0].spans for weight in (1, 0.5)]
    assert [[span.text_in(post.text) for span in spans] for spans in found] == [[], ["bad rash"]]


@given(st.text("ab .", max_size=20), st.integers(0, 20), st.integers(0, 2**32 - 1))
def test_spans_never_overlap_though_members_cut_words_differently(text, cut, seed):
    rng, halves = np.random.default_rng(seed), [(0, text[:cut]), (cut, text[cut:])]
    ballots = [
        [{(at + word.start(), at + word.end()): rng.random(3) for at, part in parts for word in WORD.finditer(part)}]
        for parts in ([(0, text)], halves)
    ]
    (said,) = tally([Post("1", text)], ballots, ["ADR"], 1)
    assert all(a.end <= b.start for a, b in zip(said.spans, said.spans[1:], strict=False))
    assert all(span.end <= len(text) for span in said.spans)
