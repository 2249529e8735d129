"""The parameters of study 3. The defaults are the `demo` profile."""

import math
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from healthposts.data import CATALOGUE, corpus_status
from healthposts.data.corpora.reddit import is_redose
from healthposts.data.sentences import sentence_offsets
from healthposts.errors import InputError
from healthposts.experiment.datasets import Dataset, dataset_name
from healthposts.experiment.params.common import Names
from healthposts.experiment.params.prompting import SpanParams
from healthposts.experiment.params.schedule import ScheduledModel
from healthposts.experiment.params.values import as_list
from healthposts.experiment.params.work import FoldSize, Sizes, Work
from healthposts.methods.sentence_prompts import PromptedSentenceTagger
from healthposts.methods.tagger import EncoderTagger, RefitTagger
from healthposts.prompting.embeddings import EMBEDDER

USUAL_SENTENCE_WORDS = 15


class LargerTagger(ScheduledModel):
    """With `refit`, it is trained a second time, on the training and development posts together."""

    refit: bool = False


class RedoseNer(SpanParams):
    notebook, tasks = "03_redose_ner", ("drugs",)
    trained_methods = ("tagger", "sentence_tagger", "switch_flipped", "crf_tagger", "committee")
    prompted_methods, prompted_class = ("one_shot", "retrieval"), PromptedSentenceTagger
    takes_all_types = True

    corpora: Names = Field(default=["sample_drugs"], min_length=1)
    shots: PositiveInt = 5
    biomedical_encoders: Names = Field(default=[])
    """Encoders pretrained on biomedical text. The sentence taggers run on these and on `encoders`."""
    drop_entity_free: bool = False
    """Whether sentence taggers and retrieval leave out the training sentences that hold no span, as the paper does."""
    larger_tagger: Annotated[list[LargerTagger], BeforeValidator(as_list)] | None = None
    """More of `tagger`, for the first corpus only. Write each as `{model: ID, learning_rate: 5.0e-5, refit: true}`."""

    @field_validator("larger_tagger")
    @classmethod
    def _check_larger(cls, taggers: list[LargerTagger] | None) -> list[LargerTagger] | None:
        if taggers and len({Path(each.model).name for each in taggers}) < len(taggers):
            raise ValueError("each is known by its model's name, so name a model only once")
        return taggers

    @property
    def sentence_encoders(self) -> list[str]:
        return list(dict.fromkeys([*self.encoders, *self.biomedical_encoders]))

    @property
    def larger_taggers(self) -> list[EncoderTagger]:
        """The methods that `larger_tagger` asks for."""
        return [
            kind(model=larger.model, **self.training_with(larger))
            for larger in self.larger_tagger or ()
            for kind in ((EncoderTagger, RefitTagger) if larger.refit else (EncoderTagger,))
        ]

    @property
    def prompting(self) -> dict[str, Any]:
        return super().prompting | {"drop_entity_free": self.drop_entity_free}

    def load(self, corpus: str, task: str | None = None) -> Dataset:
        """A user's copy of ReDose with its text gets a fixed name, under which the paper's figures stand beside it."""
        dataset = super().load(corpus, task)
        if dataset.source:
            return dataset
        if not any(post.text.replace("_", "").strip() for post in dataset.posts):
            raise InputError(
                f"The text of {corpus} is masked by underscores, so nothing can be trained on it. "
                "To count ReDose's public release, name redose. Only its authors can supply the text."
            )
        if not is_redose(dataset.posts):
            return dataset
        source = replace(CATALOGUE["redose"], masked=False, terms="Those that its authors gave you")
        return replace(dataset, name="redose_full", source=source)

    def work(self, sizes: Sizes) -> Work:
        work = Work(usage=super().work(sizes).usage)
        every, first = sum(map(len, sizes.values())), len(next(iter(sizes.values()), ()))
        for method, models, folds in (
            ("tagger", self.encoders, every),
            ("tagger", [each.model for each in self.larger_taggers], first),
            ("sentence_tagger", self.sentence_encoders, every),
            ("switch_flipped", self.sentence_encoders[:1], first),
            ("crf_tagger", self.sentence_encoders, every),
        ):
            if self.wants(method):
                work.fits += folds * len(models)
                work.models += models
        on_all = self.wants("tagger") * len(self.encoders) + self.wants("sentence_tagger") * len(self.sentence_encoders)
        on_first = on_all + (self.wants("tagger") and bool(self.larger_tagger))
        work.fits += self.wants("committee") * (first * (on_first > 1) + (every - first) * (on_all > 1))
        work.models += [EMBEDDER] if self.llms and self.wants("retrieval") else []
        return work

    def llm_folds(self, sizes: Sizes) -> list[FoldSize]:
        """In sentences, since each is a request."""
        corpora = [corpus for corpus in self.corpora if dataset_name(corpus) in sizes][: self.llm_corpora]
        folds = []
        for corpus in corpora:
            in_posts = super().llm_folds({corpus: sizes[dataset_name(corpus)]})
            for fold, (count, words) in zip(in_posts, self._test_sentences(corpus, in_posts), strict=True):
                folds.append(fold._replace(test=count, words=words))
        return folds

    def _test_sentences(self, corpus: str, in_posts: list[FoldSize]) -> list[tuple[int, float]]:
        """Their number and mean length in each fold. A corpus that is yet to be downloaded gets a guess."""
        if corpus_status(corpus) != "at hand":
            return [
                (math.ceil(fold.test * fold.words / USUAL_SENTENCE_WORDS), USUAL_SENTENCE_WORDS) for fold in in_posts
            ]
        lengths = [
            [len(post.text[start:end].split()) for post in fold.test for start, end in sentence_offsets(post.text)]
            for fold in self.split(self.load(corpus)).with_test_sample(self.llm_posts, self.seed).folds
        ]
        return [(len(own), fmean(own)) for own in lengths]
