"""The steps of the SVM and of augmentation, shown on two posts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from healthposts.data.splits import Fold
from healthposts.experiment import Study
from healthposts.methods.svm_boundary import Boundary
from healthposts.posts import NO, YES, Post
from healthposts.report import examples, quotable
from healthposts.report.markup import Html, sentence, stack, table
from healthposts.report.quotes import highlight
from healthposts.studies.llm_augmentation.params import LlmAugmentation
from healthposts.studies.llm_augmentation.paraphrases import SMALL_AUGMENTER, ParaphraseSet, write_set

PHRASES_SHOWN = 4


def margin(post: Post, vectorizer: Any, linear: Boundary) -> Html:
    """How the phrases of a post add up to a linear SVM's margin, the most telling first."""
    features, phrases = vectorizer.transform([post.text]), vectorizer.get_feature_names_out()
    weights = linear.support.toarray()[0, features.indices]
    products = features.data * weights
    order = np.argsort(-abs(products))
    rows = [
        {"Phrase": phrases[features.indices[at]], "TF-IDF": features.data[at], "Weight": weights[at]}
        | {"Product": products[at]}
        for at in order[:PHRASES_SHOWN]
    ]
    total = linear.margins(features)[0, 1]
    sums = {"(the other phrases)": products[order[PHRASES_SHOWN:]].sum(), "(intercept)": linear.intercepts[0]}
    rows += [{"Phrase": name, "Product": value} for name, value in sums.items()]
    verdict = f"The sum is {total:+.3f}, so the SVM says {YES if total > 0 else NO}. The label is {post.label}."
    return stack([sentence(f"“{post.text}”"), table(rows), sentence(verdict)])


def two_sources(study: Study[LlmAugmentation], sets: Sequence[ParaphraseSet]) -> tuple[Fold, ParaphraseSet]:
    """A fold that trains on a source of each label, and their paraphrases by the last augmenter.

    Where no source may be quoted, a small model paraphrases two posts of the bundled sample instead.
    """
    if not sets:
        return Fold([], [], []), ParaphraseSet("", "", {}, {}, {})
    if allowed := [each for each in sets if study.may_quote(study.datasets[each.corpus])]:
        written = allowed[-1]
    else:
        plain = {"augmentation_style": "single", "augmentation_template": None}
        params, sample = study.params.model_copy(update=plain), quotable(study)
        written = write_set(params, sample.name, examples(sample, 2), SMALL_AUGMENTER.name, SMALL_AUGMENTER)
    return Fold(list({post.label: post for post in written.by_source}.values()), [], []), written


def paraphrases(fold: Fold, written: ParaphraseSet) -> Html:
    parts = [sentence(f"{written.augmenter} wrote these from posts of {written.corpus}.")]
    for source in fold.train:
        rows = [
            {"Paraphrase": highlight(each.text or "", ())} | {"Cosine": each.cosine, "Quality": each.quality}
            for each in written.by_source[source]
        ]
        parts += [sentence(f"A source labelled {source.label}: “{source.text}”"), table(rows)]
    return stack(parts)


def training_set(before: Fold, after: Fold) -> Html:
    sources = {post.text for post in before.train}
    return table(
        [
            {"Training post": highlight(post.text, ()), "Label": post.label}
            | {"Kind": "source" if post in before.train else "copy" if post.text in sources else "paraphrase"}
            for post in after.train
        ]
    )
