"""Opening saved models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from healthposts.errors import InputError
from healthposts.methods.base import MODEL_FILE, MODEL_FORMAT, Method
from healthposts.storage import read_record

Precision = Literal["full", "int8"]


def load_model(folder: str | Path, precision: Precision = "full") -> Method:
    """Open what any method's `save` wrote, ready to `predict`. No code in the folder is run."""
    model = _restore(Path(folder).expanduser())
    set_precision([model], precision)
    return model


def set_precision(models: Sequence[Method], precision: Precision) -> None:
    """Switch the encoders and probes among the models to int8, if that is asked for."""
    check_precision(models, precision)
    if precision == "int8":
        for model in models:
            model.use_int8()


def check_precision(models: Sequence[Method], precision: Precision) -> None:
    if precision not in get_args(Precision):
        raise InputError(f"precision= must be full or int8, not {precision!r}.")
    if precision == "int8" and not any(model.has_int8 for model in models):
        raise InputError(
            "precision= is for saved encoders and probes. Write an LLM as {model: hf:ID, precision: int8}."
        )


def _restore(folder: Path) -> Method:
    record = read_saved(folder)
    classes = {getattr(each, "kind", None): each for each in _descendants(Method)}
    if record.get("kind") not in classes.keys() - {None}:
        raise InputError(f"{folder} holds a model of an unknown kind, {record.get('kind')!r}. Import its class first.")
    try:
        return classes[record["kind"]].restore(folder, record)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The model in {folder} is incomplete or damaged: {error}") from error


def read_saved(folder: str | Path) -> dict[str, Any]:
    """A saved model's kind, settings and details, without loading its weights."""
    path = Path(folder).expanduser() / MODEL_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a saved model: it has no {MODEL_FILE}. A run keeps its own in models/.")
    return read_record(path, MODEL_FORMAT)


def _descendants(parent: Any) -> list[type[Method]]:
    return [each for child in parent.__subclasses__() for each in (child, *_descendants(child))]
