"""A notebook's ledger: it runs what the cells ask for, remembers the results, and writes them out at the end."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from healthposts.data.splits import Change, Split, Splits, map_training
from healthposts.errors import InputError, MissingCorpusError
from healthposts.experiment import outputs
from healthposts.experiment.claims import Claim, Criterion, check_claim
from healthposts.experiment.datasets import Dataset
from healthposts.experiment.design import Design, named
from healthposts.experiment.engine import Job, fit_all
from healthposts.experiment.folder import drafting, study_folder
from healthposts.experiment.params import Params
from healthposts.experiment.params.values import values_in_notebook
from healthposts.experiment.progress import showing_progress
from healthposts.experiment.rows import ROW_KEY, cost_row, score_rows
from healthposts.experiment.runs import Run, split_name, title_of
from healthposts.methods import Method
from healthposts.scores import Match
from healthposts.storage import make_private, write_record

if TYPE_CHECKING:
    import pandas as pd


class Headline(Protocol):
    """The figure that stands for a study on the index page."""

    @property
    def png(self) -> bytes: ...
    @property
    def alt(self) -> str: ...


class _Entry(NamedTuple):
    name: str
    method: Method
    corpus: str
    split: Split
    is_kept: bool


class Study[P: Params]:
    """`values` are parameters that differ from the notebook's defaults. They are checked before any work."""

    def __init__(self, design: Design[P], values: Mapping[str, Any] | None = None) -> None:
        self.design, self.params = design, design.parameters(values)
        self.folder = study_folder(design.name, self.params)
        self.datasets: dict[str, Dataset] = {}
        self.splits: Splits = {}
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

    @classmethod
    def from_notebook(cls, design: Design[P], namespace: Mapping[str, Any]) -> Study[P]:
        """The study that a notebook's `globals()` ask for."""
        return cls(design, values_in_notebook(namespace, design.params.model_fields))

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
        """The corpora that methods can run on. One that is not available is skipped, unless none is left."""
        self.datasets, self.skipped = {}, {}
        for corpus in self.params.corpora:
            try:
                with showing_progress(f"loading {corpus}"):
                    dataset = self.design.load(self.params, corpus, [task] if task else self.design.tasks)
                self.datasets[dataset.name] = dataset
            except MissingCorpusError as error:
                self.skipped[corpus] = str(error)
        usable = {name: dataset for name, dataset in self.datasets.items() if not dataset.is_masked}
        if not usable:
            masked = [f"The text of {name} is masked, so nothing can be trained on it." for name in self.datasets]
            raise InputError(" ".join(["No corpus is left to run on.", *masked, *self.skipped.values()]))
        return usable

    def split(self, datasets: Mapping[str, Dataset]) -> Splits:
        """Cut each corpus into the folds on which the methods run."""
        self.splits = {name: self.design.split(self.params, dataset) for name, dataset in datasets.items()}
        return self.splits

    def posts_for(self, arm: str) -> Splits:
        """The corpora and posts that an arm gets: none, if the parameters leave it out."""
        wanted = self.design.wanted(self.params)
        return wanted[arm].posts(self.params, self.splits) if arm in wanted else {}

    def methods_of(self, arm: str, corpus: str) -> dict[str, Method]:
        """An arm's methods for a corpus, unfitted, under their names in the results."""
        return named(arm, self.design.arms[arm].methods(self.params, self.datasets[corpus]))

    def run(
        self,
        methods: str | Sequence[str] | Mapping[str, Method | Sequence[Method]],
        splits: Splits | None = None,
        part_of: str | None = None,
        train: Change | None = None,
    ) -> list[Run]:
        """Fit and predict on every fold of every corpus, leaving out what the `methods` parameter leaves out.

        `methods` names arms of the design, or gives methods of your own by name. Those are no arm's, so with `part_of`
        they run only if that arm does, and their models and predictions are not written out.
        `splits` stand in for the usual posts, and `train` is a function through which each fold's training posts go.
        """
        if isinstance(methods, Mapping):
            wanted = {
                name: method
                for name, method in named("", methods).items()
                if method.trivial or self.params.wants(part_of or split_name(name)[0])
            }
            chosen = self.splits if splits is None else splits
            entries = [
                _Entry(name, method, corpus, split, part_of is None)
                for corpus, split in (map_training(chosen, train) if train and wanted else chosen).items()
                for name, method in wanted.items()
            ]
        else:
            arms = [methods] if isinstance(methods, str) else methods
            entries = [entry for arm in arms for entry in self._entries(arm, splits, train)]
        return self._fit(sorted(entries, key=lambda entry: list(self.datasets).index(entry.corpus)))

    def title(self, name: str) -> str:
        return title_of(name, self.design.titles)

    def may_quote(self, dataset: Dataset) -> bool:
        """Whether the page may show this corpus's posts, or anything that repeats them."""
        return self.params.quote_posts or dataset.is_sample

    def score(self, runs: Sequence[Run], *matches: Match, per_label: bool = False) -> pd.DataFrame:
        """Precision, recall and F1 with their intervals, a row each, as they will stand in result.json."""
        import pandas as pd

        rows = [
            row
            for run in runs
            if run.posts
            for match in matches or ("exact",)
            for label in (None, *(run.dataset.labels if per_label else ()))
            for row in score_rows(self.design.name, run, match, label)
        ]
        self._rows |= {tuple(row.get(key) for key in ROW_KEY): row for row in rows}
        self._chosen |= {run.corpus: run for run in runs if run.choices and not run.subset}
        return pd.DataFrame([row | {"title": self.title(row["method"])} for row in rows])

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
        with drafting(self.folder) as draft:
            for run in (*self.runs, *self._chosen.values()):
                outputs.write_predictions(draft, run, self.params.quote_posts)
            outputs.write_models(draft, self.runs, self.best)
            for write in self.writers.values():
                write(draft)
            make_private(draft / outputs.HEADLINE_FILE).write_bytes(headline.png)
            write_record(draft / outputs.RESULT_FILE, outputs.RESULT_FORMAT, outputs.with_nulls(self._result(headline)))

    def _result(self, headline: Headline) -> dict[str, Any]:
        return {
            "study": self.design.name,
            "profile": self.params.profile,
            "params": self.params.record(),
            "withheld": not self.params.quote_posts,
            "seconds": round(time.perf_counter() - self._started, 1),
            "environment": outputs.environment(list(self.datasets.values()), self.runs),
            "headline": headline.alt,
            "samples": [name for name, dataset in self.datasets.items() if dataset.is_sample],
            "skipped": list(self.skipped),
            "methods": self._described(),
            "paper_method": self.design.paper_methods,
            "scores": self.rows,
            "costs": [cost_row(run) for run in self.runs],
            "claims": [asdict(claim) for claim in self.claims],
            "findings": self.findings,
        }

    def _entries(self, name: str, splits: Splits | None, train: Change | None) -> Iterator[_Entry]:
        arm = self.design.arms[name]
        if name in self.design.wanted(self.params):
            for corpus, split in (self.posts_for(name) if splits is None else splits).items():
                methods = self.methods_of(name, corpus)
                # `train` may ask an LLM, so it is not called in vain.
                own = map_training({corpus: split}, train)[corpus] if train and methods else split
                yield from (_Entry(each, method, corpus, own, not arm.analysis) for each, method in methods.items())

    def _fit(self, entries: Sequence[_Entry]) -> list[Run]:
        jobs = [
            Job(f"{entry.corpus}, {entry.name}, fold {number} of {len(entry.split.folds)}", entry.method, fold)
            for entry in entries
            for number, fold in enumerate(entry.split.folds, 1)
        ]
        finished, runs = iter(fit_all(jobs, self.params.engine, self.params.ray_address)), []
        for name, method, corpus, split, is_kept in entries:
            fits = [next(finished) for _ in split.folds]
            posts = [post for fold in split.folds for post in fold.test]
            predictions = [prediction for fit in fits for prediction in fit.predictions]
            dataset, *others = (self.datasets[each] for each in (corpus, *split.pooled_with))
            run = Run(name, method, dataset, split.name, fits, posts, predictions, split.subset, others)
            runs.append(run := replace(run, titles=self.design.titles))
            if is_kept:
                self._runs[corpus, name] = run
        return runs

    def _described(self) -> dict[str, dict[str, str]]:
        """The title of each name in the results, and what it is."""
        names = dict.fromkeys([*(run.name for run in self.runs), *(row["method"] for row in self.rows)])
        about = {name: arm.about for name, arm in self.design.arms.items()}
        return {name: {"title": self.title(name), "about": about.get(split_name(name)[0], "")} for name in names}
