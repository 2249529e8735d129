"""One method's predictions on one corpus, pooled over its folds."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from healthposts.experiment.datasets import Dataset
from healthposts.experiment.fits import Fit, predict_more
from healthposts.experiment.progress import showing_progress
from healthposts.methods import Method
from healthposts.methods.loading import open_saved
from healthposts.methods.prompted import Prompted
from healthposts.posts import Post, Prediction
from healthposts.scores import Match, Score, score_labels, score_spans


@dataclass(frozen=True)
class Run:
    """`name` is the method's key in the notebook, followed by "@" and its model where several share the key.

    `pooled_with` are the other corpora that it learnt from. A run named "best" has in `choices` the method that won
    each fold, and its development F1.
    """

    name: str
    method: Method
    dataset: Dataset
    split: str
    fits: Sequence[Fit]
    posts: Sequence[Post]
    predictions: Sequence[Prediction]
    subset: str | None = None
    pooled_with: Sequence[Dataset] = ()
    choices: Sequence[tuple[str, float]] = ()
    titles: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def corpus(self) -> str:
        return self.dataset.name

    @property
    def family(self) -> str:
        return split_name(self.name)[0]

    @property
    def title(self) -> str:
        return title_of(self.name, self.titles)

    @property
    def usage(self) -> Counter[str]:
        return sum((fit.usage for fit in self.fits), Counter())

    @property
    def knows_only_case_reports(self) -> bool:
        """Doctors' wording is so unlike patients' that such a model finds next to nothing on social media."""
        return all(each.kind == "case reports" for each in (self.dataset, *self.pooled_with))

    def model(self) -> Method:
        """The model that the first fold fitted."""
        return open_saved(self.fits[0].model_folder, [self.method.llm] if isinstance(self.method, Prompted) else [])

    def score(self, match: Match = "exact", label: str | None = None) -> Score:
        """The study's score. Span types that the corpus never marks cannot be judged, so they are left out."""
        if self.dataset.has_spans:
            return score_spans(self.posts, self.predictions, match, label or self.dataset.labels)
        return score_labels(self.posts, self.predictions, label)

    def applied_to(self, posts: Sequence[Post], fold: int = 0) -> Run:
        """One fold's model on other posts than it was tested on."""
        with showing_progress(f"{self.corpus}, {self.name}, on {len(posts):,} more posts"):
            fit = predict_more(self.fits[fold], self.method, posts)
        return replace(self, fits=[fit], posts=posts, predictions=fit.predictions)

    def only(self, subset: str, keep: Callable[[Post], object]) -> Run:
        """The same run on the test posts that pass `keep`, under the name `subset`."""
        kept = [index for index, post in enumerate(self.posts) if keep(post)]
        return replace(
            self,
            posts=[self.posts[index] for index in kept],
            predictions=[self.predictions[index] for index in kept],
            subset=f"{subset} of {self.subset}" if self.subset else subset,
        )


def split_name(name: str) -> tuple[str, str]:
    """The family and the variant in a name such as "encoder@roberta-base". The variant may be empty."""
    family, _, variant = name.partition("@")
    return family, variant


def title_of(name: str, titles: Mapping[str, str]) -> str:
    """What readers call a name in the results, such as "fine-tuned encoder (roberta-base)"."""
    family, variant = split_name(name)
    return titles.get(name) or titles.get(family, family) + (f" ({variant})" if variant else "")


def on_shared_posts(runs: Sequence[Run], narrow_runs: Sequence[Run]) -> list[Run]:
    """Both sets of runs, on just the corpora and test posts of the second, so that every comparison is paired."""
    narrowest = {run.corpus: run for run in narrow_runs}.values()
    return [
        _cut_to(run, narrow) for narrow in narrowest for run in (*runs, *narrow_runs) if run.corpus == narrow.corpus
    ]


def _cut_to(run: Run, narrow: Run) -> Run:
    by_id = {prediction.id: prediction for prediction in run.predictions}
    predictions = [by_id[post.id] for post in narrow.posts]
    return replace(run, posts=narrow.posts, predictions=predictions, subset=narrow.subset)
