"""A study's design: its parameters and its one list of methods, from which both a run and `--check` follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from healthposts.data.splits import Splits
from healthposts.errors import InputError
from healthposts.experiment.datasets import Dataset
from healthposts.experiment.params import Params
from healthposts.experiment.params.values import notebook_defaults, unknown_name
from healthposts.experiment.setup import Loader, Splitter, load_labelled, split_by_group
from healthposts.experiment.work import Work
from healthposts.methods import Method
from healthposts.prompting import load_task
from healthposts.storage import project_folder

# One method, or the same on several models. A mapping gives each its own name in the results.
Methods = Method | Sequence[Method] | Mapping[str, Method | Sequence[Method]]


@dataclass(frozen=True)
class Arm[P: Params]:
    """One of the things that a study compares. Its name in the design is its name in the `methods` parameter.

    `title` is what tables call it, and `about` a sentence on what it is. `methods` builds it for a corpus, and
    `posts` picks the corpora and posts that it gets. `other_work` is what it costs besides those methods' fits.
    """

    title: str
    about: str
    methods: Callable[[P, Dataset], Methods] = lambda params, dataset: ()
    posts: Callable[[P, Splits], Splits] = lambda params, splits: splits
    _: KW_ONLY
    other_work: Callable[[P, Mapping[str, Dataset], Splits], Work] = lambda params, datasets, splits: Work()
    # A trivial baseline runs whatever `methods` says.
    trivial: bool = False
    # Its fits only serve an analysis, so their models and predictions are not written out.
    analysis: bool = False


@dataclass(frozen=True, kw_only=True)
class Design[P: Params]:
    """`tasks` are those of which a corpus must suit one. `paper_methods` name the arms that the paper proposes.

    `other_titles` are for names in the results that are no arm's. `check_inputs` reads the user's files that are not
    corpora, and returns notices or raises InputError.
    """

    notebook: str
    params: type[P]
    tasks: tuple[str, ...]
    arms: Mapping[str, Arm[P]]
    paper_methods: tuple[str, ...] = ()
    other_titles: Mapping[str, str] = field(default_factory=dict)
    load: Loader[P] = load_labelled
    split: Splitter[P] = split_by_group
    check_inputs: Callable[[P], list[str]] = lambda params: []

    @property
    def name(self) -> str:
        return self.notebook.partition("_")[2]

    @property
    def titles(self) -> dict[str, str]:
        arms = {name: arm.title for name, arm in self.arms.items()}
        return {"best": "best on development posts", **arms, **self.other_titles}

    @property
    def defaults(self) -> dict[str, Any]:
        """They stand in the notebook's parameters cell, and nowhere else."""
        return notebook_defaults(project_folder() / "notebooks" / f"{self.notebook}.ipynb")

    def parameters(self, values: Mapping[str, Any] | None = None) -> P:
        """These values, checked, over the defaults."""
        params = self.params.checked(self.defaults | dict(values or {}))
        for method in params.methods or ():
            if method not in self.arms:
                raise InputError(f"methods: {unknown_name(method, self.arms, 'method')}")
        if template := getattr(params, "prompt_template", None):
            load_task(self.tasks[0], template)
        return params

    def wanted(self, params: P) -> dict[str, Arm[P]]:
        return {name: arm for name, arm in self.arms.items() if arm.trivial or params.wants(name)}


def named(family: str, methods: Methods) -> dict[str, Method]:
    """Each method under its name in the results: `family`, with "@" and its model if there are several."""
    if isinstance(methods, Mapping):
        return {name: method for key, entry in methods.items() for name, method in named(key, entry).items()}
    variants = [methods] if isinstance(methods, Method) else methods
    if len(variants) == 1:
        return {family: variants[0]}
    models = [variant.pretrained for variant in variants]
    return {
        f"{family}@{model}" + f"-{number}" * (models.count(model) > 1): variant
        for number, (model, variant) in enumerate(zip(models, variants, strict=True), 1)
    }
