"""Running notebooks as a user does, and reading what they leave."""

import json
import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[1]


def demo_cache(folder):
    """Empty at first, unless a developer names one that already holds the demo's fits."""
    return Path(os.environ.get("HEALTHPOSTS_DEMO_CACHE") or folder / "cache")


def run_all(folder, *arguments, cache=None):
    places = {"HEALTHPOSTS_CACHE": str(cache or demo_cache(folder)), "HEALTHPOSTS_DATA": str(folder / "no-corpora")}
    command = [sys.executable, ROOT / "run_all.py", *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | places, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def sole_use_of_fits(folder):
    """Keeps a test that adds to the demo's fits apart from one, in another worker, that counts them."""
    return FileLock(folder / "fits.lock")


def result_of(folder, study, out="runs/demo"):
    return json.loads((folder / out / study / "result.json").read_text(encoding="utf-8"))


def f1_rows(result, **scope):
    rows = [row for row in result["scores"] if row["metric"] in ("f1", "exact_f1", "overlap_f1")]
    return [row for row in rows if all(row.get(key) == value for key, value in scope.items())]
