"""`healthposts run`: check every study's parameters, then execute the notebooks one after another."""

import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from healthposts.errors import InputError, printable
from healthposts.experiment.folder import LOCK_FILE, drafting
from healthposts.experiment.outputs import RESULT_FILE
from healthposts.experiment.params import Params
from healthposts.experiment.params.common import default_out
from healthposts.experiment.params.values import unknown_name
from healthposts.runner.check import describe
from healthposts.runner.download import download
from healthposts.runner.plan import Plan, make_plan
from healthposts.storage import locked, make_private
from healthposts.studies import STUDIES

PACKAGED = Path(__file__).parents[1] / "packaged"


def run_command(options: Namespace, checkout: Path | None) -> int:
    root = _root(checkout)
    engine = {name: value for name in ("engine", "ray_address") if (value := getattr(options, name))}
    studies = read_studies(root / "params" / options.profile, options.studies, dict(options.parameters) | engine)
    out = (options.out or default_out(studies)).expanduser()
    studies = [params.model_copy(update={"out_dir": str(out / params.study)}) for params in studies]
    plans = {params.study: make_plan(params) for params in studies}
    if options.check:
        print(printable("\n\n".join(describe(params, plans[params.study]) for params in studies)))
        return 2 if any(plan.problems for plan in plans.values()) else 0
    if all(plan.problems for plan in plans.values()):
        raise InputError("\n".join(f"{study}: {_why_not(plan)}" for study, plan in plans.items()))
    try:
        for params in studies:
            make_private(params.folder, folder=True)
    except OSError as error:
        raise InputError(f"{out} cannot be written to: {error}") from error
    with locked(out / LOCK_FILE, out):
        return _run_studies(root / "notebooks", studies, plans, out)


def download_command(options: Namespace, checkout: Path | None) -> int:
    profile = _root(checkout) / "params" / options.profile
    return download(read_studies(profile, options.studies, dict(options.parameters)))


def _root(checkout: Path | None) -> Path:
    """The folder that holds notebooks/ and params/."""
    return checkout or (PACKAGED if PACKAGED.is_dir() else Path(__file__).parents[3])


def read_studies(profile: Path, names: Sequence[str], overrides: Mapping[str, str]) -> list[Params]:
    """Each chosen study's parameters: its file in the profile's folder, then the overrides that it has."""
    by_name = STUDIES | {model.notebook: model for model in STUDIES.values()}
    for name in names:
        if name not in by_name:
            raise InputError(unknown_name(name, STUDIES, "study"))
    chosen = {study: model for study, model in STUDIES.items() if not names or model in map(by_name.get, names)}
    known = dict.fromkeys(name for model in chosen.values() for name in model.model_fields)
    if unknown := [unknown_name(name, known) for name in overrides if name not in known]:
        raise InputError("\n".join(unknown))
    if "out_dir" in overrides:
        raise InputError("Give the folder as --out. Each study's out_dir is a folder inside it.")
    studies = []
    for study, model in chosen.items():
        path = profile / f"{study}.yaml"
        own = {name: value for name, value in overrides.items() if name in model.model_fields}
        try:
            values = dict(yaml.safe_load(path.read_bytes()) or {})
        except (OSError, yaml.YAMLError, TypeError, ValueError) as error:
            raise InputError(f"{path} cannot be read as parameters: {error}") from error
        try:
            studies.append(model.checked(values | own))
        except InputError as error:
            raise InputError(f"{study}: {error}") from error
    return studies


def _run_studies(notebooks: Path, studies: Sequence[Params], plans: Mapping[str, Plan], out: Path) -> int:
    from healthposts.runner.pages import write_index

    failures = {}
    for params in studies:
        started, plan = time.perf_counter(), plans[params.study]
        if plan.problems:
            failure: str | None = _why_not(plan)
        else:
            print(f"{params.study}: started", *map(printable, plan.notices), sep="\n  ")
            try:
                failure = _run_study(notebooks / f"{params.notebook}.ipynb", params)
            except InputError as error:
                failure = str(error)
        if failure:
            failures[params.study] = failure
            print(f"{params.study}: FAILED", *printable(failure).splitlines(), sep="\n  ", file=sys.stderr)
        else:
            print(f"{params.study}: done in {time.perf_counter() - started:.0f} s")
        write_index(out, failures)
    print(printable(f"Open {out / 'index.html'}"))
    return 1 if failures else 0


def _run_study(notebook: Path, params: Params) -> str | None:
    """Execute a notebook, and replace the study's earlier files if it finishes. Otherwise return why it did not."""
    from healthposts.runner.execute import NOTEBOOK_FILE, UNFINISHED_FILE, execute
    from healthposts.runner.pages import UNFINISHED_PAGE, write_page

    folder = params.folder
    output = folder / (UNFINISHED_FILE if (folder / RESULT_FILE).is_file() else NOTEBOOK_FILE)
    with drafting(folder) as draft:
        if failure := execute(notebook, params, output):
            (draft / RESULT_FILE).unlink(missing_ok=True)
            write_page(output)
            return failure
        shutil.copy(output, draft / NOTEBOOK_FILE)
        write_page(draft / NOTEBOOK_FILE)
    for name in (UNFINISHED_FILE, UNFINISHED_PAGE):
        (folder / name).unlink(missing_ok=True)
    return None


def _why_not(plan: Plan) -> str:
    return "\n".join([*plan.problems, *plan.notices])
