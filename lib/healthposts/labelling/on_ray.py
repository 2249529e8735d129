"""Batches through Ray Data, with the models held by each worker."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from healthposts.experiment.engine import resources_for
from healthposts.experiment.ray_cluster import connected, unzip, zipped
from healthposts.labelling.batches import label_batch
from healthposts.methods import Method
from healthposts.methods.loading import Precision, open_saved, set_precision

# Workers that may be lost in a row while loading the models, before the fault is taken to be the models'.
LOSSES_WHILE_LOADING = 3


def label_on_ray(
    batches: Iterable[tuple[str, str]], models: Sequence[Method], precision: Precision, address: str | None
) -> Iterator[tuple[str, str]]:
    """Takes (digest, batch) and gives (digest, answers), in the order in which they finish."""
    import pyarrow
    import ray
    import ray.data

    packed = list(map(_packed, models))
    # An encoder or a processor that int8 does not suit is refused here, and not by each worker.
    set_precision(models, precision)
    with connected(address):
        # The driver owns these, so the loss of a worker loses none. Ray moves them to disk as its store fills.
        blocks: list[Any] = [
            ray.put(pyarrow.table({"digest": [digest], "batch": [batch]})) for digest, batch in batches
        ]
        if not blocks:
            return
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        needs, cluster = resources_for(models), ray.cluster_resources()
        room = cluster["GPU"] if "num_gpus" in needs else cluster.get("CPU", 0) // needs["num_cpus"]
        workers = max(1, min(int(room), len(blocks)))
        dataset = ray.data.from_arrow_refs(blocks)
        dataset.context.enable_progress_bars = False
        dataset.context.max_consecutive_actor_init_deaths = LOSSES_WHILE_LOADING
        # An LLM on a CPU can take longer over one batch than Ray Data would wait.
        dataset.context.execution_no_progress_timeout_s = -1
        labelled: Any = dataset.map_batches(
            _Worker,
            batch_size=None,
            batch_format="pyarrow",
            fn_constructor_args=([ray.put(each) for each in packed], precision),
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=workers, max_size=workers),
            **needs,
        )
        for table in labelled.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            yield from zip(table["digest"].to_pylist(), table["answers"].to_pylist(), strict=True)


def _packed(model: Method) -> bytes:
    with TemporaryDirectory() as folder:
        model.save(folder)
        return zipped(Path(folder))


class _Worker:
    def __init__(self, packed_models: Sequence[Any], precision: Precision) -> None:
        import ray

        self._models = []
        for packed in packed_models:
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                unzip(ray.get(packed), Path(folder))
                self._models.append(open_saved(folder, []))
        set_precision(self._models, precision)

    def __call__(self, table: Any) -> Any:
        answers = [label_batch(batch, self._models) for batch in table["batch"].to_pylist()]
        return table.select(["digest"]).append_column("answers", [answers])
