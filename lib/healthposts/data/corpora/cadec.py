"""CADEC: patients' reviews of their medicines, a sentence to a line."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from healthposts.data.corpus import find_files
from healthposts.data.formats.brat import parse_brat
from healthposts.data.formats.decoding import decode
from healthposts.data.source import Source
from healthposts.posts import NO, YES, Post, Span

_MEMBER = re.compile(r"(?:^|/)(text|original|sct)/([^./][^/]*)\.(?:txt|ann)$")


class CodedMention(NamedTuple):
    """A reaction as the patient wrote it, with each SNOMED CT code and name that CADEC's annotators gave it."""

    review: str
    text: str
    concepts: tuple[tuple[str, str], ...]


def read_cadec(folder: Path) -> list[Post]:
    """A post for each line that is not empty, grouped by review. It is Yes if it holds an ADR."""
    source = Source(folder)
    files = {key: decode(data, source) for key, data in _files(source, "text", "original")}
    reviews = sorted(name for kind, name in files if kind == "text")
    if not reviews or any(("original", name) not in files for name in reviews):
        raise source.error("it does not hold the whole of CADEC: a text/ folder, and original/ with a file for each.")
    posts = []
    for review in reviews:
        text = files["text", review]
        spans = parse_brat(text, files["original", review], source, review)
        lines = (line for line in re.finditer(r"[^\r\n]+", text) if line[0].strip())
        for number, line in enumerate(lines, 1):
            inside = tuple(_within(spans, *line.span()))
            label = YES if any(span.label == "ADR" for span in inside) else NO
            posts.append(Post(f"{review}-{number}", line[0], label, inside, group=review))
    return posts


def read_cadec_split(folder: Path) -> list[Post]:
    splits = {
        review: split
        for split in ("train", "dev", "test")
        for review in (folder / f"{split}.id").read_text(encoding="utf-8").split()
    }
    return [replace(post, split=splits.get(post.group or "")) for post in read_cadec(folder.with_name("cadec"))]


def read_coded_mentions(folder: Path) -> list[CodedMention]:
    source = Source(folder)
    files = {key: decode(data, source) for key, data in _files(source, "original", "sct")}
    mentions = []
    for review in sorted(name for kind, name in files if kind == "sct"):
        reactions = dict(re.findall(r"^(T\d+)\tADR [^\t]*\t(.*\S)", files["original", review], re.MULTILINE))
        for mark, codes in re.findall(r"^T(T\d+)\t([^\t]*)", files["sct", review], re.MULTILINE):
            if mark in reactions:
                concepts = tuple(re.findall(r"(\d+) *\| *([^|]*?) *\|", codes))
                mentions.append(CodedMention(review, reactions[mark], concepts))
    return mentions


def _within(spans: tuple[Span, ...], start: int, end: int) -> Iterator[Span]:
    for span in sorted(spans, key=lambda span: span.fragments):
        clipped = [(max(a, start) - start, min(b, end) - start) for a, b in span.fragments if a < end and start < b]
        if clipped:
            yield Span(span.label.upper(), tuple(clipped))


def _files(source: Source, *kinds: str) -> Iterator[tuple[tuple[str, str], bytes]]:
    """The texts and annotations, from the unpacked folders if there are any, or else from the zip."""
    if unpacked := find_files(source.path, *(f"{kind}/*.{'txt' if kind == 'text' else 'ann'}" for kind in kinds)):
        yield from (((path.parent.name, path.stem), path.read_bytes()) for path in unpacked)
        return
    # The owners also offer version 1, so take version 2 if it is there.
    path = (find_files(source.path, "*[vV]2*.zip") or find_files(source.path, "*.zip"))[0]
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for name in archive.namelist() if (member := _MEMBER.search(name))]
            if not members:
                raise source.error("it has no text/ folder. If it holds CADEC.v2.zip, unpack it once.", path.name)
            wanted = (member for member in members if member[1] in kinds)
            yield from (((member[1], member[2]), archive.read(member.string)) for member in wanted)
    except zipfile.BadZipFile as error:
        raise source.error(f"the zip is damaged or cut short ({error}). Download it again.", path.name) from error
