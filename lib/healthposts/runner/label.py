"""`healthposts label`: `label_file`, with its messages in the command line's terms."""

import re
import sys
import warnings
from argparse import Namespace
from typing import Any

from healthposts.data import ReadOptions
from healthposts.errors import InputError, InputWarning
from healthposts.labelling import label_file

_OPTIONS = [*ReadOptions.__annotations__, "task", "topic", "precision", "limit", "engine", "ray_address", "overwrite"]
_OPTION_IN_MESSAGE = re.compile(rf"(?<!\S)({'|'.join(_OPTIONS)})=(True\b|False\b|(?=['\s.,]))")


def label_command(options: Namespace) -> int:
    models = [_model(name) for name in options.model]
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = _show_warning
        try:
            summary = label_file(options.input, models, options.out, **{n: getattr(options, n) for n in _OPTIONS})
        except InputError as error:
            raise InputError(_with_flags(str(error))) from error
    print(summary)
    return 0 if summary.labelled else 1


def _model(name: str) -> Any:
    if not name.lstrip().startswith("{"):
        return name
    from healthposts.params.values import as_typed

    try:
        return as_typed(name)
    except ValueError as error:
        raise InputError(f"--model: {error}.") from None


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"healthposts: {_with_flags(str(message))}", file=sys.stderr)


def _with_flags(message: str) -> str:
    """Where the library's message says text_column=, the command's says --text-column."""

    def flag(option: re.Match[str]) -> str:
        name = "month_first" if option[0] == "day_first=False" else option[1]
        return "--" + name.replace("_", "-") + " " * message.startswith("'", option.end())

    return _OPTION_IN_MESSAGE.sub(flag, message)
