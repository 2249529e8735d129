"""The manual's Markdown files, which a wheel carries too."""

import mimetypes
from pathlib import Path
from typing import NamedTuple

from healthposts.runner.rendering import data_address
from healthposts.storage import project_folder

README = "README.md"


class Chapter(NamedTuple):
    source: str
    page: str
    title: str
    text: str


def chapters() -> list[Chapter]:
    """The README, then the pages in the order in which it lists them, with the studies' guides last."""
    root = project_folder()
    readme = (root / README).read_text(encoding="utf-8")
    sources = sorted(path.relative_to(root).as_posix() for path in root.glob("docs/**/*.md"))
    sources.sort(key=lambda source: (source.count("/"), readme.rfind(f"({source})")))
    found = [Chapter(README, "manual/index.html", "Overview", readme)]
    for source in sources:
        text = (root / source).read_text(encoding="utf-8")
        title = next((line[2:] for line in text.splitlines() if line.startswith("# ")), Path(source).stem)
        page = f"manual/{source.removeprefix('docs/').removesuffix('.md')}.html"
        found.append(Chapter(source, page, title.replace("`", ""), text))
    return found


def picture(source: str) -> str | None:
    """A picture of the manual's, as an address that holds it."""
    path, media_type = project_folder() / source, mimetypes.guess_file_type(source)[0] or ""
    return data_address(path.read_bytes(), media_type) if media_type.startswith("image/") and path.is_file() else None
