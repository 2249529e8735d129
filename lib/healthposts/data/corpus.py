"""A corpus in the catalogue: what it is, where it lives, and how to get it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from healthposts.errors import InputError, MissingCorpusError
from healthposts.posts import Post
from healthposts.storage import data_folder, file_sha256

Status = Literal["at hand", "downloadable", "missing"]

SAMPLE_FOLDER = Path(__file__).parent / "sample"
_SECONDS_TO_CONNECT_AND_READ = (5, 30)


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """`files` maps each file's name to its SHA-256. They are downloaded from `url`, if the owners publish them openly.

    Otherwise `instructions` say how to get the corpus, and it is available once anything in its folder matches one of
    `patterns`. A `sample` is bundled and model-written. A `masked` corpus has no text, so nothing can learn from it.
    `size` counts posts, and is None where it depends on what the user brings. `read` takes the corpus's folder.
    """

    name: str
    title: str
    citation: str
    terms: str
    kind: str
    size: int | None
    read: Callable[[Path], list[Post]] = field(repr=False)
    labels: tuple[str, ...] = ()
    span_labels: tuple[str, ...] = ()
    sample: bool = False
    masked: bool = False
    files: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)
    url: str | None = None
    instructions: str = ""
    patterns: tuple[str, ...] = ()
    needs: Corpus | None = field(default=None, repr=False)

    @property
    def folder(self) -> Path:
        return SAMPLE_FOLDER if self.sample else data_folder() / self.name

    def status(self) -> Status:
        """Whether the corpus can be loaded. Nothing is downloaded or read."""
        if self.needs and self.needs.status() == "missing":
            return "missing"
        if self.url:
            return "downloadable" if self._absent_files() else "at hand"
        return "at hand" if self.sample or find_files(self.folder, *self.patterns) else "missing"

    def how_to_get(self) -> str:
        if self.sample:
            return f"{self.name} comes with healthposts."
        if self.needs and self.needs.status() == "missing":
            return f"{self.name} needs {self.needs.name}. {self.needs.how_to_get()}"
        if self.url:
            return (
                f"{self.name} is downloaded on first use. Without a network, fetch {', '.join(self.files)} "
                f"from {self.url} and put {'them' if len(self.files) > 1 else 'it'} in {self.folder}"
            )
        return f"{self.instructions} The folder for {self.name} is {self.folder}"

    def load(self) -> list[Post]:
        if self.status() == "missing":
            raise MissingCorpusError(f"The corpus {self.name} is not available. {self.how_to_get()}")
        if self.url:
            for name in self._absent_files():
                self._download(name)
            self._verify()
        if not (posts := self.read(self.folder)):
            raise InputError(f"The files of {self.name} in {self.folder} hold no posts.")
        return posts

    def _absent_files(self) -> list[str]:
        return [name for name in self.files if not (self.folder / name).is_file()]

    def _download(self, name: str) -> None:
        import pooch

        address = f"{self.url}{quote(name)}"
        downloader = pooch.HTTPDownloader(timeout=_SECONDS_TO_CONNECT_AND_READ)
        logger = pooch.get_logger()
        logger.disabled, was_disabled = True, logger.disabled
        try:
            pooch.retrieve(address, f"sha256:{self.files[name]}", name, self.folder, downloader=downloader)
        except OSError as error:
            raise MissingCorpusError(
                f"The corpus {self.name} is not available, and could not be downloaded into its folder "
                f"({type(error).__name__}). {self.how_to_get()}"
            ) from error
        except ValueError as error:
            raise MissingCorpusError(
                f"The download of {address} does not have the expected checksum, so it was discarded. "
                f"A proxy or a login page may have answered in its place. {self.how_to_get()}"
            ) from error
        finally:
            logger.disabled = was_disabled

    def _verify(self) -> None:
        for name, checksum in self.files.items():
            if file_sha256(self.folder / name) != checksum:
                raise InputError(
                    f"{self.folder / name} is not the published file: its checksum differs. "
                    "Move it away, and it will be downloaded again. To use a changed copy, give its path as the corpus."
                )


def find_files(folder: Path, *patterns: str) -> list[Path]:
    """The files at any depth that match in any case, apart from those that macOS and Excel leave beside them."""
    found = (path for path in folder.rglob("*") if any(Path(str(path).lower()).match(p.lower()) for p in patterns))
    return sorted(path for path in found if path.is_file() and not path.name.startswith((".", "~$")))
