"""A saved model's record, and the checks that its files are whole and hold no code."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from healthposts.errors import InputError
from healthposts.storage import file_sha256, fingerprint, read_record
from healthposts.torch_support.hub import model_revision

MODEL_FORMAT = 1
MODEL_FILE = "healthposts.json"
CARD_FILE = "README.md"
VOCABULARY_FILES = ("tokenizer.json", "vocab.*", "*.model")


def read_saved(folder: str | Path) -> dict[str, Any]:
    """A saved model's kind, settings and details, without loading its weights."""
    path = Path(folder).expanduser() / MODEL_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a saved model: it has no {MODEL_FILE}. A run keeps its own in models/.")
    return read_record(path, MODEL_FORMAT)


def checksums(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_sha256(path) for path in files}


def saved_fingerprint(folder: Path) -> str:
    """Changes whenever a verified model does. Files are hashed only if the record has no checksums of them."""
    record = read_saved(folder)
    return fingerprint(record if "sha256" in record else checksums(folder))


def verify_saved(folder: Path) -> None:
    """Raise InputError if the model is damaged, or names code to run. No model is loaded."""
    record = read_saved(folder)
    try:
        _refuse_code(folder)
        damage = next(_changed_files(folder, record["sha256"]) if "sha256" in record else _visible_damage(folder), None)
    except InputError:
        raise
    except Exception as error:
        damage = str(error)
    if damage:
        raise InputError(f"The model in {folder} is incomplete or damaged: {damage}. Copy or train it again.")


def drop_code_entries(folder: Path) -> None:
    """A hub model's `auto_map` can outlive its code. The model was trained without that code, and so loads without."""
    for path in folder.rglob("*config.json"):
        settings = json.loads(path.read_bytes())
        if settings.pop("auto_map", None) is not None:
            path.write_text(json.dumps(settings, indent=2), encoding="utf-8")


def _refuse_code(folder: Path) -> None:
    for config in folder.rglob("*config.json"):
        if config.name in ("config.json", "adapter_config.json"):
            model_revision(str(config.parent))
        # transformers would load the base model that an adapter names, in place of the weights beside it.
        if config.name == "adapter_config.json" and config.with_name(MODEL_FILE).exists():
            raise InputError(f"{config} is no part of a saved model, and would have another model loaded. Remove it.")


def _changed_files(folder: Path, recorded: dict[str, str]) -> Iterator[str]:
    # Names are matched with what the folder holds, so that a record cannot have a file elsewhere read.
    present = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    for name, digest in recorded.items():
        if name not in present:
            yield f"{name} is missing"
        elif file_sha256(present[name]) != digest:
            yield f"{name} has changed since it was saved"


def _visible_damage(folder: Path) -> Iterator[str]:
    """For models saved by 0.4.0, which have no checksums: the faults that would load without an error."""
    for encoder in (config.parent for config in folder.rglob("config.json")):
        has_vocabulary = any(any(encoder.glob(name)) for name in VOCABULARY_FILES)
        if not (has_vocabulary and (encoder / "tokenizer_config.json").is_file()):
            yield f"the tokenizer's files are missing from {encoder.name}"
    for path in folder.rglob("*"):
        for name, weights in _weights(path):
            # RoBERTa never uses its token types, which are zero.
            is_blank = weights.ndim == 2 and "token_type" not in name and not weights.any()
            if is_blank or (weights != weights).any():
                yield f"{name} in {path.name} holds {'only zeros' if is_blank else 'NaN'}"


def _weights(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix == ".safetensors":
        from safetensors import safe_open

        with safe_open(path, "pt") as tensors:
            yield from ((name, tensors.get_tensor(name)) for name in list(tensors.keys()))
    elif path.suffix == ".npz":
        with np.load(path) as arrays:
            yield from arrays.items()
    elif path.suffix == ".npy":
        yield path.stem, np.load(path)
