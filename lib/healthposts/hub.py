"""Pretrained models: which weights a name stands for, found without torch; fetching and loading them quietly."""

import json
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from healthposts.errors import InputError
from healthposts.storage import fingerprint

CONFIG_FILES = ("config.json", "adapter_config.json")
SMALL_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "*.codes", "README.md")


def model_revision(name: str) -> str:
    """The commit of a Hugging Face model, or a fingerprint of a folder's files.

    A model that is already downloaded keeps its revision, so reruns need no network and reuse their stored work.
    """
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    folder = Path(name)
    if folder.is_dir():
        if not any((folder / config).is_file() for config in CONFIG_FILES):
            raise InputError(f"The folder {name} holds no model: it has no {' or '.join(CONFIG_FILES)}.")
        files = sorted(path for path in folder.iterdir() if path.is_file())
        return fingerprint([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    try:
        for config in CONFIG_FILES:
            if isinstance(cached := try_to_load_from_cache(name, config), str):
                return Path(cached).parent.name
        # Fetching the small config file proves access, and pins the revision for later runs.
        with _quiet_hub():
            with suppress(errors.RemoteEntryNotFoundError):
                return Path(hf_hub_download(name, CONFIG_FILES[0])).parent.name
            return Path(hf_hub_download(name, CONFIG_FILES[1])).parent.name
    except errors.GatedRepoError as error:
        raise InputError(f"{name} is gated: accept its terms at huggingface.co/{name}, then set HF_TOKEN.") from error
    except Exception as error:
        raise InputError(
            f"The model {name!r} is not a folder, and huggingface.co did not supply it ({type(error).__name__}). "
            "Check its name and the connection; a gated or private model also needs HF_TOKEN."
        ) from error


def download_model(name: str) -> int:
    """Fetch what loading a Hugging Face model needs, at the revision that runs will use. Returns its bytes."""
    from huggingface_hub import hf_hub_download, list_repo_files

    revision = model_revision(name)
    try:
        with _quiet_hub():
            files = files_to_load(list_repo_files(name, revision=revision))
            return sum(Path(hf_hub_download(name, file, revision=revision)).stat().st_size for file in files)
    except Exception as error:
        raise InputError(f"{name} could not be downloaded ({type(error).__name__}). Check the connection.") from error


def files_to_load(listed: Sequence[str]) -> list[str]:
    """Settings, tokenizer and one copy of the weights. A repository often has more, for other frameworks."""
    weights = ["model*.safetensors", "adapter_model.safetensors"]
    if not any(fnmatch(file, pattern) for file in listed for pattern in weights):
        weights = ["pytorch_model*.bin", "adapter_model.bin"]
    # sentence-transformers keeps its later steps in numbered folders.
    loadable = [file for file in listed if "/" not in file or file[0].isdigit()]
    return [file for file in loadable if any(fnmatch(Path(file).name, each) for each in (*SMALL_FILES, *weights))]


def needs_own_code(name: str) -> bool:
    """Whether a model's architecture is code in its own repository, and not in transformers. False if unreachable."""
    from huggingface_hub import try_to_load_from_cache

    try:
        model_revision(name)
    except InputError:
        return False
    path = Path(name, "config.json") if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    config = json.loads(Path(path).read_bytes()) if isinstance(path, str | Path) and Path(path).is_file() else {}
    if "auto_map" not in config:
        return False
    from transformers import CONFIG_MAPPING

    return config.get("model_type") not in CONFIG_MAPPING


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Load or save a model with no warnings, log lines or progress bars, which would stay in a notebook's output."""
    from transformers import logging as transformers_logging

    bars = transformers_logging.is_progress_bar_enabled()
    with _quiet_hub():
        transformers_logging.disable_progress_bar()
        try:
            yield
        finally:
            if bars:
                transformers_logging.enable_progress_bar()


@contextmanager
def _quiet_hub() -> Iterator[None]:
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disabled = logging.root.manager.disable
    with warnings.catch_warnings(action="ignore"), disable_progress_bars():
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(disabled)
