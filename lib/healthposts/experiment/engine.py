"""Where a study's fits are made: here, one after another, or as a Ray task each."""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from healthposts.data.splits import Fold
from healthposts.experiment.fits import (
    Fit,
    discard_if_unsound,
    drafting_fit,
    fit_fold,
    fit_folder,
    fit_in,
    is_finished,
    read_fit,
)
from healthposts.experiment.progress import showing_progress
from healthposts.experiment.ray_cluster import connected, unzip, zipped
from healthposts.methods import Committee, Method, Probe, TunedLlm
from healthposts.methods.prompted import Prompted
from healthposts.torch_support.device import DEVICE_VARIABLE, chosen_device

# Enough for an encoder to train well, and few enough copies of it for a machine's memory.
ENCODER_CORES = 4


class Job(NamedTuple):
    heading: str
    method: Method
    fold: Fold


def fit_all(jobs: Sequence[Job], engine: str, ray_address: str | None) -> list[Fit]:
    """Each job's fit, in order. Wherever it is made, it ends up in this machine's store."""
    movable = [job for job in jobs if engine == "ray" and not _stays_here(job.method)]
    for job in movable:
        discard_if_unsound(fit_folder(job.method, job.fold))
    unfinished = {
        (folder, id(job.fold)): job
        for job in movable
        if not is_finished(folder := fit_folder(job.method, job.fold), job.fold)
    }
    if unfinished:
        with showing_progress(f"{len(unfinished)} fits on Ray"), connected(ray_address):
            _fit_on_ray(list(unfinished.values()))
    fits = []
    for job in jobs:
        if any(job is other for other in movable):
            fits.append(read_fit(fit_folder(job.method, job.fold), job.fold))
        else:
            with showing_progress(job.heading):
                fits.append(fit_fold(job.method, job.fold))
    return fits


def llm_stays_here(method: Method) -> bool:
    """Whether it calls a server, whose key and request budget are this process's, or opens weights on this disk."""
    if isinstance(method, TunedLlm | Probe):
        # A saved one holds only what was learnt, and names the weights that it rests on.
        return _names_a_file(method.backbone if isinstance(method, TunedLlm) else method.model)
    if not isinstance(method, Prompted):
        return False
    return not method.llm.is_local or _names_a_file(method.llm.model_id, method.llm.adapter)


def resources_for(methods: Sequence[Method]) -> dict[str, Any]:
    """What to ask of the cluster for one copy of these methods."""
    import ray

    chosen, has_gpus = chosen_device(), ray.cluster_resources().get("GPU")
    pretrained = any(method.pretrained for method in methods)
    if has_gpus and pretrained and chosen != "cpu":
        return {"num_cpus": 1, "num_gpus": 1}
    # Ray does not hide a card from work that did not ask for it.
    kept_off = {"runtime_env": {"env_vars": {DEVICE_VARIABLE: "cpu"}}} if has_gpus else {}
    if not pretrained:
        return {"num_cpus": 1, **kept_off}
    machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    cores = min((int(machine["CPU"]) for machine in machines if machine.get("CPU")), default=1)
    # A machine is trusted to hold one LLM.
    has_llm = any(isinstance(method, Prompted | TunedLlm | Probe) for method in methods)
    return {"num_cpus": cores if has_llm else min(cores, ENCODER_CORES), **kept_off}


def _stays_here(method: Method) -> bool:
    named = (getattr(method, setting, None) for setting in ("model", "embedder", "task", "template"))
    # A committee's candidates are in this machine's store.
    return method.trivial or isinstance(method, Committee) or llm_stays_here(method) or _names_a_file(*named)


def _names_a_file(*names: object) -> bool:
    return any(name and isinstance(name, str | Path) and Path(name).expanduser().exists() for name in names)


def _fit_on_ray(jobs: Sequence[Job]) -> None:
    import ray

    task, running = ray.remote(_fit_on_worker), {}
    for job in jobs:
        folder = fit_folder(job.method, job.fold)
        # A model that is stored needs only its new test posts predicted.
        arguments = (type(job.method).model_validate(job.method.model_dump()), job.fold, zipped(folder))
        running[task.options(**resources_for([job.method])).remote(*arguments)] = folder
    failure = None
    while running:
        (finished,), _ = ray.wait(list(running))
        folder = running.pop(finished)
        try:
            packed = ray.get(finished)
        except ray.exceptions.RayError as error:
            # The other fits may be hours in, so they finish and are stored first.
            failure = failure or error
            continue
        with drafting_fit(folder) as draft:
            unzip(packed, draft)
        logging.getLogger("healthposts.progress").info("%d finished", len(jobs) - len(running))
    if failure:
        raise failure


def _fit_on_worker(method: Method, fold: Fold, stored: bytes) -> bytes:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "fit")
        unzip(stored, folder)
        fit_in(folder, method, fold)
        return zipped(folder)
