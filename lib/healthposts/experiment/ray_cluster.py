"""Ray: joining the user's cluster, or starting one that no other machine can reach."""

import io
import logging
import os
import socket
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

from healthposts.errors import HealthpostsError, InputError

# What a local Ray holds beyond this goes to disk. Its own default is 30% of the memory.
OBJECT_STORE_BYTES = 256 * 2**20
CONNECT_SECONDS = 10


def check_engine(engine: str, address: str | None) -> None:
    if engine not in ("local", "ray"):
        raise InputError(f"The engine is local or ray, not {engine!r}.")
    if engine == "local" and address:
        raise InputError("A Ray address is of use only to the ray engine. Choose that engine, or drop the address.")
    if engine == "ray" and find_spec("ray") is None:
        raise InputError('The ray engine needs Ray, which is optional: pip install "ray[data]"')


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Ray at `address`, or a local one, for as long as the block lasts. A connection that is already open is used."""
    import ray

    ours = not ray.is_initialized()
    try:
        if ours:
            _connect(address)
        yield
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), HealthpostsError):
            raise cause from None
        raise HealthpostsError(f"Ray could not finish the work. What was finished is stored.\n{error}") from error
    finally:
        if ours:
            ray.shutdown()


@contextmanager
def on_loopback() -> Iterator[None]:
    """Ray processes that start in this block listen on 127.0.0.1 alone, and contact no other machine.

    Ray swaps 127.0.0.1 for the machine's own address unless clusters are switched off. And its API server asks the
    clouds' metadata addresses where it is, even with the dashboard and usage reports off, so that is not started.
    """
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
        patch("ray._private.accelerators.tpu._get_tpu_metadata", return_value=None),
    ):
        yield


def _connect(address: str | None) -> None:
    import ray

    # Ray Data looks at this on the driver, as it runs.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Its own code prints alarming lines about nothing. Real faults arrive as exceptions.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address is None:
        with on_loopback():
            ray.init("local", include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES, **quiet)
        return
    try:
        if address != "auto":
            # Ray itself would keep trying for minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        ray.init(address, **quiet)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"No Ray cluster answers at {address} ({error}). Give its head as HOST:PORT.") from error


def zipped(folder: Path) -> bytes:
    """A folder's files, to send to a machine that does not share this disk."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


def unzip(packed: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(folder)
