"""`healthposts run`: check every study's parameters, then execute the notebooks one after another."""

import sys
import time
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from healthposts.errors import InputError, printable
from healthposts.experiment.folder import LOCK_FILE, default_out, drafting
from healthposts.experiment.outputs import RESULT_FILE
from healthposts.experiment.params import Params
from healthposts.experiment.params.values import unknown_name
from healthposts.runner.check import describe
from healthposts.runner.download import download
from healthposts.runner.plan import Plan, make_plan
from healthposts.runner.sweep import COMPARISON_FILE, swept
from healthposts.storage import locked, make_private, project_folder, write_atomically
from healthposts.studies import STUDIES, design_of


class Job(NamedTuple):
    """The studies of one run, checked, and the folder that they write to."""

    studies: dict[str, Params]
    plans: dict[str, Plan]
    out: Path


def run_command(options: Namespace, checkout: Path | None) -> int:
    root = checkout or project_folder()
    engine = {name: value for name in ("engine", "ray_address") if (value := getattr(options, name))}
    overrides = dict(options.parameters) | engine
    variants = swept(options.sweep[0], options.sweep[1], overrides) if options.sweep else {"": overrides}
    chosen = {
        name: read_studies(root / "params" / options.profile, options.studies, each) for name, each in variants.items()
    }
    usual = default_out([params for studies in chosen.values() for params in studies.values()])
    out = (options.out or Path(f"{usual}-sweep-{options.sweep[0]}" if options.sweep else usual)).expanduser()
    jobs = [_job(studies, out / name) for name, studies in chosen.items()]
    if options.check:
        return _check(jobs)
    for job in jobs:
        if all(plan.problems for plan in job.plans.values()):
            raise InputError("\n".join(f"{study}: {_why_not(plan)}" for study, plan in job.plans.items()))
    finished = [job.out for job in jobs if _run(root / "notebooks", job)]
    if len(finished) > 1:
        from healthposts.runner.compare import comparison

        write_atomically(out / COMPARISON_FILE, text := comparison(finished, list(jobs[0].studies)))
        print(printable(f"\n{text}\nThis is also in {out / COMPARISON_FILE}"))
    return 0 if len(finished) == len(jobs) else 1


def _job(studies: Mapping[str, Params], out: Path) -> Job:
    placed = {study: params.model_copy(update={"out_dir": str(out / study)}) for study, params in studies.items()}
    return Job(placed, {study: make_plan(design_of(study), params) for study, params in placed.items()}, out)


def _check(jobs: Sequence[Job]) -> int:
    reports = [
        describe(f"{job.out.name}/{study}" if len(jobs) > 1 else study, job.studies[study].profile, plan)
        for job in jobs
        for study, plan in job.plans.items()
    ]
    print(printable("\n\n".join(reports)))
    return 2 if any(plan.problems for job in jobs for plan in job.plans.values()) else 0


def _run(notebooks: Path, job: Job) -> bool:
    """Whether every study finished."""
    try:
        for study in job.studies:
            make_private(job.out / study, folder=True)
    except OSError as error:
        raise InputError(f"{job.out} cannot be written to: {error}") from error
    with locked(job.out / LOCK_FILE, job.out):
        return not _run_studies(notebooks, *job)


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


def _run_studies(
    notebooks: Path, studies: Mapping[str, Params], plans: Mapping[str, Plan], out: Path
) -> dict[str, str]:
    """Why each study that failed did so."""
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
    return failures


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
