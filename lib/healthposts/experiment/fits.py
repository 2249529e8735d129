"""Fitting a method on a fold once, and finding it on disk ever after."""

import os
import platform
import shutil
import sys
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from healthposts.data.fingerprint import posts_fingerprint
from healthposts.data.splits import Fold
from healthposts.errors import InputError
from healthposts.experiment.weights import drop_unused, share_weights
from healthposts.methods import Method
from healthposts.methods.integrity import verify_saved
from healthposts.methods.prompted import Prompted
from healthposts.posts import Post, Prediction, Reaction, Span
from healthposts.storage import read_record, write_record
from healthposts.torch_support.device import gpu_name

FIT_FORMAT = 1
WEIGHTS_POOL = ".weights"


@dataclass(frozen=True)
class Fit:
    """A fitted method's saved model and test predictions. The seconds and hardware are those of the first run."""

    model_folder: Path
    details: dict[str, Any]
    predictions: list[Prediction]
    fit_seconds: float
    predict_seconds: float
    usage: Counter[str]
    hardware: str
    dev_posts: int


def fit_fold(method: Method, fold: Fold) -> Fit:
    """Fit a fresh copy of the method and predict the test posts, skipping whichever step is already stored."""
    folder = fit_folder(method, fold)
    discard_if_unsound(folder)
    fit_in(folder, method, fold)
    return read_fit(folder, fold)


def predict_more(fit: Fit, method: Method, posts: Sequence[Post]) -> Fit:
    """The same stored model with its predictions for other posts, which are stored too."""
    folder, fold = fit.model_folder.parent, Fold([], [], posts)
    fit_in(folder, method, fold)
    return read_fit(folder, fold)


def fit_folder(method: Method, fold: Fold) -> Path:
    return method.fit_folder(fold.train, fold.dev)


def is_finished(folder: Path, fold: Fold) -> bool:
    """A request that got no reply may get one now. The replies that did arrive are in their own cache."""
    path = _test_file(folder, fold)
    return path.is_file() and not any(
        each["error"] and not each["reply"] for each in read_record(path, FIT_FORMAT)["predictions"]
    )


def discard_if_unsound(folder: Path) -> None:
    """Remove a cached fit that is damaged, or made its choices while a server was down, so that it is made again."""
    if not folder.is_dir():
        return
    if not read_record(folder / "fit.json", FIT_FORMAT)["details"].get("unanswered"):
        with suppress(InputError):
            verify_saved(folder / "model")
            return
    shutil.rmtree(folder)
    drop_unused(folder.with_name(WEIGHTS_POOL))


def fit_in(folder: Path, method: Method, fold: Fold) -> None:
    """Add what the folder lacks: the fitted model, or its predictions for these test posts."""
    if is_finished(folder, fold) and not _may_heal(folder, method, fold):
        return
    if folder.is_dir():
        # Today's settings, not the stored ones: a request budget may have been raised since.
        record = {"settings": method.model_dump(), **read_record(folder / "fit.json", FIT_FORMAT)}
        fitted = type(method).restore(folder / "model", record)
    else:
        fitted = _fit_and_store(method, fold, folder)
    path = _test_file(folder, fold)
    first_time = {"seconds": read_record(path, FIT_FORMAT)["seconds"]} if path.is_file() else {}
    write_record(path, FIT_FORMAT, _predict(fitted, fold.test) | first_time)


def read_fit(folder: Path, fold: Fold) -> Fit:
    fit, test = (read_record(path, FIT_FORMAT) for path in (folder / "fit.json", _test_file(folder, fold)))
    return Fit(
        model_folder=folder / "model",
        details=test["details"],
        predictions=[_prediction(each) for each in test["predictions"]],
        fit_seconds=fit["seconds"],
        predict_seconds=test["seconds"],
        usage=Counter(fit["usage"]) + Counter(test["usage"]),
        hardware=fit["hardware"],
        dev_posts=len(fold.dev),
    )


@contextmanager
def drafting_fit(folder: Path) -> Iterator[Path]:
    """A folder to fill, which gets its name only when it is whole, so that a kill leaves no half of a fit."""
    draft = folder.with_name(f".draft-{uuid.uuid4().hex}")
    try:
        yield draft
        share_weights(draft / "model", folder.with_name(WEIGHTS_POOL))
        try:
            draft.rename(folder)
        except OSError:
            # The model is there already, from another process or an earlier run. Only the predictions are news.
            if not folder.is_dir():
                raise
            for predictions in draft.glob("test-*.json"):
                predictions.replace(folder / predictions.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def hardware() -> str:
    """This machine in a few words, with its accelerator if torch has been using one."""
    words = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{words}, {gpu}" if "torch" in sys.modules and (gpu := gpu_name()) else words


def _fit_and_store(method: Method, fold: Fold, folder: Path) -> Method:
    started = time.perf_counter()
    fitted = type(method).model_validate(method.model_dump()).fit(fold.train, fold.dev)
    seconds = time.perf_counter() - started + fitted.details.get("seconds_before_resuming", 0)
    record = {"seconds": seconds, "details": fitted.details, "usage": fitted.usage()}
    with drafting_fit(folder) as draft:
        fitted.save(draft / "model")
        write_record(draft / "fit.json", FIT_FORMAT, {**record, "hardware": hardware()})
    return fitted


def _may_heal(folder: Path, method: Method, fold: Fold) -> bool:
    """A post that takes several requests can have a reply, and yet have failed because a server missed one of them."""
    asks_server = isinstance(method, Prompted) and not method.llm.is_local
    return asks_server and any(each.error for each in read_fit(folder, fold).predictions)


def _test_file(folder: Path, fold: Fold) -> Path:
    return folder / f"test-{posts_fingerprint(fold.test)[:32]}.json"


def _predict(fitted: Method, posts: Sequence[Post]) -> dict[str, Any]:
    started, spent = time.perf_counter(), Counter(fitted.usage())
    predictions = fitted.predict(posts)
    return {
        "seconds": time.perf_counter() - started,
        "details": fitted.details,
        "usage": dict(Counter(fitted.usage()) - spent),
        "predictions": [asdict(prediction) for prediction in predictions],
    }


def _prediction(record: dict[str, Any]) -> Prediction:
    tuples: dict[str, Any] = {name: tuple(record[name]) for name in ("ungrounded", "ungrounded_labels")}
    tuples["spans"] = tuple(Span(**span) for span in record["spans"])
    tuples["reactions"] = tuple(Reaction(**reaction) for reaction in record.get("reactions", ()))
    return Prediction(**record | tuples)
