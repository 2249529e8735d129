"""Executing one notebook through papermill."""

import logging
import shutil
import sys
from pathlib import Path

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from healthposts.errors import printable
from healthposts.experiment.folder import DRAFT, RUNNER_HOLDS_DRAFT
from healthposts.experiment.outputs import RESULT_FILE
from healthposts.experiment.params import Params
from healthposts.storage import make_private

NOTEBOOK_FILE = "notebook.ipynb"
# A rerun's notebook until it has finished, so that a failed one replaces nothing.
UNFINISHED_FILE = "unfinished.ipynb"
LONGEST_EXPLANATION = 800


class _ThisPython(AsyncKernelManager):
    """The kernel named python3 may belong to any environment on the machine. This one is always the runner's own."""

    @property
    def kernel_spec(self) -> KernelSpec:
        # Its log lines about starting and stopping would break up the progress line. Errors arrive as messages.
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
        return KernelSpec(argv=command, language="python", display_name="healthposts", env={RUNNER_HOLDS_DRAFT: "1"})


class _Terminal:
    """Shows the notebook's progress lines: in place on a terminal, and in a log only each new fold."""

    def __init__(self) -> None:
        self._heading = ""

    def write(self, text: str) -> None:
        line = printable(text.strip().rpartition("\n")[2])
        if sys.stdout.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"  {line}"[:width].ljust(width), end="\r", flush=True)
        elif line and self._heading != (heading := line.partition(": ")[0]):
            self._heading = heading
            print(f"  {heading}")

    def flush(self) -> None:
        """Each write is flushed."""


def execute(notebook: Path, params: Params, output: Path) -> str | None:
    """Execute a notebook into `output`, with the study's files going to its open draft. If it fails, return why."""
    result = output.parent / DRAFT / RESULT_FILE
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    terminal = _Terminal()
    try:
        papermill.execute_notebook(
            _literal(notebook),
            _literal(make_private(output)),
            parameters=params.record(),
            progress_bar=False,
            stdout_file=terminal,
            kernel_manager_class=_ThisPython,
            start_timeout=300,
        )
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"[:LONGEST_EXPLANATION]
        return f"Cell {error.exec_count} raised {cause}\nThe output so far, with the traceback, is in {output}"
    except DeadKernelError:
        return (
            "The kernel died, most often for want of memory. Try a smaller model, batch_size or max_posts.\n"
            f"Finished folds are stored, and the output so far is in {output}"
        )
    except (RuntimeError, OSError) as error:
        return f"The notebook could not be executed: {error}"
    finally:
        terminal.write("")
    return None if result.is_file() else f"The notebook ended without writing {RESULT_FILE}. See {output}"


def _literal(path: Path) -> str:
    """papermill reads braces in a path as format fields, and some beginnings, such as "http", as addresses."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")
