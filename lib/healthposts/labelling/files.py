"""From a file to a labelled file, in three passes: look over the rows, label them in batches, write the output."""

import hashlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

from tqdm import tqdm

from healthposts.coding import Terminology
from healthposts.data.columns import name_key
from healthposts.data.source import ReadOptions, Row
from healthposts.errors import InputError, InputWarning
from healthposts.experiment.ray_cluster import check_engine
from healthposts.labelling.batches import Answer, Work, batch_size, encode_batch, label_batch, stored_work
from healthposts.labelling.batching import batched
from healthposts.labelling.chain import finds_reactions, finds_spans, gives_labels, reads_sentences
from healthposts.labelling.coded import with_terms
from healthposts.labelling.destination import Destination
from healthposts.labelling.export import Export
from healthposts.labelling.models import Chain, ModelName, open_chain
from healthposts.labelling.summary import Summary
from healthposts.labelling.tables import table_for
from healthposts.methods import Method
from healthposts.methods.loading import LlmName, Precision, check_precision, set_precision
from healthposts.methods.prompted import Prompted
from healthposts.storage import fingerprint

NO_TEXT = Answer(error="The row has no text, or a removed one.")
PREFIX = "predicted_"


def label_file(
    path: str | PathLike[str],
    model: ModelName | Sequence[ModelName] | None = None,
    out: str | PathLike[str] | None = None,
    *,
    vocabulary: str | PathLike[str] | None = None,
    synonyms: str | Path | None = None,
    task: str | Path | Sequence[str | Path] = (),
    topic: str | None = None,
    llm: LlmName | Sequence[LlmName] = (),
    precision: Precision = "full",
    limit: int | None = None,
    engine: Literal["local", "ray"] = "local",
    ray_address: str | None = None,
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> Summary:
    """Write every row of `path` to `out`, with what the models say about it. This is `healthposts label`.

    `model` is a saved model's folder or an LLM, or a list to chain them. Each LLM takes the next `task`.
    With none, the built-in model finds the reactions, and they are coded with `vocabulary` and `synonyms`.
    `llm` names the server, or servers, that saved prompted models are to ask.
    `options` are those of `read_posts`. A call that was stopped carries on from its last batch when it is repeated.
    """
    check_engine(engine, ray_address)
    if out is None:
        raise InputError("Name the file to write, as in label_file('export.csv', out='labelled.xlsx').")
    if limit is not None and limit < 1:
        raise InputError("limit= must be at least 1.")
    export, out = Export(path, options, limit), Path(out).expanduser()
    table = table_for(out, export.source)
    destination = Destination(out, export.source.path, overwrite)
    with destination.locked():
        chain = open_chain(_listed(() if model is None else model), _listed(task), topic, _listed(llm or ()))
        check_precision(chain.models, precision)
        terminology = _terminology(chain.models, vocabulary, synonyms)
        key = fingerprint([export.source.path.resolve(), export.source.options, limit, chain.key, precision])[:32]
        for row in _progress("Reading", None, export.rows(table.nests)):
            table.note(row)
        columns = _new_columns(chain.models, [*table.columns, *export.annotated])
        summary = Summary(
            out, columns, precision, notices=chain.notices + ([terminology.credit] if terminology else [])
        )
        with stored_work(key) as work:
            with _progress("Labelling", table.rows) as bar:
                batches = _Batches(export, chain, work, bar)
                for digest, answers in _label(batches.unfinished(), chain.models, precision, engine, ray_address):
                    work.store(digest, answers)
                    bar.update(batches.sizes[digest])
            summary.resumed, summary.read = batches.resumed, export.account
            in_order = _answers(batches.digests, work, chain.models, terminology, summary)
            rows = _joined(export, table.nests, in_order, summary.columns)
            with destination.drafting() as draft:
                table.write(draft, iter(_progress("Writing", table.rows, rows)), summary.columns)
                export.check_unchanged()
    return summary


class _Batches:
    """Cuts the posts into batches, and remembers their order."""

    def __init__(self, export: Export, chain: Chain, work: Work, bar: Any) -> None:
        self._export, self._chain, self._work, self._bar = export, chain, work, bar
        self.digests: list[str] = []
        self.sizes: dict[str, int] = {}
        self.resumed = 0

    def unfinished(self) -> Iterator[tuple[str, str]]:
        models, any_text = self._chain.models, False
        posts = self._export.posts(with_dates=any(model.reads_dates for model in models))
        for some in batched(posts, lambda post: len(post.text) if post else 0, batch_size(models)):
            batch, any_text = encode_batch(some, models), any_text or any(some)
            digest = hashlib.sha256(batch.encode()).hexdigest()
            self.digests.append(digest)
            is_repeat = digest in self.sizes
            self.sizes[digest] = len(some)
            if is_repeat or self._work.is_finished(digest):
                self.resumed += 0 if is_repeat else len(some)
                self._bar.update(len(some))
            else:
                yield digest, batch
        if not any_text:
            raise self._export.source.error("none of its rows has any text. Check text_column=.")


def _label(
    batches: Iterator[tuple[str, str]],
    models: Sequence[Method],
    precision: Precision,
    engine: str,
    ray_address: str | None,
) -> Iterator[tuple[str, str]]:
    if engine == "ray":
        from healthposts.experiment.engine import llm_stays_here
        from healthposts.labelling.on_ray import label_on_ray

        if not any(map(llm_stays_here, models)):
            if any(model.details.get("calibrated_on") for model in models):
                from healthposts.llm.local.loading import unload

                unload()  # The workers need the memory that calibrating took.
            return label_on_ray(batches, models, precision, ray_address)
        notice = "Ray is not used: an LLM behind a server, or in a folder on this machine, is run from this process."
        warnings.warn(notice, InputWarning, stacklevel=3)
    set_precision(models, precision)
    return ((digest, label_batch(batch, models)) for digest, batch in batches)


def _terminology(
    models: Sequence[Method], vocabulary: str | PathLike[str] | None, synonyms: str | Path | None
) -> Terminology | None:
    if finds_reactions(models):
        return Terminology(vocabulary, synonyms)
    if vocabulary is not None or synonyms is not None:
        raise InputError("vocabulary= and synonyms= are for the built-in model, or one that was fine-tuned from it.")
    return None


def _answers(
    digests: Iterable[str], work: Work, models: Sequence[Method], terminology: Terminology | None, summary: Summary
) -> Iterator[Answer]:
    llms = [model.llm if isinstance(model, Prompted) else None for model in models]
    for found in filter(None, map(work.find, digests)):
        answers = found._replace(rows=with_terms(found.rows, terminology)) if terminology else found
        summary.count(answers, llms)
        yield from (row or NO_TEXT for row in answers.rows)


def _joined(export: Export, nested: bool, answers: Iterator[Answer], columns: Mapping[str, str]) -> Iterator[Row]:
    try:
        for row, answer in zip(export.rows(nested), answers, strict=True):
            if answer.tidied_text and export.holds(row, answer.tidied_text):
                answer = answer._replace(tidied_text=None)
            yield Row(row.place, row.cells | {name: getattr(answer, field) for field, name in columns.items()})
    except ValueError:
        export.check_unchanged()
        raise


def _new_columns(models: Sequence[Method], existing: Iterable[str]) -> dict[str, str]:
    """The output's name for each field of Answer that these models fill. It is never one that the input has."""
    classifiers = list(filter(gives_labels, models))
    groups = [
        (["label"], bool(classifiers)),
        (["score"], bool(classifiers)),
        (["sentence"], any(map(reads_sentences, classifiers))),
        (["reaction_terms"], finds_reactions(models)),
        (["reactions"], finds_reactions(models)),
        # These are renamed together, or the input's own spans would be read back against our text.
        (["spans", "tidied_text"], finds_spans(models)),
        (["error"], True),
    ]
    taken = set(map(name_key, existing))
    names: dict[str, str] = {}
    for fields in (fields for fields, applies in groups if applies):
        prefix = ""
        while any(name_key(prefix + field) in taken for field in fields):
            prefix += PREFIX
        names |= {field: prefix + field for field in fields}
    return names


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _progress(step: str, total: int | None, rows: Iterable[Row] | None = None) -> Any:
    """A bar that shows only on a terminal, and leaves no trace."""
    return tqdm(rows, desc=step, total=total, unit=" rows", unit_scale=True, leave=False, disable=None)
