"""Pretrained models: which weights a name stands for, found without torch; fetching and loading them quietly."""

import json
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NoReturn

from healthposts.errors import InputError
from healthposts.storage import fingerprint

CONFIG_FILES = ("config.json", "adapter_config.json")
SMALL_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "*.codes", "README.md")


class OwnCodeError(InputError):
    """A model that would load only by running code that came with it."""


def model_revision(name: str) -> str:
    """The commit of a Hugging Face model, or a fingerprint of a folder's files.

    A model that is already downloaded keeps its revision, so reruns need no network and reuse their stored work.
    A model that names code of its own is refused.
    """
    revision = _revision(name)
    _refuse_own_code(name)
    return revision


def _revision(name: str) -> str:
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


def model_file(name: str, file: str) -> Path:
    """One file of a Hugging Face model, fetched if need be."""
    from huggingface_hub import hf_hub_download

    revision = model_revision(name)
    try:
        with _quiet_hub():
            return Path(hf_hub_download(name, file, revision=revision))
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
    """Whether a model is refused for naming code of its own. False if it is unreachable."""
    try:
        model_revision(name)
    except InputError as error:
        return isinstance(error, OwnCodeError)
    return False


def _refuse_own_code(name: str) -> None:
    """`auto_map` names a model's own code. On the hub it often outlives the architecture's move into transformers."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        for path in (Path(name, "config.json"), Path(name, "tokenizer_config.json")):
            if "auto_map" in _settings(path):
                raise OwnCodeError(
                    f"{path} names code to run (auto_map), and healthposts runs no code that comes with a model. "
                    "If transformers itself has this architecture, delete that entry."
                )
    elif isinstance(cached := try_to_load_from_cache(name, "config.json"), str):
        config = _settings(Path(cached))
        if "auto_map" in config:
            from transformers import CONFIG_MAPPING

            if config.get("model_type") not in CONFIG_MAPPING:
                raise OwnCodeError(f"{name} needs code of its own (auto_map), which healthposts never runs.")


def _settings(path: Path) -> dict[str, object]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: it holds no JSON object.") from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Load or save a model, with no fetched code, and no warnings or progress bars to stay in a notebook's output."""
    from transformers import logging as transformers_logging

    bars = transformers_logging.is_progress_bar_enabled()
    with _quiet_hub():
        _forbid_fetched_code()
        transformers_logging.disable_progress_bar()
        try:
            yield
        except ValueError as error:
            if "trust_remote_code" not in str(error):
                raise
            raise OwnCodeError(
                f"healthposts runs no code that comes with a model. {str(error).splitlines()[0]}"
            ) from None
        finally:
            if bars:
                transformers_logging.enable_progress_bar()


def _forbid_fetched_code() -> None:
    """For the rest of the process, since some layers fetch their kernel only when they first run.

    transformers' own switch is not enough: a config can name a kernel as its attention or its quantisation, and
    bitsandbytes asks for one when it is imported.
    """
    import kernels
    from transformers import dynamic_module_utils
    from transformers.integrations import hub_kernels

    os.environ["USE_HUB_KERNELS"] = "0"
    for module, fetcher in ((kernels, "get_kernel"), (hub_kernels, "get_kernel_hub")):
        setattr(module, fetcher, _refuse_kernel)
    # With no time to answer, transformers raises an error where it would offer to run a model's code.
    dynamic_module_utils.TIME_OUT_REMOTE_CODE = 0


def _refuse_kernel(repo_id: str, *_: object, **__: object) -> NoReturn:
    raise OwnCodeError(f"This model needs the kernel {repo_id} from the hub, and healthposts runs no fetched code.")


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
