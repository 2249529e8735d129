"""Which files a local model is made of, found without loading torch."""

import json
from dataclasses import dataclass
from pathlib import Path

from healthposts.errors import InputError
from healthposts.llm.local.architecture import PACKABLE, is_large
from healthposts.torch_support.device import best_device
from healthposts.torch_support.hub import model_revision


@dataclass(frozen=True)
class Source:
    """A folder or a hub id, at one revision."""

    name: str
    revision: str

    @property
    def commit(self) -> str | None:
        """What to ask the hub for. A downloaded commit loads without the network."""
        return None if Path(self.name).is_dir() else self.revision

    def file(self, filename: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        if self.commit is None:
            path = Path(self.name) / filename
            return path if path.is_file() else None
        if (cached := try_to_load_from_cache(self.name, filename)) is not None:
            return Path(cached) if isinstance(cached, str) else None
        try:
            # Asking for the main branch records its commit, which `model_revision` finds on the next run.
            return Path(hf_hub_download(self.name, filename))
        except errors.EntryNotFoundError:
            return None
        except errors.GatedRepoError as error:
            raise InputError(
                f"{self.name} is gated: accept its terms at huggingface.co/{self.name}, then set HF_TOKEN."
            ) from error


@dataclass(frozen=True)
class Weights:
    base: Source
    adapter: Source | None
    precision: str


def find_weights(name: str, adapter: str | None, precision: str | None) -> Weights:
    """`name` may itself be a peft adapter, which then names its base model."""
    named = _source(name)
    if named.file("config.json"):
        return Weights(named, _source(adapter) if adapter else None, precision or _usual_precision(named))
    adapter_config = named.file("adapter_config.json")
    if adapter_config is None:
        raise InputError(f"{name} is neither a transformers model nor a peft adapter: it has no config.json.")
    if adapter:
        raise InputError(f"{name} is an adapter already, so it cannot take the adapter {adapter}.")
    try:
        base = json.loads(adapter_config.read_text(encoding="utf-8"))["base_model_name_or_path"].strip()
    except (ValueError, KeyError, AttributeError) as error:
        raise InputError(f"{adapter_config} does not name its base model in base_model_name_or_path.") from error
    return Weights(_source(base), named, precision or _usual_precision(_source(base)))


def _usual_precision(base: Source) -> str:
    """Without bf16 instructions, a large model's 16-bit weights must be widened for every product, which is slow."""
    path = base.file("config.json")
    try:
        config = json.loads(path.read_bytes()) if path else {}
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not is_large(config) or config.get("model_type") not in PACKABLE:
        return "full"
    from healthposts.torch_support.linear import has_onednn, multiplies_bf16

    return "int8" if best_device().type == "cpu" and has_onednn() and not multiplies_bf16() else "full"


def _source(name: str) -> Source:
    return Source(name, model_revision(name))
