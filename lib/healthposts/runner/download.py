"""`healthposts download`: fetch the models and open corpora of a run beforehand, so that it needs no network."""

import sys
from collections.abc import Mapping
from pathlib import Path

from healthposts.data import corpus_status, load_corpus
from healthposts.errors import HealthpostsError, printable
from healthposts.experiment.params import Params
from healthposts.runner.plan import make_plan
from healthposts.studies import design_of
from healthposts.torch_support.hub import download_model


def download(studies: Mapping[str, Params]) -> int:
    """Fetch all that can be fetched, and return the exit status: 1 if something could not be."""
    sizes, failures = [], []
    for corpus in dict.fromkeys(corpus for params in studies.values() for corpus in params.corpora):
        if corpus_status(corpus) == "downloadable":
            try:
                print(f"{corpus}: {len(load_corpus(corpus)):,} posts")
            except HealthpostsError as error:
                failures.append(str(error))
    plans = [make_plan(design_of(study), params) for study, params in studies.items()]
    for model in dict.fromkeys(model for plan in plans for model in plan.models if not Path(model).is_dir()):
        try:
            sizes.append(download_model(model))
            print(f"{sizes[-1] / 1e6:8,.0f} MB  {model}")
        except HealthpostsError as error:
            failures.append(str(error))
    print(f"{sum(sizes) / 1e6:8,.0f} MB  in all")
    for notice in dict.fromkeys(line for plan in plans for line in (*plan.problems, *plan.notices)):
        if notice not in failures:
            print(f"note: {printable(notice)}")
    for failure in failures:
        print(f"healthposts: {printable(failure)}", file=sys.stderr)
    return 1 if failures else 0
