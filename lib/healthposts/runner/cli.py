"""The `healthposts` command. It imports little until the arguments have been read, so `--help` is instant."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from healthposts import __version__
from healthposts.errors import HealthpostsError, InputError, printable
from healthposts.runner.label import add_label, label_command
from healthposts.runner.terminal import add_engine

PROFILES = ("demo", "cpu", "gpu", "paper")
FAILED, UNUSABLE_INPUT, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None, checkout: Path | None = None) -> int:
    """Run a command and return its exit status. `checkout` is a clone whose notebooks are to be run."""
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows console's code page may lack a character of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    warnings.formatwarning = _format_warning
    try:
        if options.command == "cache":
            from healthposts.runner.cache import cache_command

            return cache_command(options.prune)
        if options.command == "label":
            return label_command(options)
        if options.command == "publish":
            from healthposts.runner.publish import publish

            studies = publish(options.run.expanduser(), options.book.expanduser())
            print(printable(f"Published in {options.book}: {', '.join(studies)}"))
            return 0
        if options.command == "compare":
            from healthposts.runner.compare import comparison

            print(printable(comparison([run.expanduser() for run in options.runs])), end="")
            return 0
        if options.command == "pages":
            from healthposts.runner.publish import rewrite_pages

            rewrite_pages(options.folder.expanduser())
            print(printable(f"Open {options.folder / 'index.html'}"))
            return 0
        from healthposts.runner.run import download_command, run_command

        return (download_command if options.command == "download" else run_command)(options, checkout)
    except (HealthpostsError, OSError) as error:
        print(f"healthposts: {printable(error)}", file=sys.stderr)
        return UNUSABLE_INPUT if isinstance(error, InputError) else FAILED
    except KeyboardInterrupt:
        print("\nStopped. Finished work is stored: the same command carries on from here.", file=sys.stderr)
        return INTERRUPTED


def _format_warning(message: Warning | str, *_: object, **__: object) -> str:
    return f"healthposts: {printable(message)}\n"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="healthposts", description="Mine health information from social media posts.")
    parser.add_argument("--version", action="version", version=f"healthposts {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    _add_run(commands)
    _add_download(commands)
    add_label(commands)
    _add_compare(commands)
    _add_publish(commands)
    _add_pages(commands)
    _add_cache(commands)
    return parser


def _add_run(commands: Any) -> None:
    run = commands.add_parser(
        "run",
        help="execute the study notebooks and render their pages",
        description="Execute the study notebooks and render their pages.",
        epilog="Exit status: 0 done, 1 a notebook failed, 2 wrong usage or unusable input.",
    )
    _add_studies(run)
    run.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: runs/PROFILE, or for your own file runs/PROFILE-ITS_NAME-XXXX)",
    )
    run.add_argument(
        "--sweep",
        nargs=2,
        metavar=("NAME", "V1,V2"),
        help="make a run for each value of a parameter, then compare them; a value that is a list goes in brackets",
    )
    run.add_argument("--check", action="store_true", help="run nothing: say what is missing and estimate the work")
    add_engine(run, default=None)


def _add_download(commands: Any) -> None:
    download = commands.add_parser(
        "download",
        help="fetch the models and open corpora of a run beforehand",
        description="Fetch what `run` would with the same arguments, and print the size of each model.",
        epilog="Exit status: 0 done, 1 something could not be fetched, 2 wrong usage.",
    )
    _add_studies(download)


def _add_compare(commands: Any) -> None:
    compare = commands.add_parser(
        "compare",
        help="set the scores of several runs side by side",
        description="Print each method's F1 in each run, with a paired test where the posts are the same.",
    )
    compare.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder, or one study's in it")


def _add_publish(commands: Any) -> None:
    publish = commands.add_parser(
        "publish",
        help="copy a run's notebooks and results to a folder for others to read",
        description="Copy each finished study, and write its site. It refuses if a real post is quoted.",
    )
    publish.add_argument("run", type=Path, metavar="RUN", help="the folder that a run wrote, such as runs/cpu")
    publish.add_argument("book", type=Path, metavar="FOLDER", help="where to publish, such as results")


def _add_pages(commands: Any) -> None:
    pages = commands.add_parser(
        "pages",
        help="write a folder's pages again, without running anything",
        description="Write the index, the studies' pages and the manual again, from the notebooks and results there.",
    )
    pages.add_argument("folder", type=Path, metavar="FOLDER", help="a folder that `run` or `publish` wrote")


def _add_cache(commands: Any) -> None:
    cache = commands.add_parser(
        "cache",
        help="show the size of the cached fits and replies, or delete them",
        description="Show the size of each part of the cache. Do not prune it while a run is under way.",
    )
    cache.add_argument(
        "--prune",
        nargs="*",
        metavar="PART",
        help="delete the fits, or the parts named: fits, labelling or replies (which you may have paid for)",
    )


def _add_studies(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "studies",
        nargs="*",
        metavar="STUDY",
        help="adr_detection, adr_extraction, redose_ner, flu_ve, llm_augmentation or your_posts (default: all)",
    )
    command.add_argument("--profile", choices=PROFILES, default="demo", help="the size of the run (default: demo)")
    command.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in each chosen study that has it; write a list as a,b",
    )
