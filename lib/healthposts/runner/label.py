"""`healthposts label`: `label_file`, with its messages in the command line's terms.

The library is imported only once the arguments have been read, so `--help` is instant.
"""

import re
import sys
import warnings
from argparse import Namespace
from typing import Any

from healthposts.errors import InputError, InputWarning, printable
from healthposts.runner.terminal import add_engine


def add_label(commands: Any) -> None:
    label = commands.add_parser(
        "label",
        help="label your own posts with the built-in model, saved models or LLMs",
        description="Write every row of INPUT to FILE, with its label or spans. A stopped run resumes when repeated.",
        epilog="Exit status: 0 done, 1 the run stopped or every post failed, 2 wrong usage or unusable input.",
    )
    label.add_argument("input", metavar="INPUT", help="a table, a JSON or text file, or a platform's export")
    label.add_argument(
        "--model",
        default=[],
        action="append",
        help="a saved model's folder, or an LLM such as ollama:llama3.1; "
        "repeat it to pass the posts that one calls Yes on to the next (default: the built-in model)",
    )
    label.add_argument(
        "--vocabulary", metavar="FILE", help="MedDRA's folder, an OBO file or a table of terms (default: HPO)"
    )
    label.add_argument(
        "--synonyms", metavar="FILE", help="a table of `term` and `preferred` names for drugs and reactions"
    )
    label.add_argument(
        "--task",
        action="append",
        default=[],
        help="one for each LLM: adr, adr_spans, drugs, self_report, flu_vaccine, flu_test or a YAML file",
    )
    label.add_argument(
        "--llm",
        action="append",
        default=[],
        help="the server that a saved prompted model is to ask, written as an LLM is for --model",
    )
    label.add_argument("--topic", help="the condition that self_report asks about, such as migraine")
    label.add_argument(
        "--precision", choices=("full", "int8"), default="full", help="of saved models: int8 is faster and less exact"
    )
    label.add_argument("--out", required=True, metavar="FILE", help="a .csv, .tsv, .xlsx, .jsonl or .parquet file")
    label.add_argument("--overwrite", action="store_true", help="replace FILE even if it is no output for this input")
    label.add_argument("--limit", type=int, metavar="N", help="take only the first N rows")
    add_engine(label, default="local")
    reading = label.add_argument_group("reading INPUT", "Columns are found by their usual names unless named here.")
    reading.add_argument("--text-column", metavar="NAME", action="append", help="repeat it to join several, in order")
    for role in ("id", "date", "author", "drug", "label", "spans", "group", "split"):
        reading.add_argument(f"--{role}-column", metavar="NAME")
    reading.add_argument("--positive", metavar="LABEL", help="the value of --label-column that means Yes")
    reading.add_argument("--tag-names", metavar="TAG", nargs="+", help="those of tags that are numbers, from 0")
    order = reading.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="03/04/2024 is 3 April")
    order.add_argument("--month-first", dest="day_first", action="store_const", const=False, help="it is 4 March")
    reading.add_argument("--encoding", help="for text that is not UTF-8, UTF-16 or Windows-1252")
    reading.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")


def label_command(options: Namespace) -> int:
    from healthposts.labelling import label_file

    models = [_model(name, "--model") for name in options.model]
    given: dict[str, Any] = {name: getattr(options, name) for name in _options()}
    given["llm"] = [_model(name, "--llm") for name in options.llm]
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = _show_warning
        try:
            summary = label_file(options.input, models, options.out, **given)
        except InputError as error:
            raise InputError(_with_flags(str(error))) from error
    print(printable(summary))
    return 0 if summary.labelled else 1


def _options() -> list[str]:
    from healthposts.data import ReadOptions

    own = ["vocabulary", "synonyms", "task", "topic", "llm", "precision", "limit", "engine", "ray_address", "overwrite"]
    return [*ReadOptions.__annotations__, *own]


def _model(name: str, flag: str) -> Any:
    if not name.lstrip().startswith("{"):
        return name
    from healthposts.experiment.params.values import as_typed

    try:
        return as_typed(name)
    except ValueError as error:
        raise InputError(f"{flag}: {error}.") from None


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"healthposts: {printable(_with_flags(str(message)))}", file=sys.stderr)


def _with_flags(message: str) -> str:
    """Where the library's message says text_column=, the command's says --text-column."""

    def flag(option: re.Match[str]) -> str:
        name = "month_first" if option[0] == "day_first=False" else option[1]
        return "--" + name.replace("_", "-") + " " * message.startswith("'", option.end())

    return re.sub(rf"(?<!\S)({'|'.join(_options())})=(True\b|False\b|(?=['\s.,]))", flag, message)
