"""A notebook's ledger: it runs what the cells ask for, remembers the results, and writes them out at the end."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from healthposts.data.splits import Split
from healthposts.errors import InputError, MissingCorpusError
from healthposts.experiment import outputs
from healthposts.experiment.claims import Claim, Criterion, check_claim
from healthposts.experiment.datasets import Dataset
from healthposts.experiment.engine import Job, fit_all
from healthposts.experiment.folder import drafting
from healthposts.experiment.progress import showing_progress
from healthposts.experiment.rows import ROW_KEY, cost_row, score_rows
from healthposts.experiment.runs import Run
from healthposts.methods import Method
from healthposts.scores import Match
from healthposts.storage import make_private, write_record

if TYPE_CHECKING:
    import pandas as pd


class Settings(Protocol):
    """What the ledger needs of a study's parameters."""

    seed: int
    profile: str
    corpora: list[str]
    quote_posts: bool

    @property
    def engine(self) -> str: ...
    @property
    def ray_address(self) -> str | None: ...
    @property
    def study(self) -> str: ...
    @property
    def folder(self) -> Path: ...
    def wants(self, method: str) -> bool: ...
    def load(self, corpus: str, task: str | None) -> Dataset: ...
    def record(self) -> dict[str, Any]: ...


class Headline(Protocol):
    """The figure that stands for a study on the index page."""

    @property
    def png(self) -> bytes: ...
    @property
    def alt(self) -> str: ...


