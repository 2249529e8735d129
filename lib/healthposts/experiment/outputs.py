"""The files that a study leaves in its folder."""

import json
import math
import re
import shutil
import subprocess
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any, NamedTuple

from healthposts.data.fingerprint import posts_fingerprint
from healthposts.data.span_cells import span_record
from healthposts.experiment.cards import write_card
from healthposts.experiment.datasets import Dataset
from healthposts.experiment.fits import hardware
from healthposts.experiment.runs import Run
from healthposts.experiment.weights import link_or_copy
from healthposts.methods.prompted import Prompted
from healthposts.posts import Post, Prediction, Span
from healthposts.storage import make_private, write_atomically

RESULT_FORMAT = 1
RESULT_FILE = "result.json"
HEADLINE_FILE = "headline.png"
PREDICTIONS_FORMAT = 1
PACKAGES = ("healthposts", "torch", "transformers", "sentence-transformers", "scikit-learn", "numpy", "openai")


def write_predictions(folder: Path, run: Run, quote_posts: bool) -> None:
    """A JSON line per test post, which `read_posts` reads back with the predictions as its labels and spans."""
    pairs = zip(run.posts, run.predictions, strict=True)
    lines = [
        json.dumps(_line(post, prediction, run.dataset.has_spans, quote_posts)) + "\n" for post, prediction in pairs
    ]
    write_atomically(_predictions_file(folder, run.corpus, run.name), "".join(lines))


def read_predictions(folder: Path, corpus: str, method: str) -> list[Prediction]:
    """What `write_predictions` wrote, as far as scoring needs it."""
    lines = map(json.loads, _predictions_file(folder, corpus, method).read_bytes().splitlines())
    return [
        Prediction(
            line["id"],
            line.get("label"),
            spans=tuple(Span(span["label"], span["fragments"]) for span in line.get("spans", ())),
            ungrounded=tuple(line.get("ungrounded", ())),
            error=line["error"],
        )
        for line in lines
    ]


def _predictions_file(folder: Path, corpus: str, method: str) -> Path:
    return folder / "predictions" / corpus / f"{_file_name(method)}.jsonl"


class Choice(NamedTuple):
    run: Run
    reason: str | None


def best_as_fitted(runs: Sequence[Run]) -> Choice | None:
    """On the first corpus that is not case reports, the first fit with the best development F1."""
    runs = [run for run in runs if not run.knows_only_case_reports]
    trained = [run for run in runs if run.corpus == runs[0].corpus and "dev_f1" in run.fits[0].details]
    # An F1 on a sample of the development posts cannot be set against one on all of them.
    most = max((run.fits[0].dev_posts for run in trained), default=0)
    rivals = [run for run in trained if (run.dataset.task, run.fits[0].dev_posts) == (trained[0].dataset.task, most)]
    if not rivals:
        return None
    titles = ", ".join(run.title for run in rivals)
    reason = f"for the best development F1 among {titles}" if len(rivals) > 1 else None
    return Choice(max(rivals, key=lambda run: run.fits[0].details["dev_f1"]), reason)


def write_models(folder: Path, runs: Sequence[Run], best: Choice | None) -> None:
    """Save each method's first fit on the first corpus, and the one chosen as `best`. Weights are stored only once."""
    saved = {run.name: Choice(run, None) for run in runs if run.corpus == runs[0].corpus and not run.method.trivial}
    copies: dict[Path, Path] = {}
    for name, (run, reason) in (saved | ({"best": best} if best else {})).items():
        source, target = run.fits[0].model_folder, folder / "models" / _file_name(name)
        shutil.rmtree(target, ignore_errors=True)
        # If the cache is on another disk, a model's second name can still link to its first copy.
        shutil.copytree(copies.get(source, source), target, copy_function=link_or_copy)
        copies.setdefault(source, make_private(target, folder=True))
        write_card(target, run, reason)


def environment(datasets: Sequence[Dataset], runs: Sequence[Run]) -> dict[str, Any]:
    llms = [run.method.llm for run in runs if isinstance(run.method, Prompted)]
    return {
        "commit": _commit(),
        "packages": {"python": python_version(), **{name: metadata.version(name) for name in PACKAGES}},
        "hardware": "; ".join(sorted({fit.hardware for run in runs for fit in run.fits})) or hardware(),
        "models": {name: revision for run in runs for name, revision in run.method.revisions().items()},
        "precisions": {llm.name: llm.used_precision for llm in llms if llm.is_local},
        "data_sha256": {dataset.name: posts_fingerprint(dataset.posts) for dataset in datasets},
    }


def with_nulls(value: Any) -> Any:
    """JSON has no NaN, so a missing interval is written as null."""
    if isinstance(value, dict):
        return {key: with_nulls(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(with_nulls, value))
    return None if isinstance(value, float) and math.isnan(value) else value


def _line(post: Post, prediction: Prediction, has_spans: bool, quote_posts: bool) -> dict[str, Any]:
    line: dict[str, Any] = {"format": PREDICTIONS_FORMAT, "id": post.id}
    if has_spans:
        line |= {"spans": _span_records(prediction.spans), "gold_spans": _span_records(post.spans)}
        line["ungrounded"] = prediction.ungrounded if quote_posts else ["(withheld)"] * len(prediction.ungrounded)
    else:
        line |= {"label": prediction.label, "score": prediction.score, "gold_label": post.label}
    if quote_posts:
        return line | {"text": post.text, "reply": prediction.reply, "error": prediction.error}
    # A server's error can repeat the post.
    return line | {"error": prediction.error and "(withheld)"}


def _span_records(spans: Sequence[Span]) -> list[dict[str, Any]]:
    # In a file of predictions every span has its fragments, even if it is in one piece.
    return [span_record(span) | {"fragments": span.fragments} for span in spans]


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.@+-]+", "-", name).strip(".-")


def _commit() -> str:
    """The commit of the checkout, or of the git URL that the package was installed from; "" for a plain wheel."""
    checkout = Path(__file__).parents[3]
    if (checkout / "run_all.py").is_file() and (checkout / ".git").exists() and shutil.which("git"):
        describe = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(describe, capture_output=True, encoding="utf-8", check=False).stdout.strip()
    origin = json.loads(metadata.distribution("healthposts").read_text("direct_url.json") or "{}")
    return str(origin.get("vcs_info", {}).get("commit_id", ""))
