"""A study's folder. New files wait in a draft, and take the place of the old ones only once all are whole."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from healthposts.data import CATALOGUE
from healthposts.errors import InputError
from healthposts.experiment.outputs import RESULT_FILE
from healthposts.experiment.params.common import Params, post_sources
from healthposts.methods.base import MODEL_FILE
from healthposts.storage import fingerprint, locked, make_private

# Set for the runner's kernel. The runner has opened the draft, and adds the pages before it replaces anything.
RUNNER_HOLDS_DRAFT = "HEALTHPOSTS_RUNNER_HOLDS_DRAFT"
DRAFT, LOCK_FILE = ".draft", ".lock"
# They hold posts or authors, so an earlier run's must not outlive it.
OPTIONAL_FILES = ("authors.csv", "generated.jsonl")


def study_folder(study: str, params: Params) -> Path:
    return Path(params.out_dir).expanduser() if params.out_dir else default_out([params]) / study


def default_out(studies: Sequence[Params]) -> Path:
    """runs/PROFILE. A run on the user's own files gets a folder named after them, so that it replaces no other."""
    names = [name for params in studies for name in post_sources(dict(params)) if name not in CATALOGUE]
    files = list(dict.fromkeys(Path(name).expanduser().resolve() for name in names))
    own = f"-{files[0].stem[:40]}-{fingerprint(sorted(files))[:4]}" if files else ""
    return Path("runs", studies[0].profile + own)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder to write a study's files in. They move into `folder` if the block ends with result.json there."""
    draft = folder / DRAFT
    if os.environ.get(RUNNER_HOLDS_DRAFT) and draft.is_dir():
        yield draft
        return
    with locked(folder / LOCK_FILE, folder):
        shutil.rmtree(draft, ignore_errors=True)
        try:
            yield make_private(draft, folder=True)
            if (draft / RESULT_FILE).is_file():
                _move_in(draft, folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _move_in(draft: Path, folder: Path) -> None:
    """Only renames, which are undone if one fails. result.json leaves first and comes last, so it never marks a mix."""
    files = [path for path in draft.iterdir() if path.is_file() and path.name != RESULT_FILE]
    entries = [*draft.glob("predictions/*/*"), *draft.glob("models/*"), *files, draft / RESULT_FILE]
    names = [entry.relative_to(draft) for entry in entries]
    for name in names:
        target = folder / name
        if target.is_dir() and not (target / MODEL_FILE).is_file():
            raise InputError(f"{target} is in the way, and is not a saved model. Move it, or choose another out_dir.")
        if len(name.parts) > 1:
            make_private(folder / name.parts[0], folder=True)
            make_private(target.parent, folder=True)
    old = [
        path for name in dict.fromkeys([*names[::-1], *map(Path, OPTIONAL_FILES)]) if (path := folder / name).exists()
    ]
    moves = [(path, draft / f".old-{number}") for number, path in enumerate(old)]
    moves += [(draft / name, folder / name) for name in names]
    done = []
    try:
        for source, target in moves:
            done.append((source.rename(target), source))
    except BaseException:
        for target, source in reversed(done):
            target.rename(source)
        raise
