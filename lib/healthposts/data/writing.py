"""Posts with their spans as BioC XML or a brat folder, for annotation tools. `read_posts` reads both back."""

import re
import shutil
import uuid
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from healthposts.data.formats.brat import IDS_FILE, IDS_FORMAT
from healthposts.errors import InputError
from healthposts.posts import Post, Span, encodable
from healthposts.storage import write_atomically, write_record

_NOT_IN_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A name that every system takes. Windows keeps a few for its devices.
_FILE_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w[\w.-]{0,99}(?<!\.)", re.ASCII | re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+")


def write_bioc(posts: Sequence[Post], path: str | PathLike[str]) -> None:
    """A document for each post. Offsets count characters, and a control character that XML forbids becomes U+FFFD."""
    import bioc

    collection = bioc.BioCCollection.of_documents(*map(_document, posts)) if posts else bioc.BioCCollection()
    collection.source = "healthposts"
    write_atomically(Path(path).expanduser(), bioc.biocxml.dumps(collection))


def write_brat(posts: Sequence[Post], folder: str | PathLike[str]) -> None:
    """A .txt and an .ann file for each post, in a new folder. If ids cannot be file names, the files are numbered."""
    folder = Path(folder).expanduser()
    if folder.exists():
        raise InputError(f"{folder} exists, and may hold someone's corrections. Choose a new folder.")
    labels = sorted({span.label for post in posts for span in post.spans})
    if odd := [label for label in labels if not re.fullmatch(r"\S+", label)]:
        raise InputError(f"brat's span types are single words, and {odd[0]!r} is not. Rename it, or write BioC.")
    ids = [post.id for post in posts]
    usable = all(map(_FILE_NAME.fullmatch, ids)) and len({each.lower() for each in ids}) == len(ids)
    names = ids if usable else [str(number).zfill(len(str(len(ids)))) for number in range(1, len(ids) + 1)]
    files = {"annotation.conf": "\n".join(["[entities]", *labels, "[relations]", "[events]", "[attributes]", ""])}
    for name, post in zip(names, posts, strict=True):
        # Readers drop one byte-order mark.
        files[f"{name}.txt"] = "\ufeff" * post.text.startswith("\ufeff") + post.text
        files[f"{name}.ann"] = "".join(_entity(n, span, post.text) for n, span in enumerate(post.spans, 1))
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    try:
        draft.mkdir(parents=True)
        for name, text in files.items():
            (draft / name).write_text(encodable(text), encoding="utf-8", newline="")
        if not usable:
            write_record(draft / IDS_FILE, IDS_FORMAT, {"ids": dict(zip(names, ids, strict=True))})
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _document(post: Post) -> object:
    import bioc

    document = bioc.BioCDocument.of_passages(passage := bioc.BioCPassage.of_text(_for_xml(post.text), 0))
    document.id = _for_xml(post.id)
    for number, span in enumerate(post.spans, 1):
        annotation = bioc.BioCAnnotation()
        annotation.id, annotation.text = f"T{number}", span.text_in(passage.text)
        annotation.infons["type"] = _for_xml(span.label)
        annotation.locations = [bioc.BioCLocation(start, end - start) for start, end in span.fragments]
        passage.add_annotation(annotation)
    return document


def _for_xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def _entity(number: int, span: Span, text: str) -> str:
    """An entity takes one line of the file, so its fragments must stop at each line break of the text."""
    lines = [line for start, end in span.fragments for line in _LINE.finditer(text, start, end)]
    offsets = ";".join(f"{line.start()} {line.end()}" for line in lines)
    return f"T{number}\t{span.label} {offsets}\t{' '.join(line[0] for line in lines)}\n" if lines else ""
