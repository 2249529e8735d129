"""The parts of a result and of a notebook that may be published. Whatever is not named here stays behind."""

from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from nbformat import v4
from papermill.translators import translate_parameters

from healthposts.report.markup import HTML_OPENING
from healthposts.runner.finishing import INJECTED, PARAMETERS, fill_summary, fold, tags_of
from healthposts.studies import design_of

RESULT_KEYS = (
    *("format", "study", "profile", "params", "withheld", "seconds", "environment", "headline"),
    *("samples", "skipped", "scores", "costs", "claims", "findings", "methods", "paper_method"),
)
ENVIRONMENT_KEYS = ("commit", "packages", "hardware", "models", "precisions", "data_sha256")
# Of a model on a server, neither its address nor its key's variable.
SERVER_MODEL_KEYS = ("model", "temperature", "top_p", "input_price", "output_price", "mask")
NOTEBOOK_METADATA = ("kernelspec", "language_info")
MEDIA = ("text/html", "image/png", "text/plain")


def allowed_result(result: Mapping[str, Any]) -> dict[str, Any]:
    study, environment = result["study"], _only(result["environment"], ENVIRONMENT_KEYS)
    params = _only(result["params"], design_of(study).params.model_fields)
    params |= {"out_dir": f"runs/{result['profile']}/{study}", "ray_address": None}
    return _only(result, RESULT_KEYS) | {"params": _setting(params), "environment": _setting(environment)}


def allowed_notebook(notebook: Any, result: Mapping[str, Any]) -> Any:
    """Its prose and code, and the tables and figures that `report` made. The allowed `result` supplies the rest."""
    cells = []
    for cell in notebook.cells:
        kept = {"id": cell.id, "metadata": _only(cell.metadata, ["tags"])}
        if cell.cell_type == "markdown":
            cells.append(v4.new_markdown_cell(cell.source, **kept))
        elif cell.cell_type == "code" and PARAMETERS not in tags_of(cell):
            injected = INJECTED in tags_of(cell)
            source = translate_parameters("python3", "python", result["params"]) if injected else cell.source
            outputs = [_output(output) for output in cell.outputs if _is_from_report(output)]
            cells.append(v4.new_code_cell(source, execution_count=cell.execution_count, outputs=outputs, **kept))
    allowed = v4.new_notebook(cells=cells, metadata=_only(notebook.metadata, NOTEBOOK_METADATA))
    fill_summary(allowed, result)
    fold(allowed)
    return allowed


def _is_from_report(output: Any) -> bool:
    """Warnings, logs and bare values are not, and do not heed `quote_posts`."""
    is_figure = "alt" in output.get("metadata", {}).get("image/png", {})
    return is_figure or bool(output.get("data", {}).get("text/html", "").startswith(HTML_OPENING))


def _output(output: Any) -> Any:
    count, metadata = _only(output, ["execution_count"]), _only(output.metadata, MEDIA)
    return v4.new_output(output.output_type, _only(output.data, MEDIA), metadata=metadata, **count)


def _setting(value: Any) -> Any:
    """A path that leads out of the working folder is cut to its last part."""
    if isinstance(value, dict):
        on_server = value.keys() & {"base_url", "api_key_env"}
        kept = _only(value, SERVER_MODEL_KEYS) if on_server else value
        return {_setting(key): _setting(each) for key, each in kept.items()}
    if isinstance(value, list):
        return list(map(_setting, value))
    if not isinstance(value, str):
        return value
    # A model's folder can follow its provider, as in hf:/models/mine.
    provider, colon, rest = value.partition(":")
    if colon and len(provider) > 1 and provider.isalpha():
        return f"{provider}:{_setting(rest)}"
    # This reads both kinds of slash.
    path = PureWindowsPath(value)
    return path.name if path.anchor or value.startswith(("~", "..")) else value


def _only(record: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    allowed = set(keys)
    return {key: value for key, value in record.items() if key in allowed}