class Study:
    def __init__(self, params: Settings) -> None:
        self.params = params
        self.datasets: dict[str, Dataset] = {}
        self.skipped: dict[str, str] = {}
        # What a notebook measured besides scores, as JSON values. It goes into result.json.
        self.findings: dict[str, Any] = {}
        # What writes the study's other files. `finish` calls each with the folder.
        self.writers: dict[str, Callable[[Path], None]] = {}
        self._runs: dict[tuple[str, str], Run] = {}
        self._chosen: dict[str, Run] = {}
        self._rows: dict[tuple[Any, ...], dict[str, Any]] = {}
        self._claims: dict[str, list[Claim]] = {}
        self._best: outputs.Choice | None = None
        self._started = time.perf_counter()

    @property
    def runs(self) -> list[Run]:
        return list(self._runs.values())

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(self._rows.values())

    @property
    def claims(self) -> list[Claim]:
        return [verdict for verdicts in self._claims.values() for verdict in verdicts]

    @property
    def best(self) -> outputs.Choice | None:
        """What is to be saved as models/best."""
        return self._best or outputs.best_as_fitted(self.runs)

    def load(self, task: str | None = None) -> dict[str, Dataset]:
        """The corpora that methods can run on. One that is not at hand is skipped, unless none is left."""
        self.datasets, self.skipped = {}, {}
        for corpus in self.params.corpora:
            try:
                with showing_progress(f"loading {corpus}"):
                    dataset = self.params.load(corpus, task)
                self.datasets[dataset.name] = dataset
            except MissingCorpusError as error:
                self.skipped[corpus] = str(error)
        usable = {name: dataset for name, dataset in self.datasets.items() if not dataset.is_masked}
        if not usable:
            masked = [f"The text of {name} is masked, so nothing can be trained on it." for name in self.datasets]
            raise InputError(" ".join(["No corpus is left to run on.", *masked, *self.skipped.values()]))
        return usable

    def run(
        self, methods: Mapping[str, Method | Sequence[Method]], splits: Mapping[str, Split], part_of: str | None = None
    ) -> list[Run]:
        """Fit and predict with each method on every fold of every corpus. A list is one method on several models.

        Methods that the `methods` parameter leaves out are skipped, but never the trivial baseline.
        Fits that only serve an analysis give its name in `methods` as `part_of`. Their models and predictions are
        not written to the study's folder.
        """
        named = _named(methods).items()
        wants = self.params.wants
        wanted = {name: each for name, each in named if each.trivial or wants(part_of or name.partition("@")[0])}
        jobs = [
            Job(f"{corpus}, {name}, fold {number} of {len(split.folds)}", method, fold)
            for corpus, split in splits.items()
            for name, method in wanted.items()
            for number, fold in enumerate(split.folds, 1)
        ]
        finished = iter(fit_all(jobs, self.params.engine, self.params.ray_address))
        runs = []
        for corpus, split in splits.items():
            for name, method in wanted.items():
                fits = [next(finished) for _ in split.folds]
                posts = [post for fold in split.folds for post in fold.test]
                predictions = [prediction for fit in fits for prediction in fit.predictions]
                dataset, *others = (self.datasets[each] for each in (corpus, *split.pooled_with))
                runs.append(Run(name, method, dataset, split.name, fits, posts, predictions, split.subset, others))
        if part_of is None:
            self._runs |= {(run.corpus, run.name): run for run in runs}
        return runs

    def score(self, runs: Sequence[Run], *matches: Match, per_label: bool = False) -> pd.DataFrame:
        """Precision, recall and F1 with their intervals, a row each, as they will stand in result.json."""
        import pandas as pd

        rows = [
            row
            for run in runs
            if run.posts
            for match in matches or ("exact",)
            for label in (None, *(run.dataset.labels if per_label else ()))
            for row in score_rows(self.params.study, run, match, label)
        ]
        self._rows |= {tuple(row.get(key) for key in ROW_KEY): row for row in rows}
        self._chosen |= {run.corpus: run for run in runs if run.choices and not run.subset}
        return pd.DataFrame(rows)

    def claim(
        self, claim: str, runs: Sequence[Run], stronger: str, weaker: str, match: Match = "exact", **by: Any
    ) -> None:
        """Test whether the method `stronger` beats `weaker`, and record the verdicts. `by` is as for `Criterion`."""
        self.record(check_claim(claim, runs, stronger, weaker, Criterion(match, **by)))

    def record(self, verdicts: Sequence[Claim]) -> None:
        """Keep the verdicts on one claim, in place of any earlier ones."""
        self._claims[verdicts[0].claim] = list(verdicts)

    def keep_as_best(self, run: Run, reason: str) -> None:
        """Have this run's first fit saved as models/best. `reason` follows the word "Chosen" on its card."""
        self._best = outputs.Choice(run, reason)

    def finish(self, headline: Headline) -> None:
        """Write the predictions, the saved models, the headline figure and result.json: all of them, or none."""
        with drafting(self.params.folder) as draft:
            for run in (*self.runs, *self._chosen.values()):
                outputs.write_predictions(draft, run, self.params.quote_posts)
            outputs.write_models(draft, self.runs, self.best)
            for write in self.writers.values():
                write(draft)
            make_private(draft / outputs.HEADLINE_FILE).write_bytes(headline.png)
            write_record(draft / outputs.RESULT_FILE, outputs.RESULT_FORMAT, outputs.with_nulls(self._result(headline)))

    def _result(self, headline: Headline) -> dict[str, Any]:
        return {
            "study": self.params.study,
            "profile": self.params.profile,
            "params": self.params.record(),
            "withheld": not self.params.quote_posts,
            "seconds": round(time.perf_counter() - self._started, 1),
            "environment": outputs.environment(list(self.datasets.values()), self.runs),
            "headline": headline.alt,
            "samples": [name for name, dataset in self.datasets.items() if dataset.is_sample],
            "skipped": list(self.skipped),
            "scores": self.rows,
            "costs": [cost_row(run) for run in self.runs],
            "claims": [asdict(claim) for claim in self.claims],
            "findings": self.findings,
        }


def _named(methods: Mapping[str, Method | Sequence[Method]]) -> dict[str, Method]:
    named: dict[str, Method] = {}
    for family, entry in methods.items():
        variants = [entry] if isinstance(entry, Method) else entry
        models = [variant.pretrained for variant in variants]
        for number, variant in enumerate(variants, 1):
            model = variant.pretrained if models.count(variant.pretrained) == 1 else f"{variant.pretrained}-{number}"
            named[family if len(variants) == 1 else f"{family}@{model}"] = variant
    return named
