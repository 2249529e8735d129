"""`healthposts run`: check every study's parameters, then execute the notebooks one after another."""

import sys
import time
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from healthposts.errors import InputError, printable
from healthposts.experiment.folder import LOCK_FILE, default_out, drafting
from healthposts.experiment.outputs import RESULT_FILE
from healthposts.experiment.params import Params
from healthposts.experiment.params.values import unknown_name
from healthposts.runner.check import describe
from healthposts.runner.download import download
from healthposts.runner.plan import Plan, make_plan
from healthposts.storage import locked, make_private, project_folder
from healthposts.studies import STUDIES, design_of


def run_command(options: Namespace, checkout: Path | None) -> int:
    root = checkout or project_folder()
    engine = {name: value for name in ("engine", "ray_address") if (value := getattr(options, name))}
    studies = read_studies(root / "params" / options.profile, options.studies, dict(options.parameters) | engine)
    out = (options.out or default_out(list(studies.values()))).expanduser()
    studies = {study: params.model_copy(update={"out_dir": str(out / study)}) for study, params in studies.items()}
    plans = {study: make_plan(design_of(study), params) for study, params in studies.items()}
    if options.check:
        print(printable("\n\n".join(describe(study, studies[study].profile, plan) for study, plan in plans.items())))
        return 2 if any(plan.problems for plan in plans.values()) else 0
    if all(plan.problems for plan in plans.values()):
        raise InputError("\n".join(f"{study}: {_why_not(plan)}" for study, plan in plans.items()))
    try:
        for study in studies:
            make_private(out / study, folder=True)
    except OSError as error:
        raise InputError(f"{out} cannot be written to: {error}") from error
    with locked(out / LOCK_FILE, out):
        return _run_studies(root / "notebooks", studies, plans, out)


def download_command(options: Namespace, checkout: Path | None) -> int:
    profile = (checkout or project_folder()) / "params" / options.profile
    return download(read_studies(profile, options.studies, dict(options.parameters)))


def read_studies(profile: Path, names: Sequence[str], overrides: Mapping[str, str]) -> dict[str, Params]:
    """Each chosen study's parameters: its file in the profile's folder, then the overrides that it has."""
    for name in names:
        if name not in (*STUDIES, *STUDIES.values()):
            raise InputError(unknown_name(name, STUDIES, "study"))
    chosen = {
        study: design_of(study) for study, notebook in STUDIES.items() if not names or {study, notebook} & {*names}
    }
    known = dict.fromkeys(name for design in chosen.values() for name in design.params.model_fields)
    if unknown := [unknown_name(name, known) for name in overrides if name not in known]:
        raise InputError("\n".join(unknown))
    if "out_dir" in overrides:
        raise InputError("Give the folder as --out. Each study's out_dir is a folder inside it.")
    studies = {}
    for study, design in chosen.items():
        path = profile / f"{study}.yaml"
        own = {name: value for name, value in overrides.items() if name in design.params.model_fields}
        try:
            values = dict(yaml.safe_load(path.read_bytes()) or {})
        except (OSError, yaml.YAMLError, TypeError, ValueError) as error:
            raise InputError(f"{path} cannot be read as parameters: {error}") from error
        try:
            studies[study] = design.parameters(values | own)
        except InputError as error:
            raise InputError(f"{study}: {error}") from error
    return studies


def _run_studies(notebooks: Path, studies: Mapping[str, Params], plans: Mapping[str, Plan], out: Path) -> int:
    from healthposts.runner.pages import write_site

    failures = {}
    for study, params in studies.items():
        started, plan = time.perf_counter(), plans[study]
        if plan.problems:
            failure: str | None = _why_not(plan)
        else:
            print(f"{study}: started", *map(printable, plan.notices), sep="\n  ")
            try:
                failure = _run_study(notebooks / f"{STUDIES[study]}.ipynb", params, out / study)
            except InputError as error:
                failure = str(error)
        if failure:
            failures[study] = failure
            print(f"{study}: FAILED", *printable(failure).splitlines(), sep="\n  ", file=sys.stderr)
        else:
            print(f"{study}: done in {time.perf_counter() - started:.0f} s")
        write_site(out, failures)
    print(printable(f"Open {out / 'index.html'}"))
    return 1 if failures else 0


def _run_study(notebook: Path, params: Params, folder: Path) -> str | None:
    """Execute a notebook, and replace the study's earlier files if it finishes. Otherwise return why it did not."""
    from healthposts.runner.execute import NOTEBOOK_FILE, UNFINISHED_FILE, execute
    from healthposts.runner.pages import UNFINISHED_PAGE, write_finished

    output = folder / (UNFINISHED_FILE if (folder / RESULT_FILE).is_file() else NOTEBOOK_FILE)
    with drafting(folder) as draft:
        if failure := execute(notebook, params, output):
            (draft / RESULT_FILE).unlink(missing_ok=True)
            return failure
        write_finished(output, draft)
    for name in (UNFINISHED_FILE, UNFINISHED_PAGE):
        (folder / name).unlink(missing_ok=True)
    return None


def _why_not(plan: Plan) -> str:
    return "\n".join([*plan.problems, *plan.notices])
